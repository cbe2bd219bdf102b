import type { Colors } from "picocolors/types.js";
import { printable } from "../../base/printable.js";
import { describeObject } from "../../cluster/identity.js";
import { formatPath } from "../../fieldpath/path.js";
import { toYaml } from "../../runtime/helpers/serialize.js";
import { qualifiedName } from "../find-resource.js";
import type { OwnedNode } from "./owned-tree.js";
import { isItem, isNoted, keyOf, type Manager, type Report } from "./report.js";

/** Comments line up after the longest line, leaving out those that are longer than this. */
const WIDEST_ALIGNED = 64;

/** The object as YAML, with each line's managers in a comment. */
export function reportText(report: Report, colors: Colors): string {
  const { identity, managers, root, absent } = report;
  const describe = (owners: readonly Manager[]): string => describeOwners(owners, managers, colors);
  const lines = yamlLines(root);
  const column = lines.reduce(
    (most, { text }) => (text.length > WIDEST_ALIGNED ? most : Math.max(most, text.length)),
    0,
  );
  const body = lines.map(({ text, owners }) =>
    owners ? `${text.padEnd(column)}  ${colors.dim("#")} ${describe(owners)}` : text,
  );
  const unstored = absent.map(({ path, owners }) => `  ${formatPath(path)}: ${describe(owners)}`);
  const heading = `${describeObject(identity)} has ${managers.length > 0 ? "these managers:" : "no managers."}`;
  const header = [heading, ...legend(managers, colors)];
  const footer = [...(absent.length > 0 ? ["Owned, but not in the object:", ...unstored] : []), ...advice(report)];
  const comment = (text: string): string => `${colors.dim("#")} ${text}`;
  return [...header.map(comment), ...body, ...footer.map(comment), ""].join("\n");
}

function describeOwners(owners: readonly Manager[], all: readonly Manager[], colors: Colors): string {
  if (owners.length === 0) return colors.dim("[unowned]");
  const names = owners.map((owner) => {
    // The operation is spelled out only where the name does not say which of the legend's lines is meant.
    const twin = all.some((it) => it !== owner && it.manager === owner.manager && it.subresource === owner.subresource);
    const details = [twin && owner.operation, owner.subresource].filter(Boolean).join(", ");
    return paint(owner, all, colors)(printable(`${owner.manager || '""'}${details && ` (${details})`}`));
  });
  const shared = owners.length > 1 ? ` ${colors.yellow("[shared]")}` : "";
  return names.join(", ") + shared + (owners.some(({ leftover }) => leftover) ? ` ${colors.red("[leftover]")}` : "");
}

function legend(managers: readonly Manager[], colors: Colors): string[] {
  const names = managers.map(({ manager }) => printable(manager || '""'));
  const width = Math.max(...names.map((name) => name.length));
  return managers.map((owner, index) => {
    const facts = printable([owner.operation, owner.subresource, owner.time].filter(Boolean).join(", "));
    const name = paint(owner, managers, colors)((names[index] ?? "").padEnd(width));
    return `  ${name}  ${facts}${owner.leftover ? ` ${colors.red("[leftover]")}` : ""}`;
  });
}

function paint({ manager }: Manager, all: readonly Manager[], colors: Colors): (text: string) => string {
  const palette = [colors.cyan, colors.green, colors.magenta, colors.blue];
  return palette[[...new Set(all.map((it) => it.manager))].indexOf(manager) % palette.length] ?? String;
}

function advice({ identity, managers }: Report): string[] {
  const namesOf = (chosen: readonly Manager[]): string[] => [...new Set(chosen.map(({ manager }) => manager))];
  const from = namesOf(managers.filter(({ leftover }) => leftover));
  if (from.length === 0) return [];
  const appliers = namesOf(managers.filter(({ operation, subresource }) => operation === "Apply" && !subresource));
  const [to, another] = appliers.length > 1 ? appliers.filter((name) => from.includes(name)) : appliers;
  const place = identity.namespace === undefined ? [] : ["-n", identity.namespace];
  const words = [`${qualifiedName(identity)}/${identity.name}`, ...place, "--from", ...from];
  const command = [...words, "--to", to !== undefined && another === undefined ? to : "MANAGER"].map(shellWord);
  return [
    "A leftover dates from before server-side apply, and keeps its fields when an apply drops them. To adopt them:",
    `  npx gen-applyconfig migrate ${printable(command.join(" "))} --dry-run`,
  ];
}

function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

type Node = OwnedNode<Manager>;

interface Line {
  readonly text: string;
  /** Undefined if there is nothing to say, or no place for a comment; empty if nobody owns the line. */
  readonly owners?: readonly Manager[] | undefined;
}

/** What a node holds as lines of YAML, laid out as kubectl does it. */
function yamlLines(parent: Node): Line[] {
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
