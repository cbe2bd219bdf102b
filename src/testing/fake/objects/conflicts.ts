import type { FieldSet } from "../../../fieldpath/field-set.js";
import type { Path } from "../../../fieldpath/path.js";
import type { Entry } from "../../../merge/managed-fields.js";
import { Refusal } from "../refusal.js";
import { serverPath } from "./server-path.js";

/** The refusal of an apply that would take these owners' fields. */
export function fieldConflicts(conflicts: readonly Entry[]): Refusal {
  const order = ({ manager, operation, apiVersion, subresource }: Entry): string =>
    JSON.stringify({ manager, operation, apiVersion: operation === "Update" ? apiVersion : undefined, subresource });
  const owners = conflicts
    .toSorted((a, b) => (order(a) < order(b) ? -1 : 1))
    .map((entry) => ({ who: describeOwner(entry), fields: inServerOrder(entry.fields, []).map(serverPath) }));
  const causes = owners.flatMap(({ who, fields }) =>
    fields.map((field) => ({ reason: "FieldManagerConflict", message: `conflict with ${who}`, field })),
  );
  const summary =
    causes.length === 1
      ? causes.map(({ message, field }) => `conflict: ${message}: ${field}`).join("")
      : `conflicts: ${owners.map(({ who, fields }) => [`conflicts with ${who}:`, ...fields].join("\n- ")).join("\n")}`;
  return new Refusal(409, "Conflict", `Apply failed with ${causes.length} ${summary}`, { causes });
}

function describeOwner({ manager, operation, subresource, apiVersion }: Entry): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return JSON.stringify(manager) + through + (operation === "Update" ? ` using ${apiVersion}` : "");
}

/** At each level, the members come before all that lies below any of them. */
function inServerOrder(set: FieldSet, prefix: Path): Path[] {
  const byStep = new Intl.Collator("en", { numeric: true }).compare;
  const children = [...set.children].sort(([a], [b]) => (a.startsWith("f:") ? (a < b ? -1 : 1) : byStep(a, b)));
  return [
    ...children.filter(([, child]) => child.member).map(([step]) => [...prefix, step]),
    ...children.flatMap(([step, child]) => inServerOrder(child, [...prefix, step])),
  ];
}
