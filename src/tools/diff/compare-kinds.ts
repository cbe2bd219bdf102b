import type { SourceKind } from "../../openapi/source-schema.js";
import { listMember, member, textMember } from "../../base/json.js";
import { isStored, versionOf } from "../version-losses.js";
import type { Difference, Verdict } from "./change.js";
import { compareTypeNames, keepsTypeNames } from "./compare-names.js";
import { compareSchemas, isSameText, type Lossy } from "./compare-schemas.js";

/** OpenAPI v2 leaves out defaults, the enums of built-ins, and all that is nullable or free-form in a CRD. */
export function lossySide(before: SourceKind, after: SourceKind): Lossy {
  const isFromV2 = ({ schema }: SourceKind): boolean => schema.place?.keys[0] === "definitions";
  if (isFromV2(before) === isFromV2(after)) return undefined;
  return isFromV2(before) ? "before" : "after";
}

/** What changed between two definitions of one version of a kind. */
export function compareKinds(before: SourceKind, after: SourceKind): Difference[] {
  const facts = [...compareFacts(before, after)].map((verdict) => ({ verdict, path: "" }));
  const inline = before.crd !== undefined && after.crd !== undefined;
  if (inline && isSameText(before.schema, after.schema)) return facts;
  const lossy = lossySide(before, after);
  const { differences, objects } = compareSchemas(before.schema, after.schema, { lossy, inline });
  const retyped = differences.some(({ verdict }) => verdict[0] === "type-changed");
  const namesStay = inline && !retyped && before.status === after.status && keepsTypeNames(objects);
  const names = namesStay || (lossy && after.custom) ? [] : compareTypeNames(before, after, objects);
  return [...facts, ...differences, ...names];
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
  if (before.scale && !after.scale) {
    yield ["subresource-changed", "the scale subresource is gone, and .scale() with it."];
  }
  if (!before.scale && after.scale) yield ["scale-added", "the scale subresource is new."];
  if (before.crd && after.crd) yield* compareVersions(before, after);
}

/** What a CRD tells, and OpenAPI does not. */
function* compareVersions(before: SourceKind, after: SourceKind): Generator<Verdict> {
  if (before.scale && after.scale) {
    if (replicaPaths(before) !== replicaPaths(after)) {
      yield ["subresource-changed", `scale used ${replicaPaths(before)}, and uses ${replicaPaths(after)}.`];
    }
    const [was, is] = [selectorPath(before), selectorPath(after)];
    const change = `the selector of scale was ${was || "none"} and is ${is || "none"}.`;
    if (was !== is) yield [was ? "subresource-changed" : "scale-added", change];
  }
  const [olds, news] = [selectableFields(before), selectableFields(after)];
  for (const path of olds.filter((each) => !news.includes(each))) {
    yield ["selector-removed", `a list or a watch that selects by ${path} is now refused.`];
  }
  for (const path of news.filter((each) => !olds.includes(each))) {
    yield ["selector-added", `a list or a watch can now select by ${path}.`];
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

function selectorPath(kind: SourceKind): string {
  const subresources = member(versionOf(kind), "subresources") ?? member(kind.crd?.spec, "subresources");
  return textMember(member(subresources, "scale"), "labelSelectorPath");
}

function selectableFields(kind: SourceKind): string[] {
  return listMember(versionOf(kind), "selectableFields").map((field) => textMember(field, "jsonPath"));
}
