import { printable } from "../../base/printable.js";
import { formatPath } from "../../fieldpath/path.js";
import type { Kind } from "../../schema/kind.js";
import { tableDifferences, type TableDifference } from "../skip/table-differences.js";
import type { Parts } from "./parts.js";

/** One way in which generated code no longer fits the cluster. */
export interface SchemaDifference {
  /** As in `Website`. */
  readonly kind: string;
  /** As in `spec.ports[*].name`. Empty if it is the kind as a whole. */
  readonly path: string;
  readonly message: string;
}

type VerifyParts = Parts<"discovery" | "schemas" | "tables" | "support">;

const OPENAPI_V3_SINCE = 24;

/** Compares generated tables with the cluster's schemas, and stops skipping by those that are stale. */
export async function verify(
  parts: VerifyParts,
  kinds: readonly Kind[],
  signal: AbortSignal | undefined,
): Promise<SchemaDifference[]> {
  for (const kind of kinds) parts.schemas.forget(kind);
  const all: SchemaDifference[] = [];
  for (const kind of new Set(kinds)) {
    const differences = await differencesOf(parts, kind, signal);
    // Built-in kinds mostly have fields that an older cluster lacks. That harms only a config that sets one.
    const harmful = differences.find(({ inMerging }) => inMerging || kind.custom);
    if (harmful) parts.tables.stale(kind, [formatPath(harmful.path), harmful.message].filter(Boolean).join(": "));
    for (const { path, message } of differences) {
      all.push({ kind: kind.kind, path: formatPath(path), message: printable(message) });
    }
  }
  // The cluster's schemas are large, and the tables serve in their place.
  for (const kind of kinds) parts.schemas.forget(kind);
  return all;
}

async function differencesOf(
  { discovery, schemas, support }: VerifyParts,
  table: Kind,
  signal: AbortSignal | undefined,
): Promise<TableDifference[]> {
  const ofKind = (message: string): TableDifference => ({ path: [], message, inMerging: false });
  if (!(await discovery.findNow(table, signal)))
    return [ofKind(`The cluster does not serve it in ${table.apiVersion}.`)];
  const cluster = await schemas.require(table, signal);
  const { minor = 0 } = await support.version(signal);
  const facts: [differs: boolean, message: string][] = [
    [table.plural !== cluster.plural, `Its plural is ${cluster.plural} in the cluster.`],
    [
      table.namespaced !== cluster.namespaced,
      `It is ${cluster.namespaced ? "namespaced" : "cluster-scoped"} in the cluster.`,
    ],
    [!table.status !== !cluster.status, `It has ${cluster.status ? "a" : "no"} status subresource in the cluster.`],
    [Boolean(table.scale) && !cluster.scale, "It has no scale subresource in the cluster."],
  ];
  const comparing = { custom: table.custom === true, lossy: minor < OPENAPI_V3_SINCE };
  return [
    ...facts.filter(([differs]) => differs).map(([, message]) => ofKind(message)),
    ...tableDifferences(table.schema, cluster.schema, comparing),
  ];
}
