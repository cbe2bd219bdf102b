import type { Json } from "../base/json.js";
import type { DocumentPath } from "../openapi/place.js";
import { InputError, type Problem } from "./input-error.js";
import { parseYaml } from "./parse-yaml.js";
import { LineCounter, Positions } from "./positions.js";
import { textOf, type Source } from "./source.js";

const STRING_OR_SEAM = /"[^"\\]*(?:\\.[^"\\]*)*"|\}\s*(?=\{)/g;

/** Finds a document again, without keeping its text in memory. */
export interface DocumentRef {
  readonly source: Source;
  readonly index: number;
}

export type Position = Omit<Problem, "message">;

/** One document of a source. Nothing is parsed until it is asked for. */
export class Document {
  readonly ref: DocumentRef;
  /** With the `---` that starts it. */
  readonly text: string;
  /** Where `text` starts in the source's. */
  readonly start: number;
  readonly #lines: LineCounter;
  #positions: Positions | undefined;

  constructor(ref: DocumentRef, text: string, start = 0, sourceLines = new LineCounter(text)) {
    this.ref = ref;
    this.text = text;
    this.start = start;
    this.#lines = sourceLines;
  }

  /** Throws an `InputError` if the text is broken or past a limit. */
  parse(): Json {
    const result = parseYaml(this.text, this.#positions?.root);
    if ("value" in result) return result.value;
    throw new InputError([{ ...this.locate(result.fault.at), message: result.fault.message }]);
  }

  /** The position of a path in the parsed value, or of an offset in `text`. */
  locate(at: DocumentPath | number): Position {
    const { name: file, live } = this.ref.source;
    if (live) return { file };
    return { file, ...this.#lines.at(this.start + (typeof at === "number" ? at : this.offsetOf(at))) };
  }

  /** Where in `text` the key or item at `path` starts or, if it is missing, the nearest one above it. */
  offsetOf(path: DocumentPath): number {
    return this.keepPositions().offsetOf(path);
  }

  /** Call it before `parse` if positions are likely to be needed, and one parse serves for both. */
  keepPositions(): Positions {
    return (this.#positions ??= new Positions(this.text));
  }

  /** Lets go of all but the text. */
  forget(): void {
    this.#positions = undefined;
  }
}

/** A copy to keep. A string that was cut from a document's text would keep all of that text in memory. */
export function detached<Value>(value: Value): Value {
  return structuredClone(value);
}

export async function documentsOf(source: Source): Promise<Document[]> {
  return splitDocuments(source, textOf(await source.read(), source.name));
}

/** Splits a source as kubectl does, so that a fault or a change in one document stays there. */
export function splitDocuments(source: Source, sourceText: string): Document[] {
  // YAML also ends a line at a lone carriage return. Offsets stay as they are.
  const text = sourceText.includes("\r") ? sourceText.replace(/\r(?!\n)/g, "\n") : sourceText;
  const separated = separators(text);
  const starts = [0, ...(separated.length > 0 ? separated : jsonSeams(text))];
  const lines = new LineCounter(text);
  return starts.map(
    (start, index) => new Document({ source, index }, text.slice(start, starts[index + 1]), start, lines),
  );
}

/** Where each document but the first starts, at a line of `---`. */
function separators(text: string): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf("\n---"); at >= 0; at = text.indexOf("\n---", at + 1)) {
    if (!" \t\r\n".includes(text.charAt(at + 4))) continue;
    // A directive belongs to the document after it.
    const previousLine = text.lastIndexOf("\n", at - 1) + 1;
    const start = text.startsWith("%YAML", previousLine) ? previousLine : at + 1;
    if (start > 0) starts.push(start);
  }
  return starts;
}

/** JSON objects may follow one another with nothing between them, as `jq` prints them. */
function jsonSeams(text: string): number[] {
  if (!/^\s*\{\s*"/.test(text) || !/\}\s*\{/.test(text)) return [];
  const seams: number[] = [];
  for (const { 0: token, index } of text.matchAll(STRING_OR_SEAM)) {
    if (token.startsWith("}")) seams.push(index + token.length);
  }
  return seams;
}

export async function reopen({ source, index }: DocumentRef, split = documentsOf): Promise<Document> {
  const document = (await split(source))[index];
  if (!document) throw new InputError([{ file: source.name, message: "changed while it was being read." }]);
  return document;
}
