import type { Json } from "../base/json.js";
import type { DocumentPath } from "../openapi/place.js";
import { InputError, type Problem } from "./input-error.js";
import { joinedObjects } from "./joined-objects.js";
import { MAX_DOCUMENTS, MAX_JSON_BYTES, MAX_YAML_BYTES, mebibytes, withCommas } from "./limits.js";
import { parseYaml, type TextFault } from "./parse-yaml.js";
import { LineCounter, Positions } from "./positions.js";
import { BOM, utf8Of, type Source } from "./source.js";

const [LF, CR, QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('\n\r"\\{}');
const BLANKS = Buffer.from(" \t\r\n");
const TOO_LARGE = `this document is larger than the limit: ${mebibytes(MAX_YAML_BYTES)} of YAML, or ${mebibytes(MAX_JSON_BYTES)} of JSON. Split it into several.`;

/** Finds a document again, without keeping its text in memory. */
export interface DocumentRef {
  readonly source: Source;
  readonly index: number;
}

export type Position = Omit<Problem, "message">;

type Origin = () => { line: number; column: number };

/** One document of a source. Nothing is decoded or parsed until it is asked for. */
export class Document {
  readonly ref: DocumentRef;
  /** In UTF-8, with the `---` that starts it. */
  readonly bytes: Buffer;
  /** Where `bytes` starts in the source's UTF-8. */
  readonly start: number;
  readonly #origin: Origin;
  #text: string | undefined;
  #lines: LineCounter | undefined;
  #positions: Positions | undefined;

  constructor(ref: DocumentRef, bytes: Buffer, start = 0, origin: Origin = () => ({ line: 1, column: 1 })) {
    this.ref = ref;
    this.bytes = bytes;
    this.start = start;
    this.#origin = origin;
  }

  /** Throws an `InputError` if it is past the limit. */
  get text(): string {
    const { length } = this.bytes;
    if (length > MAX_YAML_BYTES && (length > MAX_JSON_BYTES || !startsLikeJson(this.bytes))) {
      throw new InputError([{ file: this.ref.source.name, ...this.#origin(), message: TOO_LARGE }]);
    }
    return (this.#text ??= this.bytes.toString());
  }

  /** Throws an `InputError` if the text is broken or past a limit. */
  parse(): Json {
    const result = parseYaml(this.text, this.#positions?.root);
    const refuse = ({ at, message }: TextFault): never => {
      throw new InputError([{ ...this.locate(at), message }]);
    };
    if ("fault" in result) return refuse(result.fault);
    const joined = joinedObjects(this.text, result.value);
    return joined ? refuse(joined) : result.value;
  }

  /** The position of a path in the parsed value, or of an offset in `text`. */
  locate(at: DocumentPath | number): Position {
    const { name: file, live } = this.ref.source;
    if (live) return { file };
    this.#lines ??= new LineCounter(this.text);
    const { line, column } = this.#lines.at(typeof at === "number" ? at : this.offsetOf(at));
    const origin = this.#origin();
    return { file, line: origin.line + line - 1, column: line === 1 ? origin.column + column - 1 : column };
  }

  /** Where in `text` the key or item at `path` starts or, if it is missing, the nearest one above it. */
  offsetOf(path: DocumentPath): number {
    return this.keepPositions().offsetOf(path);
  }

  /** Call it before `parse` if positions are likely to be needed, and one parse serves for both. */
  keepPositions(): Positions {
    return (this.#positions ??= new Positions(this.text));
  }

  /** Lets go of all but the bytes. */
  forget(): void {
    this.#text = this.#lines = this.#positions = undefined;
  }
}

/** A copy to keep. A string that was cut from a document's text would keep all of that text in memory. */
export function detached<Value>(value: Value): Value {
  return structuredClone(value);
}

export async function documentsOf(source: Source): Promise<Document[]> {
  return splitDocuments(source, await source.read());
}

/** Splits a source as kubectl does, so that a fault or a change in one document stays there. */
export function splitDocuments(source: Source, content: Buffer): Document[] {
  const bytes = withLineFeeds(utf8Of(content, source.name));
  const firstFew = (offsets: Iterable<number>): number[] => {
    const found: number[] = [];
    for (const offset of offsets) if (found.push(offset) >= MAX_DOCUMENTS) break;
    return found;
  };
  const separated = firstFew(separators(bytes));
  const seams = separated.length > 0 ? separated : firstFew(jsonSeams(bytes));
  const cuts = [...new Set([0, ...seams, ...firstFew(joinedFiles(bytes))])].sort((a, b) => a - b);
  if (cuts.length > MAX_DOCUMENTS) {
    const message = `has more than ${withCommas(MAX_DOCUMENTS)} documents, which is the limit. Split it.`;
    throw new InputError([{ file: source.name, message }]);
  }
  const lines = new LineCounter(bytes);
  return cuts.map((cut, index) => {
    const start = bytes.subarray(cut, cut + BOM.length).equals(BOM) ? cut + BOM.length : cut;
    return new Document({ source, index }, bytes.subarray(start, cuts[index + 1]), start, () => lines.at(cut));
  });
}

/** YAML also ends a line at a lone carriage return. Offsets stay as they are. */
export function withLineFeeds(bytes: Buffer): Buffer {
  let result = bytes;
  for (let at = bytes.indexOf("\r"); at >= 0 && at < bytes.length; at++) {
    if (bytes[at] !== CR || bytes[at + 1] === LF) continue;
    if (result === bytes) result = Buffer.from(bytes);
    result[at] = LF as number;
  }
  return result;
}

/** Where each document but the first starts, at a line of `---`. */
function* separators(bytes: Buffer): Generator<number> {
  for (let at = bytes.indexOf("\n---"); at >= 0; at = bytes.indexOf("\n---", at + 1)) {
    const next = bytes[at + 4];
    if (next !== undefined && !BLANKS.includes(next)) continue;
    // A directive belongs to the document after it.
    const previousLine = at > 0 ? bytes.lastIndexOf("\n", at - 1) + 1 : 0;
    const hasDirective = /^\ufeff?%YAML/.test(bytes.toString("utf8", previousLine, previousLine + 8));
    yield hasDirective ? previousLine : at + 1;
  }
}

/** A byte-order mark that starts a line shows where another file was appended. */
function* joinedFiles(bytes: Buffer): Generator<number> {
  for (let at = bytes.indexOf(BOM); at >= 0; at = bytes.indexOf(BOM, at + 1)) if (bytes[at - 1] === LF) yield at;
}

function startsLikeJson(bytes: Buffer): boolean {
  return /^\s*[{[]/.test(bytes.toString("utf8", 0, 4096));
}

/** JSON objects may follow one another with nothing between them, as `jq` prints them. */
function* jsonSeams(bytes: Buffer): Generator<number> {
  if (!/^\s*\{\s*"/.test(bytes.toString("utf8", 0, 4096))) return;
  let [inString, afterObject] = [false, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (inString) {
      if (byte === BACKSLASH) at++;
      else if (byte === QUOTE) inString = false;
    } else if (byte > 0x20) {
      if (afterObject && byte === OPEN) yield at;
      inString = byte === QUOTE;
      afterObject = byte === CLOSE;
    }
  }
}
