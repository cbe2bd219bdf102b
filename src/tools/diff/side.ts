import type { Document } from "../../reader/document.js";
import { kindsIn, type LoadedKind } from "../../generator/loader/document-kinds.js";
import { collect } from "../../reader/input-error.js";
import { Load, type LoadOptions } from "../../generator/loader/load.js";

/** The source that stands for the live cluster. */
export const CLUSTER = "cluster";

/** A kind's two definitions are nearly always read one after the other, so few documents need stay parsed. */
const PARSED_KEPT = 2;

export type Selects = (apiVersion: string, kind: string) => boolean;

/** The old or the new source. It holds its documents as bytes, and only the latest as schemas. */
export class Side {
  readonly load: Load;
  readonly live: boolean;
  /** The kinds that the other side has not shown yet, by `apiVersion kind`. */
  readonly waiting = new Map<string, Document>();
  readonly #selects: Selects;
  /** The latest first. Not a `Map`, whose discarded tables would keep parsed documents until a full collection. */
  #parsed: { document: Document; kinds: LoadedKind[] }[] = [];
  #ahead: Document[] | undefined;

  constructor(source: string, options: LoadOptions, selects: Selects) {
    this.live = source === CLUSTER;
    const { include, exclude, ...rest } = options;
    // A filter spares requests to a cluster. Otherwise it is the caller's, since it need match on one side only.
    this.load = new Load(this.live ? { ...options, cluster: true } : { ...rest, sources: [source] });
    this.#selects = (apiVersion, kind) => this.load.selects(apiVersion, kind) && selects(apiVersion, kind);
  }

  /** Reads every document now, and keeps them for `take` or `stream`, since a source may give its bytes only once. */
  async readAhead(): Promise<readonly Document[]> {
    return (this.#ahead = await this.take());
  }

  async take(): Promise<Document[]> {
    const documents: Document[] = [];
    for await (const document of this.stream()) documents.push(document);
    return documents;
  }

  stream(): Iterable<Document> | AsyncIterable<Document> {
    return this.#ahead?.splice(0) ?? this.load.documents();
  }

  /** Empty if the document is at fault, which `load.problems` then says. */
  async kindsIn(document: Document): Promise<LoadedKind[]> {
    const kinds =
      this.#parsed.find((each) => each.document === document)?.kinds ??
      (await collect(this.load.problems, () => kindsIn(document, this.#selects))) ??
      [];
    return this.#keep(document, kinds);
  }

  /** Takes the kinds of an equal document of the other side, without parsing. */
  adopt(document: Document, kinds: readonly LoadedKind[]): void {
    const selected = kinds.filter(({ kind }) => this.#selects(kind.apiVersion, kind.kind));
    this.#keep(
      document,
      selected.map((loaded) => ({ ...loaded, document })),
    );
  }

  #keep(document: Document, kinds: LoadedKind[]): LoadedKind[] {
    this.#parsed = [{ document, kinds }, ...this.#parsed.filter((each) => each.document !== document)];
    for (const oldest of this.#parsed.splice(PARSED_KEPT)) oldest.document.forget();
    return kinds;
  }
}
