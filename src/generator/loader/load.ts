import { setImmediate } from "node:timers/promises";
import type { ClusterAccess } from "./cluster-api.js";
import { splitDocuments, type Document } from "../../reader/document.js";
import { displaySource, findSources, type FindOptions } from "../../reader/find-sources.js";
import { collect, InputError, type Problem } from "../../reader/input-error.js";
import { ALL_EXCLUDED, KindFilter } from "./kind-filter.js";
import { KindRegistry } from "./kind-registry.js";
import { textOf, type Source, type SourceSpec } from "../../reader/source.js";

const GIVE_WAY_EVERY = 100;

export interface LoadOptions extends FindOptions {
  readonly sources?: readonly SourceSpec[] | undefined;
  readonly cluster?: ClusterAccess | undefined;
  readonly include?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly onProgress?: ((done: number, total: number, source: string) => void) | undefined;
}

export interface OpenedSource {
  readonly source: Source;
  readonly bytes: Buffer;
  documents(): AsyncGenerator<Document>;
}

/** One pass over the sources, a document at a time. Faults gather in `problems`, and `finish` throws them all. */
export class Load {
  readonly problems: Problem[] = [];
  readonly registry: KindRegistry;
  readonly selects: (apiVersion: string, kind: string) => boolean;
  readonly #options: LoadOptions;
  readonly #filter: KindFilter;
  #offered = false;
  #selected = false;
  #gaveWayAt = performance.now();

  constructor(options: LoadOptions) {
    this.#options = options;
    this.#filter = new KindFilter(options.include, options.exclude);
    this.selects = (apiVersion, kind) => {
      this.#offered = true;
      const selected = this.#filter.selects(apiVersion, kind);
      this.#selected ||= selected;
      return selected;
    };
    this.registry = new KindRegistry(this.selects);
  }

  async *documents(): AsyncGenerator<Document> {
    for await (const opened of this.sources()) yield* opened.documents();
  }

  /** For a caller that can tell by a source's bytes that it need not look inside. */
  async *sources(): AsyncGenerator<OpenedSource> {
    const { signal, onProgress } = this.#options;
    const sources = await this.#findSources();
    for (const [index, source] of sources.entries()) {
      const advance = async (part: number): Promise<void> => {
        await this.#giveWay();
        signal?.throwIfAborted();
        onProgress?.(index + part, sources.length, source.name);
      };
      await advance(0);
      const bytes = await collect(this.problems, () => source.read());
      if (bytes) yield { source, bytes, documents: () => this.#documentsIn(source, bytes, advance) };
    }
  }

  async #findSources(): Promise<Source[]> {
    const { sources: patterns = [], cluster } = this.#options;
    const sources = findSources(patterns, this.#options, this.problems);
    if (!cluster) return sources;
    this.#offered = true;
    const { clusterSources } = await import("./cluster-sources.js");
    const live = await collect(this.problems, () =>
      clusterSources(cluster, this.#filter, this.#options, this.problems),
    );
    return [...sources, ...(live ?? [])];
  }

  async *#documentsIn(
    source: Source,
    bytes: Buffer,
    advance: (part: number) => Promise<void>,
  ): AsyncGenerator<Document> {
    const documents = (await collect(this.problems, () => splitDocuments(source, textOf(bytes, source.name)))) ?? [];
    const count = documents.length;
    // Each document is let go once it is read, since it keeps its positions.
    for (let document = documents.reverse().pop(); document; document = documents.pop()) {
      if (document.ref.index > 0) await advance(document.ref.index / count);
      yield document;
    }
  }

  /** Reading files never waits, and signals and timers need a turn now and then. */
  async #giveWay(): Promise<void> {
    if (performance.now() - this.#gaveWayAt < GIVE_WAY_EVERY) return;
    await setImmediate();
    this.#gaveWayAt = performance.now();
  }

  /** Throws an `InputError` with every problem, or if there was no kind to load. */
  finish(): void {
    const { sources = [], onWarning } = this.#options;
    if (this.problems.length > 0) throw new InputError(this.problems);
    if (!this.#offered) {
      const where = sources.map(displaySource);
      throw new InputError(
        `No schema found in ${where.slice(0, 5).join(", ")}${where.length > 5 ? " and the rest" : ""}. ` +
          "Expected a CustomResourceDefinition with a served version, a Crossplane XRD, or a Kubernetes OpenAPI document.",
      );
    }
    const unmatched = this.#filter.unused("include");
    if (unmatched.length > 0) throw new InputError(unmatched);
    if (!this.#selected) throw new InputError(ALL_EXCLUDED);
    for (const { message } of this.#filter.unused("exclude")) onWarning?.(message);
  }
}
