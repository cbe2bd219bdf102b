import { structuralFaults } from "../openapi/structural.js";
import { digest } from "../reader/digest.js";
import { detached, splitDocuments, type Document, type DocumentRef } from "../reader/document.js";
import { collect, formatProblem } from "../reader/input-error.js";
import type { Source } from "../reader/source.js";
import type { GenerateResult, RunOptions } from "./config/options.js";
import type { Target } from "./config/config.js";
import { emitExtras, emitIndexes, emitKind, type Files } from "./emit/emit.js";
import type { EmitOptions } from "./emit/module-context.js";
import { kindsIn, type LoadedKind } from "./loader/document-kinds.js";
import { identityOf, type KindIdentity } from "./loader/kind-registry.js";
import { Load } from "./loader/load.js";
import type { IndexedKind, SourceKind } from "./model/type-model.js";
import { Cache } from "./output/cache.js";
import type { Formatter } from "./output/formatter.js";
import { OutputFolder, type Changes, type Digests } from "./output/output-folder.js";

/** What a run needs to know of a document, beside its files. */
interface DocumentFacts {
  /** Selected or not, to tell whether a filter matches nothing. */
  readonly offered: readonly (readonly [apiVersion: string, kind: string])[];
  readonly kinds: readonly KindFacts[];
}

interface KindFacts extends KindIdentity, IndexedKind {
  readonly custom: boolean;
  /** At an offset in the document, which may move within its source. */
  readonly warning: { readonly offset: number; readonly message: string } | undefined;
}

interface UnopenedDocument {
  /** Stands for its text. */
  readonly key: string;
  readonly ref: DocumentRef;
  readonly open: () => Document;
  /** Frees its text, which would otherwise stay in memory until the end of its source. */
  readonly close: () => void;
}

type Put = (files: Files) => Promise<void>;

/** The work on one target. Nothing is written before `commit`. */
export class Generation {
  readonly #out: string;
  readonly #onWarning: RunOptions["onWarning"];
  readonly #emitOptions: EmitOptions;
  readonly #formatter: Formatter | undefined;
  readonly #load: Load;
  readonly #folder: OutputFolder;
  readonly #cache: Cache;
  readonly #customs: IndexedKind[] = [];
  /** Built-in kinds share their types, so they are emitted together, at the end. `key` is that of their document. */
  readonly #builtIns: { readonly key: string; readonly read: () => SourceKind }[] = [];

  constructor(target: Target, options: RunOptions, formatter: Formatter | undefined) {
    const { out, include, exclude, docs = true, emit = "ts", importExtension = "js", int64, defaults } = target;
    this.#out = out;
    this.#onWarning = options.onWarning;
    this.#emitOptions = { docs, emit, importExtension, int64, defaults };
    this.#formatter = formatter;
    this.#load = new Load({ ...options, ...target, skip: out });
    this.#cache = new Cache(out, [this.#emitOptions, include, exclude, formatter?.settings]);
    this.#folder = new OutputFolder(out, this.#cache);
  }

  /** Reads every source, and works out what the folder should hold. */
  async plan(): Promise<GenerateResult> {
    const { problems } = this.#load;
    for await (const { source, advance } of this.#load.sources()) {
      const documents = (await collect(problems, () => this.#documentsOf(source))) ?? [];
      for (const document of documents) {
        if (document.ref.index > 0) await advance(document.ref.index / documents.length);
        await collect(problems, () => this.#addDocument(document));
        document.close();
      }
    }
    this.#load.finish();
    const key = digest("indexes", JSON.stringify(this.#customs), ...this.#builtIns.map((each) => each.key));
    await this.#cached(key, (put) => {
      const builtIns = this.#builtIns.map(({ read }) => read());
      return put(emitIndexes(builtIns, this.#customs, this.#emitOptions));
    });
    for (const [path, text] of emitExtras(this.#emitOptions))
      this.#folder.put(path, await this.#format(path, text), true);
    const changes = this.#folder.plan();
    const stale = changes.written.length + changes.removed.length > 0;
    return { out: this.#out, kinds: this.#load.registry.size, ...changes, stale };
  }

  commit(changes: Changes): void {
    this.#folder.commit(changes);
    this.#cache.save();
  }

  /** The keys are remembered by the source's bytes, so an unchanged one is not even split. */
  async #documentsOf(source: Source): Promise<UnopenedDocument[]> {
    const bytes = await source.read();
    const shadowed = source.shadowed?.join() ?? "";
    let documents: Document[] | undefined;
    const split = (): Document[] => (documents ??= splitDocuments(source, bytes));
    const id = digest("source", bytes, shadowed);
    const keys = (this.#cache.get(id) as string[] | undefined) ?? split().map((each) => digest(each.bytes, shadowed));
    this.#cache.set(id, keys);
    return keys.map((key, index) => ({
      key,
      ref: { source, index },
      open: () => split()[index] as Document,
      close: () => documents?.[index]?.forget(),
    }));
  }

  async #addDocument({ key, ref, open }: UnopenedDocument): Promise<void> {
    const offered: [string, string][] = [];
    let loaded: LoadedKind[] | undefined;
    const read = (): LoadedKind[] =>
      (loaded ??= kindsIn(open(), (...kind) => {
        offered.push(kind);
        return this.#load.selects(...kind);
      }));
    const facts = await this.#cached<DocumentFacts>(key, async (put) => {
      for (const { kind } of read()) {
        // After an error nothing will be written, and the rest is read only for its own errors.
        if (kind.custom && this.#load.problems.length === 0) await put(emitKind(kind, this.#emitOptions));
      }
      return { offered, kinds: read().map(factsOf) };
    });

    for (const [apiVersion, kind] of facts.offered) this.#load.selects(apiVersion, kind);
    for (const [index, { custom, warning, ...kind }] of facts.kinds.entries()) {
      if (!(await this.#load.isFirst(kind, ref))) continue;
      if (warning) this.#onWarning?.(formatProblem({ ...open().locate(warning.offset), message: warning.message }));
      if (custom) this.#customs.push(kind);
      else this.#builtIns.push({ key, read: () => (read()[index] as LoadedKind).kind });
    }
  }

  /** Runs a step that makes files, unless an earlier run did and they are still right. `key` stands for its input. */
  async #cached<Facts>(key: string, step: (put: Put) => Promise<Facts>): Promise<Facts> {
    const known = this.#cache.get(key) as { facts: Facts; digests: Digests } | undefined;
    if (known && this.#folder.keep(known.digests)) return known.facts;
    const digests: Digests = {};
    const facts = await step(async (files) => {
      for (const [path, text] of files) digests[path] ??= this.#folder.put(path, await this.#format(path, text));
    });
    const entry = detached({ facts, digests });
    this.#cache.set(key, entry);
    return entry.facts;
  }

  async #format(path: string, text: string): Promise<Buffer> {
    return Buffer.from((await this.#formatter?.format(path, text)) ?? text);
  }
}

function factsOf(loaded: LoadedKind): KindFacts {
  const { custom = false, status = false } = loaded.kind;
  return { ...identityOf(loaded.kind), custom, status, warning: structuralWarning(loaded) };
}

/** Builders can be made of a CRD that no server would take, so this stops nothing. One line a kind is enough. */
function structuralWarning({ kind, document, base }: LoadedKind): KindFacts["warning"] {
  const [first, ...more] = document.ref.source.live ? [] : structuralFaults(kind);
  if (!first) return undefined;
  const rest = more.length > 0 ? `; \`gen-applyconfig lint\` lists ${more.length} more` : "";
  const message = `${first.message} A server would refuse this CRD as not structural${rest}.`;
  return { offset: document.offsetOf([...base, ...first.path]), message };
}
