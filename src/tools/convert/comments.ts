import { CST, isMap, isNode, isScalar, isSeq, Lexer, parseDocument } from "yaml";
import type { DocumentPath } from "../../openapi/place.js";

export interface Comment {
  /** What follows the `#`. */
  readonly text: string;
  /** It ends the line of its field. Otherwise it has a line of its own. */
  readonly endsLine: boolean;
  /** Of the field or item that it is about. */
  readonly path: DocumentPath;
}

/** A field or a list item, by where it starts in the text. */
interface Entry {
  readonly start: number;
  readonly path: DocumentPath;
  readonly parent: Entry | undefined;
}

const MARKERS: readonly string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

/** Hands the comments of a source's documents to their objects. */
export class CommentReader {
  /** For each object so far, with paths that lead from it. */
  readonly #byObject: Comment[][] = [];
  /** Those of documents that hold no object, such as a licence before the first `---`. */
  #waiting: Comment[] = [];

  read(text: string, objects: readonly { readonly base: DocumentPath }[]): void {
    const bases = objects.map(({ base }) => base);
    const own = new Map(bases.map((base): [string, Comment[]] => [base.join(), []]));
    const [first] = own.values();
    if (first) for (const comment of this.#waiting.splice(0)) first.push(comment);
    const depths = [...new Set(bases.map(({ length }) => length))];
    for (const comment of commentsIn(text)) {
      const depth = depths.find((length) => own.has(comment.path.slice(0, length).join()));
      const holder = own.get(comment.path.slice(0, depth).join()) ?? first ?? this.#waiting;
      holder.push({ ...comment, path: depth === undefined ? [] : comment.path.slice(depth) });
    }
    for (const comments of own.values()) this.#byObject.push(comments);
  }

  /** What follows the last object is that object's. */
  finish(): Comment[][] {
    for (const comment of this.#waiting.splice(0)) this.#byObject.at(-1)?.push(comment);
    return this.#byObject;
  }
}

function commentsIn(text: string): Comment[] {
  const tokens = text.includes("#") ? commentTokens(text) : [];
  if (tokens.length === 0) return [];
  const entries = [...entriesBelow(parseDocument(text, { uniqueKeys: false }).contents)];
  const lineStart = (offset: number): number => text.lastIndexOf("\n", offset) + 1;
  const column = (offset: number): number => offset - lineStart(offset);
  const indent = (offset: number): number => text.slice(lineStart(offset), offset + 1).search(/\S/);

  let passed = 0;
  return tokens.map(({ start, source }) => {
    const line = lineStart(start);
    const onLine: Entry[] = [];
    for (let entry = entries[passed]; entry && entry.start < start; entry = entries[++passed]) {
      if (entry.start >= line) onLine.push(entry);
    }
    const [previous, next] = [entries[passed - 1], entries[passed]];
    const comment = { text: source.slice(1).trimEnd(), endsLine: onLine.length > 0 };
    const first = onLine.find(({ path }) => typeof path.at(-1) === "string") ?? onLine[0];
    if (first) return { ...comment, path: first.path };
    if (!previous) return { ...comment, path: [] };
    if (next && indent(start) <= indent(next.start)) return { ...comment, path: next.path };
    // It closes a block, as a field that was commented out often does, so it is about that block.
    let block: Entry | undefined = previous;
    while (block && column(block.start) >= column(start)) block = block.parent;
    const opensBlock = next !== undefined && next.parent === block;
    return { ...comment, path: (opensBlock ? next : block)?.path ?? [] };
  });
}

function commentTokens(text: string): { start: number; source: string }[] {
  const tokens: { start: number; source: string }[] = [];
  let [start, previous] = [0, ""];
  for (const source of new Lexer().lex(text)) {
    if (source.startsWith("#") && previous !== CST.SCALAR) tokens.push({ start, source });
    if (!MARKERS.includes(source)) start += source.length;
    previous = source;
  }
  return tokens;
}

function* entriesBelow(node: unknown, parent?: Entry): Generator<Entry> {
  function* entry(key: string | number, first: unknown, value: unknown): Generator<Entry> {
    if (!isNode(first) || !first.range) return;
    const found = { start: first.range[0], path: [...(parent?.path ?? []), key], parent };
    yield found;
    yield* entriesBelow(value, found);
  }
  if (isSeq(node)) for (const [index, item] of node.items.entries()) yield* entry(index, item, item);
  if (isMap(node))
    for (const { key, value } of node.items) if (isScalar(key)) yield* entry(String(key.source), key, value);
}
