import type { DocumentPath } from "../openapi/place.js";

/** A member or an item: where it starts, and the stretch of text that holds its value. */
interface Entry {
  readonly offset: number;
  readonly start: number;
  end: number;
  /** Null if the value is written in a way that only a parser can follow. */
  children?: Map<string, Entry> | null;
}

const BLANKS = /(?:\s|#.*)*/y;
const KEY = /(?:([A-Za-z_$][\w$./-]*)|"([^"\\\n]*)") *:(?!\S)/y;
const DASH = /-(?!\S)/y;
const JSON_TOKEN = /\s*("[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[\w.+-]+)/y;

/**
 * Finds paths in valid block YAML by its indentation, and in JSON by its brackets, many times faster than a parser that
 * keeps positions. It reads only the values on the way, and gives up at anchors, flow style and unusual keys.
 */
export class Outline {
  readonly #text: string;
  readonly #root: Entry;

  constructor(text: string) {
    this.#text = text;
    this.#root = { offset: 0, start: text.startsWith("---") ? 3 : 0, end: text.length };
  }

  offsetOf(path: DocumentPath): number | undefined {
    let entry: Entry | undefined = this.#root;
    for (const key of path) {
      if (entry.children === undefined) entry.children = this.#read(entry);
      entry = entry.children?.get(String(key));
      if (!entry) return undefined;
    }
    return path.length > 0 ? entry.offset : undefined;
  }

  #read({ start, end }: Entry): Map<string, Entry> | null {
    const first = this.#skipBlanks(start);
    return "{[".includes(this.#text.charAt(first)) ? this.#readJson(first) : this.#readBlock(first, end);
  }

  #readBlock(first: number, end: number): Map<string, Entry> | null {
    const text = this.#text;
    const children = new Map<string, Entry>();
    const indent = first - text.lastIndexOf("\n", first) - 1;
    const isList = this.#match(DASH, first) !== null;
    let last: Entry | undefined;
    for (let line = first - indent; line < end; line = text.indexOf("\n", line) + 1 || end) {
      const at = line + indent;
      if (last) {
        // Most lines are deeper, and this tells so without counting their spaces.
        if (text.charCodeAt(at) === 0x20) continue;
        let content = line;
        while (content <= at && text.charCodeAt(content) === 0x20) content++;
        if (content > at || "#\r\n".includes(text.charAt(content))) continue;
        if (content < at) return null;
      }
      const isItem = this.#match(DASH, at) !== null;
      // A list may stand at the indentation of its key.
      if (isItem && !isList) continue;
      const key = isList ? null : this.#match(KEY, at);
      if (!isItem && !key) return null;
      if (last) last.end = line;
      last = { offset: key ? at : this.#skipBlanks(at + 1), start: at + (key?.[0].length ?? 1), end };
      children.set(key?.[1] ?? key?.[2] ?? String(children.size), last);
    }
    return children;
  }

  #readJson(first: number): Map<string, Entry> | null {
    const children = new Map<string, Entry>();
    const isList = this.#text[first] === "[";
    for (let at = first + 1, depth = 1, previous = ","; depth > 0;) {
      const token = this.#match(JSON_TOKEN, at)?.[1];
      if (token === undefined) return null;
      at = JSON_TOKEN.lastIndex;
      if (depth === 1 && previous === "," && token !== "]" && token !== "}") {
        if (!isList && !token.startsWith('"')) return null;
        const offset = at - token.length;
        const start = isList ? offset : this.#text.indexOf(":", at) + 1;
        children.set(isList ? String(children.size) : token.slice(1, -1), { offset, start, end: start });
      }
      if (token === "{" || token === "[") depth++;
      else if (token === "}" || token === "]") depth--;
      previous = token;
    }
    return children;
  }

  #skipBlanks(at: number): number {
    return at + (this.#match(BLANKS, at)?.[0].length ?? 0);
  }

  #match(pattern: RegExp, at: number): RegExpExecArray | null {
    pattern.lastIndex = at;
    return pattern.exec(this.#text);
  }
}
