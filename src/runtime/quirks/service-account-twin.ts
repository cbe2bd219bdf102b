// Symptom: an apply drops `serviceAccountName`, and the pods keep the account. The server had copied it into the old
// field `serviceAccount`, which nobody owns, and now copies it back. All versions. kubernetes/kubernetes#108208.
import { member, type JsonObject } from "../../base/json.js";
import { fieldStep } from "../../fieldpath/path.js";
import { valueAt, withValueAt } from "../../fieldpath/value-at.js";
import { podSpecPath } from "./pod-spec.js";

/** Claims the twin too, so that both go together. */
export function withAccountTwin(body: JsonObject): JsonObject {
  const path = podSpecPath(body);
  const pod = path && valueAt(body, path);
  const name = member(pod, "serviceAccountName");
  if (!path || !name || member(pod, "serviceAccount") !== undefined) return body;
  return withValueAt(body, [...path, fieldStep("serviceAccount")], name);
}

/** In an extracted config the twin would outlast the removal of the name. */
export function withoutAccountTwin(config: JsonObject): JsonObject {
  const path = podSpecPath(config);
  const pod = path && valueAt(config, path);
  if (!path || member(pod, "serviceAccountName") === undefined) return config;
  return withValueAt(config, [...path, fieldStep("serviceAccount")], undefined);
}
