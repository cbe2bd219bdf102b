import type { EventType, State } from "js-yaml";

const COLON = /(?:\s|#[^\n]*\n)*:/y;

/** A value as js-yaml has just read it, and the stretch of text that it took, with the blanks and comments before it. */
export interface YamlNode {
  readonly start: number;
  end: number;
  value: unknown;
  /** In the order of the text: a list's items, or a map's keys and values. */
  readonly children: YamlNode[];
}

/** A listener for js-yaml that shows each map and list once, when it is complete. */
export function onCollection(
  visit: (collection: object, children: readonly YamlNode[]) => void,
): (event: EventType, state: State) => void {
  const open: YamlNode[] = [];
  return (event, { position, result }) => {
    if (event === "open") return void open.push({ start: position, end: position, value: null, children: [] });
    const node = open.pop();
    if (!node) return;
    const value: unknown = result;
    node.end = position;
    node.value = value;
    open.at(-1)?.children.push(node);
    // An alias has no children, and a value that was first tried as a key is its own only child.
    if (typeof value !== "object" || value === null || node.children.length === 0) return;
    if (node.children.at(-1)?.value !== value) visit(value, node.children);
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
