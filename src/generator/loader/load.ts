import { setImmediate } from "node:timers/promises";
import { firstFew } from "../../base/messages.js";
import { documentsOf, type Document, type DocumentRef } from "../../reader/document.js";
import type { ClusterAccess } from "./cluster-api.js";
import { displaySource, findSources, type FindOptions } from "../../reader/find-sources.js";
import { collect, InputError, type Problem } from "../../reader/input-error.js";
import { KindFilter } from "./kind-filter.js";
import { KindRegistry, type KindIdentity } from "./kind-registry.js";
import type { Source, SourceSpec } from "../../reader/source.js";

const GIVE_WAY_EVERY = 100;

export interface LoadOptions extends FindOptions, ClusterAccess {
  readonly sources?: readonly SourceSpec[] | undefined;
  readonly cluster?: boolean | undefined;
  readonly include?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly onProgress?: ((done: number, total: number, source: string) => void) | undefined;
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

  /** `advance` takes the part of the source that is done, from 0 to 1. */
  async *sources(): AsyncGenerator<{ source: Source; advance: (part: number) => Promise<void> }> {
    const sources = await this.#findSources();
    for (const [index, source] of sources.entries()) {
      await this.#advance(index, sources.length, source);
      yield { source, advance: (part) => this.#advance(index + part, sources.length, source) };
    }
  }

  async *documents(): AsyncGenerator<Document> {
    for await (const { source, advance } of this.sources()) {
      const documents = (await collect(this.problems, () => documentsOf(source))) ?? [];
      const count = documents.length;
      // Each document is let go once it is read, since it keeps its positions.
      for (let document = documents.reverse().pop(); document; document = documents.pop()) {
        if (document.ref.index > 0) await advance(document.ref.index / count);
        yield document;
      }
    }
  }

  /** What `visit` throws as an `InputError` joins the problems. */
  async forEach(visit: (document: Document) => void | Promise<void>): Promise<void> {
    for await (const document of this.documents()) await collect(this.problems, () => visit(document));
  }

  /** False for a kind that was defined before. If the two differ, that joins the problems. */
  async isFirst(kind: KindIdentity, ref: DocumentRef): Promise<boolean> {
    return (await collect(this.problems, () => this.registry.add(kind, ref))) === true;
  }

  async #findSources(): Promise<Source[]> {
    const { sources: patterns = [], cluster } = this.#options;
    const sources = findSources(patterns, this.#options, this.problems);
    if (!cluster) return sources;
    this.#offered = true;
    const { clusterSources } = await import("./cluster-sources.js");
    const live = await collect(this.problems, () => clusterSources(this.#options, this.#filter, this.problems));
    return [...sources, ...(live ?? [])];
  }

  async #advance(done: number, total: number, { name }: Source): Promise<void> {
    // Reading files never waits, and signals and timers need a turn now and then.
    if (performance.now() - this.#gaveWayAt >= GIVE_WAY_EVERY) {
      await setImmediate();
      this.#gaveWayAt = performance.now();
    }
    this.#options.signal?.throwIfAborted();
    this.#options.onProgress?.(done, total, name);
  }

  /** Throws an `InputError` with every problem, or if there was no kind to load. */
  finish(): void {
    const { sources = [], onWarning } = this.#options;
    if (this.problems.length > 0) throw new InputError(this.problems);
    if (!this.#offered) {
      throw new InputError(
        `No schema found in ${firstFew(sources.map(displaySource), 5).join(", ")}. ` +
          "Expected a CustomResourceDefinition with a served version, a Crossplane XRD, or a Kubernetes OpenAPI document.",
      );
    }
    this.#filter.finish(this.#selected, onWarning);
  }
}
