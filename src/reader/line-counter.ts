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
    for (; this.#lineStart > offset; this.#line--) {
      this.#lineStart = this.#lineStart < 2 ? 0 : this.#text.lastIndexOf("\n", this.#lineStart - 2) + 1;
    }
    for (let end = this.#nextBreak(); end >= 0 && end < offset; end = this.#nextBreak()) {
      this.#lineStart = end + 1;
      this.#line++;
    }
    return { line: this.#line, column: offset - this.#lineStart + 1 };
  }

  #nextBreak(): number {
    const text = this.#text;
    return typeof text === "string" ? text.indexOf("\n", this.#lineStart) : text.indexOf(0x0a, this.#lineStart);
  }
}
