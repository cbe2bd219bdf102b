// ts-morph's writer, from its own package: through ts-morph it brings the compiler, which takes longer than most runs.
import CodeBlockWriter from "code-block-writer";
import { docComment } from "./comments.js";

const LINE_WIDTH = 120;

type Doc = readonly (string | undefined)[];

/** An object literal with a line for each of its `rows`, between two pieces of code. */
export interface Block {
  readonly before: string;
  readonly rows: readonly string[];
  readonly after: string;
}

/**
 * Writes a module's declarations, with a blank line between them. The writer lays out what must be wrapped; comments,
 * members and rows, which are most of the text, go around it, because it scans every character.
 */
export class Declarations {
  readonly #parts: string[] = [];

  /** `members` is whole lines, already indented. */
  interface(doc: Doc, name: string, bases: readonly string[], members: string): void {
    let head = `export interface ${name}${bases.length > 0 ? ` extends ${bases.join(", ")}` : ""}`;
    if (bases.length > 0 && head.length + 2 > LINE_WIDTH) {
      const writer = new CodeBlockWriter({ indentNumberOfSpaces: 2 });
      writer.write(`export interface ${name}`).newLine().indent().write("extends ");
      head = writer.setIndentationLevel(2).write(bases.join(",\n")).toString();
    }
    this.statement(doc, `${head} {${members && `\n${members}`}}`);
  }

  block(doc: Doc, { before, rows, after }: Block): void {
    const lines = rows.map((row) => `  ${row},\n`).join("");
    this.statement(doc, `${before}{${lines && `\n${lines}`}}${after}`);
  }

  statement(doc: Doc, text: string): void {
    this.#parts.push(docComment(doc) + text);
  }

  toString(): string {
    return this.#parts.join("\n\n");
  }
}
