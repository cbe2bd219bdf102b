import { toYaml } from "../../runtime/helpers/serialize.js";
import { printable } from "../../base/printable.js";
import type { OwnedNode } from "./owned-tree.js";
import { isItem, isNoted, keyOf, type Manager } from "./report.js";

type Node = OwnedNode<Manager>;

export interface Line {
  readonly text: string;
  /** Undefined if there is nothing to say, or no place for a comment; empty if nobody owns the line. */
  readonly owners?: readonly Manager[] | undefined;
}

/** What a node holds as lines of YAML, laid out as kubectl does it. */
export function yamlLines(parent: Node): Line[] {
  return parent.children.flatMap((node) => (isItem(node) ? itemLines(node) : memberLines(node)));
}

function memberLines(node: Node): Line[] {
  const lines = ownLines(node, { [keyOf(node)]: node.value ?? null });
  if (node.value !== undefined) return lines;
  const head = lines.map((line) => ({ ...line, text: line.text.replace(/: null$/, ":") }));
  return [...head, ...(node.children.some(isItem) ? yamlLines(node) : yamlLines(node).map(indented))];
}

function itemLines(node: Node): Line[] {
  if (node.value !== undefined) return ownLines(node, [node.value]);
  const [first = { text: "" }, ...rest] = yamlLines(node);
  // An item shares its line with its first field, unless that would hide who owns the item.
  const { owners } = node;
  const hasSameOwners = first.owners?.length === owners.length && first.owners.every((each) => owners.includes(each));
  const head =
    owners.length === 0 || hasSameOwners
      ? [{ ...first, text: `- ${first.text}` }]
      : [{ text: "-", owners }, indented(first)];
  return [...head, ...rest.map(indented)];
}

/** Only the first line of a block of text can take a comment. */
function ownLines(node: Node, data: object): Line[] {
  const rows = toYaml(data).slice(0, -1).split("\n");
  return rows.map((row, index) => ({
    text: printable(row),
    owners: index === 0 && isNoted(node) ? node.owners : undefined,
  }));
}

function indented(line: Line): Line {
  return { ...line, text: line.text && `  ${line.text}` };
}
