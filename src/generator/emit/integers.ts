import { member } from "../../base/json.js";
import { innermost } from "../model/nested-objects.js";
import type { SourceObject, SourceSchema } from "../model/type-model.js";

/** What goes up by one at a time, as in `observedGeneration` or `readyReplicas`, never outgrows a `number`. */
const COUNTER = /^(?:generation|count|replicas)$|[a-z0-9](?:Generation|Count|Replicas)$/;

/** Whether a field holds 64-bit integers that a `number` always holds exactly, in each of the objects that share a type. */
export function fitsNumber(field: string, schema: SourceSchema, instances: readonly SourceObject[]): boolean {
  const inner = innermost(schema);
  if (inner.type !== "integer" || !inner.int64) return false;
  return COUNTER.test(field) || instances.every((object) => isBounded(object.fields().get(field) ?? schema));
}

function isBounded(schema: SourceSchema): boolean {
  const bounds = ["minimum", "maximum"].map((keyword) => member(innermost(schema).node, keyword));
  return bounds.every((bound) => typeof bound === "number" && Math.abs(bound) <= Number.MAX_SAFE_INTEGER);
}
