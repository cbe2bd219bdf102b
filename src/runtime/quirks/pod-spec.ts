import type { JsonObject } from "../../base/json.js";
import { fieldStep, type Path } from "../../fieldpath/path.js";

const IN_TEMPLATE = ["spec", "template", "spec"].map(fieldStep);

const POD_SPECS = new Map<unknown, readonly [apiVersion: string, path: Path]>([
  ["Pod", ["v1", [fieldStep("spec")]]],
  ["PodTemplate", ["v1", IN_TEMPLATE.slice(1)]],
  ["ReplicationController", ["v1", IN_TEMPLATE]],
  ["Deployment", ["apps/", IN_TEMPLATE]],
  ["StatefulSet", ["apps/", IN_TEMPLATE]],
  ["DaemonSet", ["apps/", IN_TEMPLATE]],
  ["ReplicaSet", ["apps/", IN_TEMPLATE]],
  ["Job", ["batch/", IN_TEMPLATE]],
  ["CronJob", ["batch/", [...["spec", "jobTemplate"].map(fieldStep), ...IN_TEMPLATE]]],
]);

/** Where an object of a built-in kind has its pod's spec, if its kind has one. */
export function podSpecPath({ apiVersion, kind }: JsonObject): Path | undefined {
  const place = POD_SPECS.get(kind);
  if (!place) return undefined;
  const [prefix, path] = place;
  const builtIn =
    prefix === "v1" ? apiVersion === "v1" : typeof apiVersion === "string" && apiVersion.startsWith(prefix);
  return builtIn ? path : undefined;
}
