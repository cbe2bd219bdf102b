import { resolve } from "node:path";
import { emitExtras, emitIndexes, emitKind, type Files } from "./emit/emit.js";
import type { EmitOptions } from "./emit/module-context.js";
import { digest } from "./loader/digest.js";
import { reopen, type Document, type DocumentRef } from "../reader/document.js";
import { kindsIn } from "./loader/document-kinds.js";
import { collect } from "../reader/input-error.js";
import { identityOf, type KindIdentity } from "./loader/kind-registry.js";
import { Load } from "./loader/load.js";
import type { IndexedKind, SourceKind } from "./model/type-model.js";
import type { GenerateOptions, GenerateResult } from "./config/options.js";
import { Cache } from "./output/cache.js";
import { contentOf, digestsOf, type Content, type Digests } from "./output/content.js";
import { findFormatter, type Formatter } from "./output/formatter.js";
import { OutputFolder } from "./output/output-folder.js";
import { Stamps } from "./output/stamps.js";

/** What is cached of a document, so that it need not be parsed again while its files are right. */
interface DocumentRecord {
  /** Selected or not, to tell whether a filter matches nothing. */
  readonly offered: readonly (readonly [apiVersion: string, kind: string])[];
  /** A built-in kind has no files of its own. */
  readonly kinds: readonly (KindIdentity & IndexedKind & { readonly files?: Digests })[];
}

/** Runs the generator once, on options that are already resolved. */
export async function runGeneration(options: GenerateOptions): Promise<GenerateResult> {
  const out = resolve(options.out ?? "generated");
  return new Generation(options, out, await findFormatter(out, options.format)).run();
}

class Generation {
  readonly #options: GenerateOptions;
  readonly #out: string;
  readonly #emitOptions: EmitOptions;
  readonly #formatter: Formatter | undefined;
  readonly #load: Load;
  readonly #folder: OutputFolder;
  readonly #cache: Cache;
  readonly #stamps: Stamps;
  readonly #customs: IndexedKind[] = [];
  /** Built-in kinds share their types, so they are emitted together, at the end. */
  readonly #builtIns = new Map<DocumentRef, { key: string; ids: Set<string>; kinds: SourceKind[] | undefined }>();

  constructor(options: GenerateOptions, out: string, formatter: Formatter | undefined) {
    const { docs = true, emit = "ts", importExtension = "js", include, exclude, kubeconfig, context } = options;
    this.#options = options;
    this.#out = out;
    this.#emitOptions = { docs, emit, importExtension };
    this.#formatter = formatter;
    this.#load = new Load({ ...options, skip: out, cluster: options.cluster ? { kubeconfig, context } : undefined });
    this.#cache = new Cache(out, [this.#emitOptions, include, exclude, formatter?.settings]);
    this.#stamps = new Stamps(this.#cache.get("stamps") as [string, string][] | undefined);
    this.#folder = new OutputFolder(out, this.#stamps);
  }

  async run(): Promise<GenerateResult> {
    for await (const document of this.#load.documents()) await this.#add(document);
    this.#load.finish();
    await this.#addIndexes();
    for (const [path, content] of await this.#format(emitExtras(this.#emitOptions)))
      this.#folder.put(path, content, true);
    const changes = this.#folder.plan();
    this.#options.signal?.throwIfAborted();
    if (!this.#options.check) {
      this.#folder.commit(changes);
      this.#cache.set("stamps", this.#stamps.toSave());
      this.#cache.save();
    }
    const stale = changes.written.length + changes.removed.length > 0;
    return { out: this.#out, kinds: this.#load.registry.size, ...changes, stale };
  }

  async #add(document: Document): Promise<void> {
    const { problems, registry, selects } = this.#load;
    const key = digest(document.text, document.ref.source.shadowed?.join() ?? "");
    let record = this.#cache.get(key) as DocumentRecord | undefined;
    let kinds: SourceKind[] | undefined;
    const contents: Map<string, Content>[] = [];
    if (record?.kinds.every(({ files = {} }) => this.#folder.holds(files))) {
      for (const [apiVersion, kind] of record.offered) selects(apiVersion, kind);
    } else {
      const offered: [string, string][] = [];
      const noting = (apiVersion: string, kind: string): boolean =>
        offered.push([apiVersion, kind]) > 0 && selects(apiVersion, kind);
      kinds = (await collect(problems, () => kindsIn(document, noting)))?.map(({ kind }) => kind);
      if (!kinds) return;
      // After a fault nothing will be written, and the rest is read only for its own faults.
      for (const kind of kinds) {
        const needed = kind.custom && problems.length === 0;
        contents.push(await this.#format(needed ? emitKind(kind, this.#emitOptions) : new Map<string, string>()));
      }
      const summaries = kinds.map((kind, index) => ({
        ...identityOf(kind),
        status: kind.status === true,
        ...(kind.custom && { files: digestsOf(contents[index]) }),
      }));
      this.#cache.set(key, (record = { offered, kinds: summaries }));
    }

    for (const [index, summary] of record.kinds.entries()) {
      if (!(await collect(problems, () => registry.add(summary, document.ref)))) continue;
      const { apiVersion, kind, status, files } = summary;
      if (files) {
        this.#customs.push({ apiVersion, kind, status });
        this.#want(files, contents[index]);
      } else {
        const group = this.#builtIns.get(document.ref) ?? { key, ids: new Set<string>(), kinds };
        this.#builtIns.set(document.ref, group);
        group.ids.add(`${apiVersion} ${kind}`);
      }
    }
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
    for (const [path, text] of files)
      contents.set(path, contentOf((await this.#formatter?.format(path, text)) ?? text));
    return contents;
  }
}
