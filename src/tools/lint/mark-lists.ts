import type { Document } from "../../reader/document.js";
import { parseYaml } from "../../reader/parse-yaml.js";
import { isList, isObject, jsonEqual, member, type Json } from "../../base/json.js";
import type { Site } from "./finding.js";

const KEYS = "x-kubernetes-list-map-keys";
const TYPE = "x-kubernetes-list-type";
const FLOW_VALUE = /(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\n]*?)\s*:(?:\s|#.*|[&!]\S*)*(?:(\{)|(\*)|[^\s])/y;
const TYPE_KEY = /(["']?)type\1\s*:/y;

/** Text to add at an offset. A fix never removes or replaces any. */
export interface Insertion {
  readonly offset: number;
  readonly text: string;
}

export interface Marked {
  readonly insertions: readonly Insertion[];
  /** The sites that the insertions cure. */
  readonly sites: readonly Site[];
}

/**
 * The insertions that key these lists. They are trusted only once the new text has been read back and differs from the
 * old by nothing but the wanted markers, since an anchor can carry them to places that nobody asked for.
 */
export function markLists(document: Document, value: Json, sites: readonly Site[]): Marked {
  const wanted = new Map(sites.map((site) => [site.at.join("\0"), site.key]));
  const verify = (insertions: readonly Insertion[]): Marked | undefined => {
    const result = parseYaml(insert(document.text, insertions));
    const marked = new Set<string>();
    if (!("value" in result) || !differsByMarkers(value, result.value, [], wanted, marked)) return undefined;
    return marked.size > 0 ? { insertions, sites: sites.filter(({ at }) => marked.has(at.join("\0"))) } : undefined;
  };
  const distinct = inOrder(sites.flatMap((site) => insertionFor(document, site) ?? []));
  return verify(distinct) ?? verify(distinct.filter((each) => verify([each]))) ?? { insertions: [], sites: [] };
}

/** One for each offset. */
export function inOrder(insertions: readonly Insertion[]): Insertion[] {
  return [...new Map(insertions.map((each) => [each.offset, each])).values()].sort((a, b) => a.offset - b.offset);
}

/** The insertions must be in order. */
export function insert(text: string, insertions: readonly Insertion[]): string {
  const parts = insertions.map(
    (each, index) => text.slice(insertions[index - 1]?.offset ?? 0, each.offset) + each.text,
  );
  return parts.join("") + text.slice(insertions.at(-1)?.offset ?? 0);
}

/** The markers go beside `type: array`, in the style of the text around them. */
function insertionFor(document: Document, { at, key }: Site): Insertion | undefined {
  const { text } = document;
  const [start, offset] = [document.offsetOf(at), document.offsetOf([...at, "type"])];
  const [, flow, alias] = matchAt(FLOW_VALUE, text, start) ?? [];
  const quote = matchAt(TYPE_KEY, text, offset)?.[1];
  if (alias || offset === start || quote === undefined) return undefined;
  const lineStart = text.lastIndexOf("\n", offset) + 1;
  const indent = matchAt(/[ \t]*/y, text, lineStart)?.[0] ?? "";
  const newline = `${text[lineStart - 2] === "\r" ? "\r\n" : "\n"}${indent}`;
  if (flow) {
    const tight = matchAt(/"type":"/y, text, offset) ? "" : " ";
    const gap = lineStart + indent.length === offset ? newline : tight;
    const quoted = (word: string | undefined): string => `${quote}${word}${quote}`;
    return {
      offset,
      text: `${quoted(KEYS)}:${tight}[${quoted(key)}],${gap}${quoted(TYPE)}:${tight}${quoted("map")},${gap}`,
    };
  }
  const itemIndent = /^( *)(?:versions|required):\r?\n\1( *)- /m.exec(text)?.[2] ?? "";
  const lines = [`${KEYS}:`, `${itemIndent}- ${key}`, `${TYPE}: map`].join(newline);
  const line = matchAt(/[^\r\n#]*array[^\r\n]*/y, text, offset)?.[0];
  return line ? { offset: offset + line.length, text: newline + lines } : { offset, text: lines + newline };
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** Notes in `marked` each path that gained the markers which `wanted` has for it. */
function differsByMarkers(
  before: Json | undefined,
  after: Json | undefined,
  path: readonly string[],
  wanted: ReadonlyMap<string, string | undefined>,
  marked: Set<string>,
): boolean {
  const alike = (isObject(before) && isObject(after)) || (isList(before) && isList(after));
  if (!alike) return before === after;
  const [olds, news] = [new Map(Object.entries<Json>(before)), new Map(Object.entries<Json>(after))];
  if (news.size !== olds.size) {
    const key = wanted.get(path.join("\0"));
    const isMarked = key !== undefined && member(after, TYPE) === "map" && jsonEqual(member(after, KEYS), [key]);
    if (!isMarked || news.size !== olds.size + 2) return false;
    marked.add(path.join("\0"));
  }
  return [...olds].every(([name, old]) => differsByMarkers(old, news.get(name), [...path, name], wanted, marked));
}
