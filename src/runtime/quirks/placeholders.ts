// Symptom: each forced apply wipes the rules of an aggregated ClusterRole, or the `caBundle` that an injector filled
// in, until their controller puts them back. Published manifests hold an empty placeholder there. All versions.
import { isEmpty, isList, isObject, member, withMember, type Json, type JsonObject } from "../../base/json.js";

/** `Cg==` is a line break, which scaffolding tools write where the field may not be empty. */
const NO_BUNDLE: readonly (Json | undefined)[] = ["", "Cg==", null];

const BUNDLE_HOLDERS = new Map<unknown, readonly [group: string, path: readonly string[]]>([
  ["MutatingWebhookConfiguration", ["admissionregistration.k8s.io/", ["webhooks", "clientConfig"]]],
  ["ValidatingWebhookConfiguration", ["admissionregistration.k8s.io/", ["webhooks", "clientConfig"]]],
  ["CustomResourceDefinition", ["apiextensions.k8s.io/", ["spec", "conversion", "webhook", "clientConfig"]]],
  ["APIService", ["apiregistration.k8s.io/", ["spec"]]],
]);

/** A placeholder that is left out claims nothing, and so displaces nothing. */
export function withoutPlaceholders(body: JsonObject): JsonObject {
  const apiVersion = body.apiVersion as string;
  if (body.kind === "ClusterRole" && apiVersion.startsWith("rbac.authorization.k8s.io/")) {
    const placeholder = body.rules === null || isEmpty(body.rules);
    return body.aggregationRule && placeholder ? withMember(body, "rules", undefined) : body;
  }
  const holder = BUNDLE_HOLDERS.get(body.kind);
  if (!holder) return body;
  const [group, path] = holder;
  return apiVersion.startsWith(group) ? (withoutEmptyBundle(body, path) as JsonObject) : body;
}

function withoutEmptyBundle(value: Json, path: readonly string[]): Json {
  if (isList(value)) return value.map((item) => withoutEmptyBundle(item, path));
  if (!isObject(value)) return value;
  const [key, ...rest] = path;
  if (key === undefined) return NO_BUNDLE.includes(value.caBundle) ? withMember(value, "caBundle", undefined) : value;
  const child = member(value, key);
  return child === undefined ? value : withMember(value, key, withoutEmptyBundle(child, rest));
}
