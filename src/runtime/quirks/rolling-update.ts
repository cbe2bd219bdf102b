// Symptom: switching a Deployment to `Recreate`, or a StatefulSet to `OnDelete`, gets 422. The `rollingUpdate` that the
// server defaulted is nobody's, so it stays. All versions. kubernetes/kubernetes#100151.
import { fieldStep, type Path } from "../../fieldpath/path.js";
import { member, withMember, type JsonObject } from "../../base/json.js";

/** The field of `spec` in which an intent for a workload asks for a strategy that forbids `rollingUpdate`. */
function switchedStrategy(intent: JsonObject): string | undefined {
  if (intent.apiVersion !== "apps/v1" || intent.kind === "DaemonSet") return undefined;
  const [field, type] = intent.kind === "Deployment" ? ["strategy", "Recreate"] : ["updateStrategy", "OnDelete"];
  const strategy = member(intent.spec, field);
  return member(strategy, "type") === type && member(strategy, "rollingUpdate") === undefined ? field : undefined;
}

/** Where the defaulted `rollingUpdate` of an earlier strategy would make the intent invalid. */
export function strayRollingUpdate(intent: JsonObject): Path | undefined {
  const field = switchedStrategy(intent);
  return field === undefined ? undefined : ["spec", field, "rollingUpdate"].map(fieldStep);
}

export function withoutStrayRollingUpdate(object: JsonObject, intent: JsonObject): JsonObject {
  const field = switchedStrategy(intent);
  if (field === undefined) return object;
  const spec = object.spec as JsonObject;
  return { ...object, spec: { ...spec, [field]: withMember(spec[field] as JsonObject, "rollingUpdate", undefined) } };
}
