import { isObject, member, type JsonObject } from "../../../base/json.js";
import { valueAt } from "../../../openapi/place.js";
import type { Kind } from "../../../schema/kind.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { invalidValue, type Cause } from "../refusal.js";
import { immutableFaults } from "./check-immutable.js";
import { metadataFaults } from "./check-metadata.js";
import { valueFaults } from "./check-values.js";
import { newEventFaults } from "./events.js";
import { replicasOf, replicasPath } from "./scale.js";

/** Why a server would not store this object. `old` is the stored one, if there is one. */
export function objectFaults(kind: Kind, object: JsonObject, old?: JsonObject, subresource?: string): Cause[] {
  // A server lets pass what a write leaves as it was, and there a null status equals none.
  const unchanged = subresource === "status" && object.status === null && old?.status === undefined;
  const values = kind.custom && !unchanged ? valueFaults(kind.schema, object, true) : [];
  return [
    ...metadataFaults(kind, object, old),
    // The status is checked on its own, so messages give paths from there.
    ...values.map((cause) =>
      subresource === "status" ? { ...cause, message: cause.message.replace(/: status\.?/, ": ") } : cause,
    ),
    ...(old ? immutableFaults(kind, object, old) : []),
    ...(!old && isBuiltIn(kind, "Event") && kind.apiVersion !== "v1" ? newEventFaults(object) : []),
    ...(isBuiltIn(kind, "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet") ? selectorFaults(object) : []),
    ...(kind.scale ? [...replicaFaults(kind, object, "spec"), ...replicaFaults(kind, object, "status")] : []),
  ];
}

/** A test may leave the template's labels out, but those that it gives must be selected. */
function selectorFaults({ spec }: JsonObject): Cause[] {
  const wanted = valueAt(spec, ["selector", "matchLabels"]);
  const labels = valueAt(spec, ["template", "metadata", "labels"]);
  if (!isObject(wanted) || !isObject(labels)) return [];
  if (Object.entries(wanted).every(([key, value]) => member(labels, key) === value)) return [];
  const problem = "`selector` does not match template `labels`";
  return [invalidValue("spec.template.metadata.labels", JSON.stringify(labels), problem)];
}

function replicaFaults(kind: Kind, object: JsonObject, part: "spec" | "status"): Cause[] {
  const [replicas, path] = [replicasOf(kind, object, part), replicasPath(kind, part)];
  if (replicas === null) {
    return [invalidValue(path, "0", `${path} accessor error: <nil> is of the type <nil>, expected int64`)];
  }
  if (typeof replicas !== "number" || replicas >= 0) return [];
  return kind.custom
    ? [invalidValue(path, String(replicas), "should be a non-negative integer")]
    : [invalidValue(path.slice(1), String(replicas), "must be greater than or equal to 0")];
}
