import { structuredPatch } from "diff";
import type { Json } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { printable } from "../../base/printable.js";
import type { Owner } from "../../merge/managed-fields.js";
import { describeOwner } from "../ownership/conflicts.js";
import type { Change } from "./changes.js";

const WIDTH = 200;
/** Comparing texts costs their length times the number of changed lines. */
const MAX_CHANGED_LINES = 2000;

/** One change, for a person to read. */
export function changeLines(change: Change): string[] {
  const { path } = change;
  switch (change.type) {
    case "add":
      return [`+ ${path}: ${excerpt(stringifyJson(change.after ?? null))}`];
    case "remove":
      return [`- ${path}: ${excerpt(stringifyJson(change.before ?? null))}`];
    case "change":
      return changedValue(path, change.before ?? null, change.after ?? null);
    case "reorder":
      return [`~ ${path}: reordered to ${(change.after as string[]).join(" ")}`];
    case "ownership":
      return [`@ ${path}: owner ${listed(change.before)} -> ${listed(change.after)}`];
  }
}

function changedValue(path: string, before: Json, after: Json): string[] {
  const [was, is] = [stringifyJson(before), stringifyJson(after)];
  const asText = (value: Json): string => (typeof value === "string" ? value : stringifyJson(value, 2));
  const hasLines = (value: Json, json: string): boolean =>
    typeof value === "string" ? value.includes("\n") : json.length > WIDTH;
  const lines = hasLines(before, was) || hasLines(after, is) ? changedLines(asText(before), asText(after)) : [];
  if (lines.length > 0) return [`~ ${path}:`, ...lines.map((line) => `    ${line}`)];
  return [`~ ${path}: ${excerpt(was, is)} -> ${excerpt(is, was)}`];
}

function changedLines(before: string, after: string): string[] {
  const limits = { context: 3, maxEditLength: MAX_CHANGED_LINES };
  // With a line break after each, a last line that lacks one needs no special mark.
  const patch = structuredPatch("", "", `${before}\n`, `${after}\n`, undefined, undefined, limits);
  return (patch?.hunks ?? []).flatMap(({ newStart, lines }) => [
    `@@ line ${newStart}`,
    ...lines.map((line, row) => {
      const counterpart = line.startsWith("-") ? lines[row + 1] : line.startsWith("+") ? lines[row - 1] : undefined;
      return `${line.charAt(0)} ${excerpt(line.slice(1), counterpart?.slice(1))}`;
    }),
  ]);
}

/** Text that fits a line: from its start, or from shortly before the place where it differs from the other. */
function excerpt(text: string, other = ""): string {
  if (text.length <= WIDTH) return printable(text);
  let same = 0;
  while (same < text.length && text[same] === other[same]) same++;
  const start = Math.max(same - WIDTH / 4, 0);
  const end = start + WIDTH;
  return printable(`${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`);
}

function listed(owners: readonly Owner[]): string {
  return owners.map(describeOwner).join(" and ") || "nobody";
}
