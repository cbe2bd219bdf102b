import { structuralFaults } from "../openapi/structural.js";
import { digest } from "../reader/digest.js";
import { detached, reopen, type Document, type DocumentRef } from "../reader/document.js";
import { collect, formatProblem } from "../reader/input-error.js";
import type { GenerateResult, RunOptions } from "./config/options.js";
import type { Target } from "./config/targets.js";
import { emitExtras, emitIndexes, emitKind, type Files } from "./emit/emit.js";
import type { EmitOptions } from "./emit/module-context.js";
import { kindsIn, type LoadedKind } from "./loader/document-kinds.js";
import { identityOf, type KindIdentity } from "./loader/kind-registry.js";
import { Load, type OpenedSource } from "./loader/load.js";
import type { IndexedKind, SourceKind } from "./model/type-model.js";
import { Cache } from "./output/cache.js";
import type { Formatter } from "./output/formatter.js";
import { OutputFolder, type Changes, type Content, type Digests } from "./output/output-folder.js";
import { Stamps } from "./output/stamps.js";

/** What is cached of a document, so that it need not be parsed again while its files are right. */
interface DocumentRecord {
  /** Selected or not, to tell whether a filter matches nothing. */
  readonly offered: readonly (readonly [apiVersion: string, kind: string])[];
  readonly kinds: readonly KindRecord[];
}

interface KindRecord extends KindIdentity, IndexedKind {
  /** A built-in kind has no files of its own. */
  readonly files?: Digests;
  /** At an offset in the document, which may move within its source. */
  readonly warning?: { readonly offset: number; readonly message: string } | undefined;
}

/** A document's record, and what only a fresh reading has beside it, in the order of its kinds. */
interface Reading {
  /** Of the record in the cache. */
  readonly key: string;
  readonly record: DocumentRecord;
  readonly kinds?: SourceKind[];
  readonly contents?: readonly ReadonlyMap<string, Content>[];
}

/** The work on one target. Nothing is written before `commit`. */
export class Generation {
  readonly #out: string;
  readonly #onWarning: RunOptions["onWarning"];
  readonly #emitOptions: EmitOptions;
  readonly #formatter: Formatter | undefined;
  readonly #load: Load;
  readonly #folder: OutputFolder;
  readonly #cache: Cache;
  readonly #stamps: Stamps;
  readonly #customs: IndexedKind[] = [];
  /** Built-in kinds share their types, so they are emitted together, at the end. */
  readonly #builtIns = new Map<DocumentRef, { key: string; ids: Set<string>; kinds: SourceKind[] | undefined }>();

  constructor(target: Target, { signal, onWarning, onProgress }: RunOptions, formatter: Formatter | undefined) {
    const { out, sources, include, exclude, kubeconfig, context } = target;
    const {
      docs = true,
      emit = "ts",
      importExtension = "js",
      int64 = "number-or-bigint",
      defaults = "optional",
    } = target;
    const cluster = target.cluster ? { kubeconfig, context } : undefined;
    this.#out = out;
    this.#onWarning = onWarning;
    this.#emitOptions = { docs, emit, importExtension, int64, defaults };
    this.#formatter = formatter;
    this.#load = new Load({ sources, cluster, include, exclude, skip: out, signal, onWarning, onProgress });
    this.#cache = new Cache(out, [this.#emitOptions, include, exclude, formatter?.settings]);
    this.#stamps = new Stamps(this.#cache.get("stamps") as [string, string][] | undefined);
    this.#folder = new OutputFolder(out, this.#stamps);
  }

  /** Reads every source, and works out what the folder should hold. */
  async plan(): Promise<GenerateResult> {
    for await (const opened of this.#load.sources()) await this.#addSource(opened);
    this.#load.finish();
    await this.#addIndexes();
    const extras = await this.#format(emitExtras(this.#emitOptions));
    for (const [path, content] of extras) this.#folder.put(path, content, true);
    const changes = this.#folder.plan();
    const stale = changes.written.length + changes.removed.length > 0;
    return { out: this.#out, kinds: this.#load.registry.size, ...changes, stale };
  }

  commit(changes: Changes): void {
    this.#folder.commit(changes);
    this.#cache.set("stamps", this.#stamps.toSave());
    this.#cache.save();
  }

  async #addSource(opened: OpenedSource): Promise<void> {
    const { source, bytes } = opened;
    const { problems } = this.#load;
    const shadowed = source.shadowed?.join() ?? "";
    // An unchanged source is not even decoded.
    const sourceKey = digest("source", bytes, shadowed);
    const recalled = (this.#cache.get(sourceKey) as string[] | undefined)?.map((key) => this.#recall(key));
    if (recalled?.every(needsNoText)) {
      for (const [index, reading] of recalled.entries()) await this.#addKinds({ source, index }, reading);
      return;
    }
    const keys: string[] = [];
    for await (const document of opened.documents()) {
      const key = digest(document.text, shadowed);
      keys.push(key);
      const reading = this.#recall(key) ?? (await collect(problems, () => this.#read(document, key)));
      if (reading) await this.#addKinds(document.ref, reading, document);
    }
    this.#cache.set(sourceKey, keys);
  }

  async #addKinds(ref: DocumentRef, { key, record, kinds, contents }: Reading, document?: Document): Promise<void> {
    const { problems, registry } = this.#load;
    for (const [index, kindRecord] of record.kinds.entries()) {
      if (!(await collect(problems, () => registry.add(kindRecord, ref)))) continue;
      const { apiVersion, kind, status, files, warning } = kindRecord;
      if (warning && document) {
        this.#onWarning?.(formatProblem({ ...document.locate(warning.offset), message: warning.message }));
      }
      if (files) {
        this.#customs.push({ apiVersion, kind, status });
        this.#want(files, contents?.[index]);
      } else {
        const group = this.#builtIns.get(ref) ?? { key, ids: new Set<string>(), kinds };
        this.#builtIns.set(ref, group);
        group.ids.add(`${apiVersion} ${kind}`);
      }
    }
  }

  /** What an earlier run made of a document, if its files are still right. */
  #recall(key: string): Reading | undefined {
    const record = this.#cache.get(key) as DocumentRecord | undefined;
    if (!record?.kinds.every(({ files = {} }) => this.#folder.holds(files))) return undefined;
    for (const [apiVersion, kind] of record.offered) this.#load.selects(apiVersion, kind);
    return { key, record };
  }

  async #read(document: Document, key: string): Promise<Reading> {
    const offered: [string, string][] = [];
    const loaded = kindsIn(document, (apiVersion, kind) => {
      offered.push([apiVersion, kind]);
      return this.#load.selects(apiVersion, kind);
    });
    const records: KindRecord[] = [];
    const contents: ReadonlyMap<string, Content>[] = [];
    for (const each of loaded) {
      const { kind } = each;
      // After a fault nothing will be written, and the rest is read only for its own faults.
      const needed = kind.custom && this.#load.problems.length === 0;
      const content = needed ? await this.#format(emitKind(kind, this.#emitOptions)) : new Map<string, Content>();
      contents.push(content);
      const custom = kind.custom && { files: digestsOf(content), warning: structuralWarning(each) };
      records.push({ ...identityOf(kind), status: kind.status === true, ...custom });
    }
    const record = detached({ offered, kinds: records });
    this.#cache.set(key, record);
    return { key, record, kinds: loaded.map(({ kind }) => kind), contents };
  }

  async #addIndexes(): Promise<void> {
    const key = digest(
      "indexes",
      JSON.stringify(this.#customs),
      ...Array.from(this.#builtIns.values(), (group) => group.key),
    );
    const cached = this.#cache.get(key) as Digests | undefined;
    if (cached && this.#folder.holds(cached)) return this.#want(cached, undefined);
    const builtIns: SourceKind[] = [];
    for (const [ref, { ids, kinds }] of this.#builtIns) {
      const read = kinds ?? kindsIn(await reopen(ref), this.#load.selects).map(({ kind }) => kind);
      builtIns.push(...read.filter(({ apiVersion, kind }) => ids.delete(`${apiVersion} ${kind}`)));
    }
    const contents = await this.#format(emitIndexes(builtIns, this.#customs, this.#emitOptions));
    this.#cache.set(key, digestsOf(contents));
    for (const [path, content] of contents) this.#folder.put(path, content);
  }

  #want(files: Digests, contents: ReadonlyMap<string, Content> | undefined): void {
    if (contents) for (const [path, content] of contents) this.#folder.put(path, content);
    else for (const path of Object.keys(files)) this.#folder.keep(path);
  }

  async #format(files: Files): Promise<Map<string, Content>> {
    const contents = new Map<string, Content>();
    for (const [path, text] of files) {
      const bytes = Buffer.from((await this.#formatter?.format(path, text)) ?? text);
      contents.set(path, { bytes, digest: digest(bytes) });
    }
    return contents;
  }
}

/** A warning has to find its line. */
function needsNoText(reading: Reading | undefined): reading is Reading {
  return reading?.record.kinds.every(({ warning }) => !warning) === true;
}

function digestsOf(contents: ReadonlyMap<string, Content>): Digests {
  return Object.fromEntries(Array.from(contents, ([path, content]) => [path, content.digest]));
}

/** Builders can be made of a CRD that no server would take, so this stops nothing. One line a kind is enough. */
function structuralWarning({ kind, document, base }: LoadedKind): KindRecord["warning"] {
  const [first, ...more] = document.ref.source.live ? [] : structuralFaults(kind);
  if (!first) return undefined;
  const rest = more.length > 0 ? `; \`gen-applyconfig lint\` lists ${more.length} more` : "";
  const message = `${first.message} A server would refuse this CRD as not structural${rest}.`;
  return { offset: document.offsetOf([...base, ...first.path]), message };
}
