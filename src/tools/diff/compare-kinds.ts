import type { SourceKind } from "../../openapi/source-schema.js";
import { isList, member } from "../../base/json.js";
import { splitApiVersion } from "../../schema/kind.js";
import type { Difference, Verdict } from "./change.js";
import { compareLimits } from "./compare-limits.js";
import { compareTypeNames, keepsTypeNames } from "./compare-names.js";
import { compareSchemas, isSameText } from "./compare-schemas.js";

/** OpenAPI v2 leaves out defaults, the enums of built-ins, and all that is nullable or free-form in a CRD. */
export function isFromV2({ schema }: SourceKind): boolean {
  return schema.place?.keys[0] === "definitions";
}

/** What changed between two definitions of one version of a kind. */
export function compareKinds(before: SourceKind, after: SourceKind): Difference[] {
  const facts = [...compareFacts(before, after)].map((verdict) => ({ verdict, path: "" }));
  const inline = before.crd !== undefined && after.crd !== undefined;
  if (inline && isSameText(before.schema, after.schema)) return facts;
  const lossy = isFromV2(before) === isFromV2(after) ? undefined : isFromV2(before) ? "before" : "after";
  const { differences, objects } = compareSchemas(before.schema, after.schema, { lossy, inline });
  const retyped = differences.some(({ verdict }) => verdict[0] === "type-changed");
  const stay = inline && !retyped && before.status === after.status && keepsTypeNames(objects);
  const names = stay || (lossy && after.custom) ? [] : compareTypeNames(before, after, objects);
  return [...facts, ...compareObjectNames(before, after), ...differences, ...names];
}

function* compareFacts(before: SourceKind, after: SourceKind): Generator<Verdict> {
  const scope = (kind: SourceKind): string => (kind.namespaced ? "Namespaced" : "Cluster");
  if (before.namespaced !== after.namespaced) {
    const cost = "A server refuses this upgrade: the CRD must be deleted first, with all its objects.";
    yield ["scope-changed", `the scope was ${scope(before)} and is ${scope(after)}. ${cost}`];
  }
  if (before.plural !== after.plural) {
    yield ["plural-changed", `the plural was ${before.plural} and is ${after.plural}, which makes it another CRD.`];
  }
  if (before.status !== after.status) {
    const effect = after.status ? "is new, so a main apply no longer writes status" : "is gone, and .status() with it";
    yield ["subresource-changed", `the status subresource ${effect}.`];
  }
  if (before.scale && !after.scale)
    yield ["subresource-changed", "the scale subresource is gone, and .scale() with it."];
  if (!before.scale && after.scale) yield ["scale-added", "the scale subresource is new."];
  // OpenAPI does not tell the rest.
  if (!before.crd || !after.crd) return;
  if (before.scale && after.scale && replicaPaths(before) !== replicaPaths(after)) {
    yield ["subresource-changed", `scale used ${replicaPaths(before)}, and uses ${replicaPaths(after)}.`];
  }
  if (before.deprecated === undefined && after.deprecated !== undefined) {
    yield ["version-deprecated", `the version is deprecated${after.deprecated ? `: ${after.deprecated}` : "."}`];
  }
  if (isStored(before) && !isStored(after)) {
    yield ["storage-changed", "is no longer the storage version. Objects stay stored in it until they are written."];
  }
}

function replicaPaths({ scale }: SourceKind): string {
  return typeof scale === "object" ? `${scale.spec} and ${scale.status}` : ".spec.replicas and .status.replicas";
}

function isStored({ crd, apiVersion }: SourceKind): boolean {
  const [versions, { version }] = [member(crd?.spec, "versions"), splitApiVersion(apiVersion)];
  if (!isList(versions) || versions.length === 0) return true;
  return versions.some((each) => member(each, "name") === version && member(each, "storage") === true);
}

/** These two are all of `metadata` that a CRD may restrict. */
function compareObjectNames(before: SourceKind, after: SourceKind): Difference[] {
  if (!before.crd || !after.crd) return [];
  return ["name", "generateName"].flatMap((field) => {
    const nodeOf = ({ schema }: SourceKind): object => schema.node?.properties?.metadata?.properties?.[field] ?? {};
    const place = after.schema.place && { parent: after.schema.place, keys: ["properties", "metadata"] };
    const verdicts = compareLimits(nodeOf(before), nodeOf(after), []);
    return [...verdicts].map((verdict) => ({ verdict, path: `metadata.${field}`, place }));
  });
}
