import type { EventType, State } from "js-yaml";

const COLON = /(?:\s|#[^\n]*\n)*:/y;

/** A value as js-yaml has just read it, and the stretch of text that it took, with the blanks and comments before it. */
export interface YamlNode {
  readonly start: number;
  end: number;
  value: unknown;
}

/** A listener for js-yaml that shows each map and list once it is complete, with its items or its keys and values. */
export function onCollection(
  visit: (collection: object, children: readonly YamlNode[]) => void,
): (event: EventType, state: State) => void {
  /** The nodes that are still being read, each followed by its children so far. */
  const nodes: YamlNode[] = [];
  const open: number[] = [];
  return (event, { position, result }) => {
    if (event === "open") return void open.push(nodes.push({ start: position, end: position, value: null }) - 1);
    const at = open.pop() ?? nodes.length;
    const node = nodes[at];
    if (!node) return;
    const value: unknown = result;
    node.end = position;
    node.value = value;
    // An alias has no children, and a value that was first tried as a key is its own only child.
    if (nodes.length === at + 1) return;
    const children = nodes.splice(at + 1);
    if (typeof value === "object" && value !== null && children.at(-1)?.value !== value) visit(value, children);
  };
}

/** A map's children as pairs. In `{ a, b: 1 }`, the key `a` has no value. */
export function pairsOf(children: readonly YamlNode[], text: string): { key: YamlNode; value: unknown }[] {
  const pairs: { key: YamlNode; value: unknown }[] = [];
  const nodes = children.values();
  for (const key of nodes) {
    COLON.lastIndex = key.end;
    if (COLON.test(text)) pairs.push({ key, value: nodes.next().value?.value ?? null });
    else if (key.value !== null) pairs.push({ key, value: null });
  }
  return pairs;
}
