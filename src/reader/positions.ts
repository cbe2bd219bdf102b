import type { Json } from "../base/json.js";
import type { DocumentPath } from "../openapi/place.js";
import { loadYaml } from "./parse-yaml.js";
import { pairsOf, type YamlNode } from "./yaml-nodes.js";

const BLANKS = /(?:\s|#.*)*/y;

type Member = Pick<YamlNode, "start" | "value">;

/** Finds paths in the text of one document. That takes a parse of its own, so it is made only on demand. */
export class Positions {
  /** What that parse gave; undefined if it failed. */
  readonly root: Json | undefined;
  readonly #text: string;
  readonly #children = new Map<unknown, readonly YamlNode[]>();
  readonly #members = new Map<unknown, Map<string, Member>>();

  constructor(text: string) {
    this.#text = text;
    try {
      this.root = loadYaml(text, (collection, children) => this.#children.set(collection, children));
    } catch {
      this.#children.clear();
      // Parsing for the value says what is wrong. If that takes it, as JSON, it is named by its first line.
    }
  }

  /** Where the key or item at `path` starts or, if it is missing, the nearest one above it. */
  offsetOf(path: DocumentPath): number {
    let value: unknown = this.root;
    let start = /^(?:%.*\s+)?---/.exec(this.#text)?.[0].length ?? 0;
    for (const key of path) {
      const member = this.#membersOf(value).get(String(key));
      if (!member) break;
      ({ start, value } = member);
    }
    BLANKS.lastIndex = start;
    return start + (BLANKS.exec(this.#text)?.[0].length ?? 0);
  }

  #membersOf(collection: unknown): ReadonlyMap<string, Member> {
    const known = this.#members.get(collection);
    if (known) return known;
    const members = new Map<string, Member>();
    this.#members.set(collection, members);
    const children = this.#children.get(collection) ?? [];
    if (Array.isArray(collection)) {
      let next = 0;
      for (const [index, item] of collection.entries()) {
        // A dash with nothing after it is an item with no node.
        const child = children[next];
        if (!child || !Object.is(child.value, item)) continue;
        members.set(String(index), child);
        next++;
      }
    } else {
      for (const { key, value } of pairsOf(children, this.#text)) {
        members.set(String(key.value), { start: key.start, value });
      }
    }
    return members;
  }
}

/** Tells the line of an offset. It counts on from the last answer, so many questions about one text stay cheap. */
export class LineCounter {
  readonly #text: string | Buffer;
  #lineStart = 0;
  #line = 1;

  constructor(text: string | Buffer) {
    this.#text = text;
  }

  /** Both count from 1. */
  at(offset: number): { line: number; column: number } {
    const text = this.#text;
    for (; this.#lineStart > offset; this.#line--) {
      this.#lineStart = this.#lineStart < 2 ? 0 : text.lastIndexOf("\n", this.#lineStart - 2) + 1;
    }
    for (let end = text.indexOf("\n", this.#lineStart); end >= 0 && end < offset; end = text.indexOf("\n", end + 1)) {
      this.#lineStart = end + 1;
      this.#line++;
    }
    return { line: this.#line, column: offset - this.#lineStart + 1 };
  }
}
