// ts-morph's writer, from its own package: through ts-morph it brings the compiler, which takes longer than most runs.
import CodeBlockWriter from "code-block-writer";
import { docComment } from "./comments.js";

const LINE_WIDTH = 120;

type Doc = readonly (string | undefined)[];

/** Writes a module's declarations, with a blank line between them. */
export class Declarations {
  readonly #writer = new CodeBlockWriter({ indentNumberOfSpaces: 2 });

  /** `members` is whole lines, already indented. */
  interface(doc: Doc, name: string, bases: readonly string[], members: string): void {
    const oneLine = `export interface ${name}${bases.length > 0 ? ` extends ${bases.join(", ")}` : ""} {`;
    const head =
      oneLine.length <= LINE_WIDTH || bases.length === 0
        ? oneLine
        : `export interface ${name}\n  extends ${bases.join(",\n    ")} {`;
    this.statement(doc, `${head}${members && `\n${members}`}}`);
  }

  statement(doc: Doc, text: string): void {
    this.#writer.conditionalBlankLine(this.#writer.getLength() > 0).write(docComment(doc) + text);
  }

  toString(): string {
    return this.#writer.toString();
  }
}
