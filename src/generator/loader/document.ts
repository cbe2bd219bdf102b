import type { Document as PositionedDocument } from "yaml";
import type { DocumentPath } from "../../openapi/place.js";
import type { Json } from "../../base/json.js";
import { toUtf8 } from "./encoding.js";
import { InputError, type Problem } from "./input-error.js";
import { LineCounter } from "./line-counter.js";
import { Outline } from "./outline.js";
import { parseYaml } from "./parse-yaml.js";
import { offsetOf, parseWithPositions } from "./positions.js";
import type { Source } from "./source.js";

/** Parsing for positions takes about half a second for each megabyte, so a larger document is named by its first line. */
const LARGEST_PARSED = 16 * 2 ** 20;
const NEWLINE = 0x0a;

/** Finds a document again, without keeping its text in memory. */
export interface DocumentRef {
  readonly source: Source;
  readonly index: number;
}

export type Position = Omit<Problem, "message">;

/** One document of a source. Nothing is decoded or parsed until it is asked for. */
export class Document {
  readonly ref: DocumentRef;
  /** In UTF-8, with the `---` that starts it. */
  readonly bytes: Buffer;
  /** Where `bytes` starts in the source, once that is UTF-8 with no byte-order mark. */
  readonly byteOffset: number;
  readonly #sourceLines: LineCounter;
  #text: string | undefined;
  #lines: LineCounter | undefined;
  #outline: Outline | undefined;
  #positioned: PositionedDocument.Parsed | undefined;

  constructor(ref: DocumentRef, whole: Buffer, start: number, end: number, lines = new LineCounter(whole)) {
    this.ref = ref;
    this.bytes = whole.subarray(start, end);
    this.byteOffset = start;
    this.#sourceLines = lines;
  }

  get text(): string {
    return (this.#text ??= this.bytes.toString());
  }

  /** Throws an `InputError` if the text is broken or past a limit. */
  parse(): Json {
    const result = parseYaml(this.text);
    if ("value" in result) return result.value;
    throw new InputError([{ ...this.locate(result.fault.at), message: result.fault.message }]);
  }

  /** The position of a path in the parsed value, or of an offset in `text`. */
  locate(at: DocumentPath | number): Position {
    const { name: file, live } = this.ref.source;
    if (live) return { file };
    const { line, column } = (this.#lines ??= new LineCounter(this.text)).at(
      typeof at === "number" ? at : this.offsetOf(at),
    );
    return { file, line: line + this.#sourceLines.at(this.byteOffset).line - 1, column };
  }

  /** Where in `text` the key or item at `path` starts or, if it is missing, the nearest one above it. */
  offsetOf(path: DocumentPath): number {
    const offset = (this.#outline ??= new Outline(this.text)).offsetOf(path);
    if (offset !== undefined || this.bytes.length > LARGEST_PARSED) return offset ?? 0;
    return offsetOf((this.#positioned ??= parseWithPositions(this.text)), path);
  }

  /** Lets go of all but the bytes. */
  forget(): void {
    this.#text = this.#lines = this.#outline = this.#positioned = undefined;
  }
}

/** A copy to keep. A string that was cut from a document's text would keep all of that text in memory. */
export function detached<Value>(value: Value): Value {
  return structuredClone(value);
}

/** Splits a source at each `---` line, as kubectl does, so that a fault or a change in one document stays there. */
export async function documentsOf(source: Source): Promise<Document[]> {
  const whole = toUtf8(await source.read(), source.name);
  const starts = [0];
  for (let at = whole.indexOf("\n---"); at >= 0; at = whole.indexOf("\n---", at + 1)) {
    if ((whole[at + 4] ?? NEWLINE) > 0x20) continue;
    // A directive belongs to the document after it.
    const previous = whole.subarray(0, at).lastIndexOf(NEWLINE) + 1;
    const start = whole.toString("latin1", previous, previous + 5) === "%YAML" ? previous : at + 1;
    if (start > 0) starts.push(start);
  }
  const lines = new LineCounter(whole);
  return starts.map(
    (start, index) => new Document({ source, index }, whole, start, starts[index + 1] ?? whole.length, lines),
  );
}

export async function reopen({ source, index }: DocumentRef, split = documentsOf): Promise<Document> {
  const document = (await split(source))[index];
  if (!document) throw new InputError([{ file: source.name, message: "changed while it was being read." }]);
  return document;
}
