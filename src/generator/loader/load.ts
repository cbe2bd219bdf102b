import { setImmediate } from "node:timers/promises";
import type { ClusterAccess } from "./cluster-api.js";
import { documentsOf, type Document } from "../../reader/document.js";
import { displaySource, findSources, type FindOptions } from "../../reader/find-sources.js";
import { collect, InputError, type Problem } from "../../reader/input-error.js";
import { ALL_EXCLUDED, KindFilter } from "./kind-filter.js";
import { KindRegistry } from "./kind-registry.js";
import type { SourceSpec } from "../../reader/source.js";

export interface LoadOptions extends FindOptions {
  readonly sources?: readonly SourceSpec[] | undefined;
  readonly cluster?: ClusterAccess | undefined;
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
    const { sources: patterns = [], cluster, signal, onProgress } = this.#options;
    let sources = findSources(patterns, this.#options, this.problems);
    if (cluster) {
      const { clusterSources } = await import("./cluster-sources.js");
      const live = await collect(this.problems, () =>
        clusterSources(cluster, this.#filter, this.#options, this.problems),
      );
      sources = [...sources, ...(live ?? [])];
      this.#offered = true;
    }
    for (const [index, source] of sources.entries()) {
      const documents = (await collect(this.problems, () => documentsOf(source))) ?? [];
      const count = documents.length;
      // Each document is let go once it is read, since it keeps its positions.
      for (let document = documents.reverse().pop(); document; document = documents.pop()) {
        // Reading never waits by itself, and signals and timers need a turn.
        await setImmediate();
        signal?.throwIfAborted();
        onProgress?.(index + document.ref.index / count, sources.length, source.name);
        yield document;
      }
    }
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
