import { docComment } from "./comments.js";

const LINE_WIDTH = 120;

type Doc = readonly (string | undefined)[];

/** An object literal with a line for each of its `rows`, between two pieces of code. */
export interface Block {
  readonly before: string;
  readonly rows: readonly string[];
  readonly after: string;
}

/** Writes a module's declarations, with a blank line between them. */
export class Declarations {
  #text = "";

  /** `members` is whole lines, already indented. */
  interface(doc: Doc, name: string, bases: readonly string[], members: string): void {
    let head = `export interface ${name}`;
    if (bases.length > 0) {
      const line = `${head} extends ${bases.join(", ")}`;
      head = line.length + 2 <= LINE_WIDTH ? line : `${head}\n  extends ${bases.join(",\n    ")}`;
    }
    this.statement(doc, `${head} {${members && `\n${members}`}}`);
  }

  block(doc: Doc, { before, rows, after }: Block): void {
    const lines = rows.length > 0 ? `\n  ${rows.join(",\n  ")},\n` : "";
    this.statement(doc, `${before}{${lines}}${after}`);
  }

  statement(doc: Doc, text: string): void {
    this.#text += `${this.#text && "\n\n"}${docComment(doc)}${text}`;
  }

  toString(): string {
    return this.#text;
  }
}
