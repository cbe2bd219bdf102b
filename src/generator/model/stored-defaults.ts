import { listMember, member, type Json } from "../../base/json.js";
import { valueAt } from "../../openapi/place.js";
import { splitApiVersion } from "../../schema/kind.js";
import type { SourceKind, SourceSchema } from "./type-model.js";

/**
 * The defaulted fields of a kind that every reply has. On a read, a server fills in only the defaults of the version that
 * is stored, so a default of any other version is missing from objects that were written without that version.
 */
export function storedDefaults({ crd, apiVersion, schema: root }: SourceKind): Set<SourceSchema> {
  const found = new Set<SourceSchema>();
  function collect(schema: SourceSchema, stored: Json | undefined): void {
    if (stored === undefined) return;
    if (schema.default !== undefined && (member(stored, "default") ?? null) !== null) found.add(schema);
    if (schema.type === "list") collect(schema.items, member(stored, "items"));
    if (schema.type === "map") collect(schema.values, member(stored, "additionalProperties"));
    if (schema.type !== "object") return;
    for (const [name, field] of schema.fields()) collect(field, valueAt(stored, ["properties", name]));
  }
  collect(root, storedSchema(member(crd, "spec"), splitApiVersion(apiVersion).version));
  return found;
}

/** Undefined if it says nothing of `version`: OpenAPI does not tell which is stored, and a webhook may convert in any way. */
function storedSchema(spec: Json | undefined, version: string): Json | undefined {
  // An XRD calls its stored version referenceable.
  const stored = listMember(spec, "versions").find((each) => member(each, "storage") ?? member(each, "referenceable"));
  const hasWebhook = valueAt(spec, ["conversion", "strategy"]) === "Webhook";
  if (hasWebhook && member(stored, "name") !== version) return undefined;
  return valueAt(stored, ["schema", "openAPIV3Schema"]) ?? valueAt(spec, ["validation", "openAPIV3Schema"]);
}
