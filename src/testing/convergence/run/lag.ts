import { stringifyJson } from "../../../base/json-text.js";
import { expired } from "../../fake/refusal.js";

const EXPIRED = stringifyJson({ type: "ERROR", object: expired("too old resource version").status });

/** Holds back the events of some kinds. */
export class Lag {
  /** Whether each kind's watches will have expired by the end. */
  readonly #kinds = new Map<string, { readonly expires: boolean }>();
  readonly #waiting: (() => void)[] = [];

  get isOn(): boolean {
    return this.#kinds.size > 0;
  }

  begin(kind: string, expires: boolean): void {
    this.#kinds.set(kind, { expires });
  }

  /** Lets the next event of each watch through. It says whether any had to wait. */
  releaseOne(): boolean {
    const waiting = this.#waiting.splice(0);
    for (const release of waiting) release();
    return waiting.length > 0;
  }

  end(): void {
    this.#kinds.clear();
    this.releaseOne();
  }

  async *delay(kind: string, chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      if (!this.#kinds.has(kind)) {
        yield chunk;
        continue;
      }
      for (const line of Buffer.from(chunk).toString().trimEnd().split("\n")) {
        const lag = this.#kinds.get(kind);
        if (lag) await new Promise<void>((release) => this.#waiting.push(release));
        yield Buffer.from(`${lag?.expires ? EXPIRED : line}\n`);
        if (lag?.expires) return;
      }
    }
  }
}
