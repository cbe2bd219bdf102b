import type { JsonObject } from "../../../base/json.js";
import type { SourceKind } from "../../../openapi/source-schema.js";
import type { Kind } from "../../../schema/kind.js";
import { memberSchema } from "../../../schema/schema.js";
import { replicasOf, replicasPath } from "../objects/scale.js";
import { invalidValue, type Cause } from "../refusal.js";
import { builtInFaults } from "./built-in-kinds.js";
import { schemaFaults } from "./crd-schema.js";
import { immutableFaults } from "./immutable-fields.js";
import { metadataFaults } from "./metadata.js";
import { shapeFaults, typeFaults } from "./values.js";

const MAX_REPLICAS = 2 ** 31 - 1;

/** Why a server would not store this object. `old` is the stored one, if there is one. */
export function objectFaults(kind: Kind, object: JsonObject, old?: JsonObject, subresource?: string): Cause[] {
  const isStatus = subresource === "status";
  return [
    ...metadataFaults(kind, object, old),
    ...(kind.custom ? customFaults(kind, object, old, isStatus) : []),
    ...(kind.custom || isStatus ? [] : builtInFaults(kind, object, old)),
    ...(old && !isStatus ? immutableFaults(kind, object, old) : []),
    ...(kind.scale ? [...replicaFaults(kind, object, "spec"), ...replicaFaults(kind, object, "status")] : []),
  ];
}

function customFaults(kind: Kind, object: JsonObject, old: JsonObject | undefined, isStatus: boolean): Cause[] {
  // A server lets pass what a write leaves as it was, and there a null status equals none.
  if (isStatus && object.status === null && old?.status === undefined) return [];
  const shapes = shapeFaults(kind.schema, object);
  // An object that holds a duplicate may go on holding any.
  const hadDuplicate = shapes.length > 0 && old !== undefined && shapeFaults(kind.schema, old).some(isDuplicate);
  const faults = [
    ...valueFaults(kind, object, old, isStatus),
    ...shapes.filter((cause) => !hadDuplicate || !isDuplicate(cause)),
  ];
  // The status is checked on its own, so messages give paths from there.
  return isStatus ? faults.map((cause) => ({ ...cause, message: cause.message.replace(/: status\.?/, ": ") })) : faults;
}

function isDuplicate({ reason }: Cause): boolean {
  return reason === "FieldValueDuplicate";
}

/** A generated kind knows only its types. One that was read from a CRD has its whole schema. */
function valueFaults(kind: Kind, object: JsonObject, old: JsonObject | undefined, isStatus: boolean): Cause[] {
  const { node } = (kind as SourceKind).schema;
  if (!node) return typeFaults(kind.schema, object, false);
  if (isStatus) return schemaFaults(node, object, old, "status");
  const metadata = memberSchema(kind.schema, "metadata");
  return [
    ...(metadata ? typeFaults(metadata, object.metadata ?? {}, true, "metadata") : []),
    ...schemaFaults(node, object, old),
  ];
}

function replicaFaults(kind: Kind, object: JsonObject, part: "spec" | "status"): Cause[] {
  const [replicas, path] = [replicasOf(kind, object, part), replicasPath(kind, part)];
  if (replicas === null) {
    return [invalidValue(path, "0", `${path} accessor error: <nil> is of the type <nil>, expected int64`)];
  }
  if (typeof replicas !== "number") return [];
  if (replicas > MAX_REPLICAS)
    return [invalidValue(path, String(replicas), `should be less than or equal to ${MAX_REPLICAS}`)];
  if (replicas >= 0) return [];
  return kind.custom
    ? [invalidValue(path, String(replicas), "should be a non-negative integer")]
    : [invalidValue(path.slice(1), String(replicas), "must be greater than or equal to 0")];
}
