import type { LoadedKind } from "../../generator/loader/document-kinds.js";
import { identityOf } from "../../generator/loader/kind-registry.js";
import { compareText } from "../../generator/model/names.js";
import { documentPath } from "../../openapi/place.js";
import type { SourceKind } from "../../openapi/source-schema.js";
import { detached, documentsOf, type Document, type DocumentRef } from "../../reader/document.js";
import { collect, InputError, type Problem } from "../../reader/input-error.js";
import { MAX_YAML_BYTES } from "../../reader/limits.js";
import { KindFilter } from "../../generator/loader/kind-filter.js";
import type { LoadOptions } from "../../generator/loader/load.js";
import { groupBy } from "../../base/group-by.js";
import { kindId, splitApiVersion } from "../../schema/kind.js";
import { isStored, lossesOf, lossesOfStored, lossesOfUnserved, type Loss } from "../version-losses.js";
import { IS_BREAKING, type Change, type Verdict } from "./change.js";
import { compareKinds, lossySide } from "./compare-kinds.js";
import { CLUSTER, Side, type Selects } from "./side.js";

export type DiffOptions = Pick<
  LoadOptions,
  "include" | "exclude" | "onWarning" | "onProgress" | "kubeconfig" | "context"
>;

export interface DiffResult {
  /** How many kinds both sides have, counting each version. */
  readonly kinds: number;
  readonly changes: readonly Change[];
}

/** Compares two sources, either of which may be `cluster`. Throws an `InputError` with the faults of both. */
export async function diff(oldSource: string, newSource: string, options: DiffOptions): Promise<DiffResult> {
  if (oldSource === "-" && newSource === "-") throw new InputError("Standard input can be only one of OLD and NEW.");
  const filter = new KindFilter(options.include, options.exclude);
  const [before, after] = await openSides(oldSource, newSource, options, (...kind) => filter.selects(...kind));
  const matcher = new Matcher(before, after, options.onWarning);
  const olds = groupBy(await before.take(), guessCrd);
  for await (const document of after.stream()) {
    const guess = guessCrd(document);
    const counterparts = olds.get(guess) ?? [];
    if (counterparts[0]) expectChanges(counterparts[0], document);
    await matcher.add(after, document);
    for (const old of counterparts) {
      const known = isSameText(old, document) ? await after.kindsIn(document) : [];
      if (known.length > 0) before.adopt(old, known);
      await matcher.add(before, old);
    }
    olds.delete(guess);
  }
  for (const old of [...olds.values()].flat()) await matcher.add(before, old);

  const problems: Problem[] = [];
  for (const { live, load } of [before, after]) {
    // A cluster that has none of the kinds is no mistake: they are all new.
    if (live) problems.push(...load.problems);
    else await collect(problems, () => load.finish());
  }
  if (problems.length > 0) throw new InputError(problems);
  filter.finish(before.load.registry.size + after.load.registry.size > 0, options.onWarning);
  return { kinds: matcher.kinds, changes: await matcher.finish() };
}

/** A cluster serves much that a file says nothing of, so unless `include` chooses, only the file's kinds count. */
async function openSides(
  oldSource: string,
  newSource: string,
  options: DiffOptions,
  selects: Selects,
): Promise<[Side, Side]> {
  if ((oldSource === CLUSTER) === (newSource === CLUSTER) || options.include?.length) {
    return [new Side(oldSource, { ...options, onProgress: undefined }, selects), new Side(newSource, options, selects)];
  }
  const files = new Side(oldSource === CLUSTER ? newSource : oldSource, options, selects);
  const families = new Set<string>();
  for (const document of await files.readAhead()) {
    for (const { kind } of await files.kindsIn(document)) families.add(familyOf(kind));
  }
  files.load.finish();
  const include = [...new Set([...families].map((family) => family.split(" ")[0] || "core"))];
  const isShared: Selects = (apiVersion, kind) =>
    families.has(familyOf({ apiVersion, kind })) && selects(apiVersion, kind);
  const cluster = new Side(CLUSTER, { ...options, include }, isShared);
  return oldSource === CLUSTER ? [cluster, files] : [files, cluster];
}

/** Which CRD a document seems to hold. This only sets the order of reading, so a wrong guess costs time and no more. */
function guessCrd({ bytes, ref }: Document): string {
  const head = bytes.toString("utf8", 0, 8192);
  const [group, plural] = [/\bgroup"?: *"?([\w-]+\.[\w.-]+)/, /\bplural"?: *"?([\w-]+)/].map(
    (name) => name.exec(head)?.[1],
  );
  return detached(plural ? `${plural}.${group}` : (ref.source.name.split(/[/\\]/).at(-1) ?? ""));
}

/** A change is told at the line that was added or removed, so mostly in the longer text. One parse then finds lines too. */
function expectChanges(old: Document, current: Document): void {
  if (old.bytes.equals(current.bytes)) return;
  const longer = old.bytes.length > current.bytes.length ? old : current;
  if (!longer.ref.source.live && longer.bytes.length <= MAX_YAML_BYTES) longer.keepPositions();
}

function isSameText(old: Document, current: Document): boolean {
  return !old.ref.source.shadowed?.length && !current.ref.source.shadowed?.length && old.bytes.equals(current.bytes);
}

type Named = Pick<SourceKind, "apiVersion" | "kind">;

const CLASSES = Object.keys(IS_BREAKING);
const LOSSY =
  "One side is OpenAPI v2, which lacks defaults, the enums of built-ins, and what is nullable or free-form in a CRD. Those are not compared.";

/** All the versions of a kind. */
function familyOf({ apiVersion, kind }: Named): string {
  return detached(`${splitApiVersion(apiVersion).group} ${kind}`);
}

/** Compares each kind as soon as both sides have shown it, in whatever order their documents come. */
class Matcher {
  kinds = 0;
  readonly #before: Side;
  readonly #after: Side;
  readonly #changes: Change[] = [];
  /** Where each side defines all the versions of a kind. */
  readonly #families = new Map<Side, Map<string, DocumentRef>>();
  /** What each side loses between its own versions. Only what the old side did not lose is a change. */
  readonly #oldLosses = new Set<string>();
  readonly #newLosses = new Map<string, Change>();
  #warn: ((message: string) => void) | undefined;

  constructor(before: Side, after: Side, onWarning: ((message: string) => void) | undefined) {
    [this.#before, this.#after, this.#warn] = [before, after, onWarning];
    this.#families.set(before, new Map()).set(after, new Map());
  }

  async add(side: Side, document: Document): Promise<void> {
    const other = this.#otherThan(side);
    for (const loaded of await side.kindsIn(document)) {
      if (!(await side.load.isFirst(detached(identityOf(loaded.kind)), document.ref))) continue;
      this.#families.get(side)?.set(familyOf(loaded.kind), document.ref);
      const id = detached(kindId(loaded.kind));
      for (const loss of lossesOf(loaded.kind)) {
        const key = detached(`${id} ${loss.path} ${loss.message}`);
        if (side === this.#before) this.#oldLosses.add(key);
        else this.#newLosses.set(key, lossChange(loaded, loss));
      }
      const holder = other.waiting.get(id);
      const partner = holder && (await other.kindsIn(holder)).find(({ kind }) => kindId(kind) === id);
      if (!partner) side.waiting.set(id, document);
      else {
        other.waiting.delete(id);
        if (side === this.#before) this.#compare(loaded, partner);
        else this.#compare(partner, loaded);
      }
    }
  }

  /** Every change, the kinds that only one side has included, by kind and then by weight. */
  async finish(): Promise<Change[]> {
    for (const [key, change] of this.#newLosses) if (!this.#oldLosses.has(key)) this.#changes.push(change);
    for (const side of [this.#before, this.#after]) {
      for (const [id, document] of side.waiting) {
        const [apiVersion = "", kind = ""] = id.split(" ");
        const others = this.#families.get(this.#otherThan(side))?.get(familyOf({ apiVersion, kind }));
        if (others && side === this.#before) await this.#compareStored(id, document, others);
        const what = others ? "version" : "kind";
        const verdict: Verdict =
          side === this.#before
            ? [`${what}-removed`, `the ${what} is no longer served.`]
            : [`${what}-added`, `the ${what} is new.`];
        this.#changes.push({ ...changeOf({ apiVersion, kind }, verdict, ""), file: document.ref.source.name });
      }
    }
    return this.#changes.sort(
      (a, b) =>
        compareText(splitApiVersion(a.apiVersion).group, splitApiVersion(b.apiVersion).group) ||
        compareText(a.kind, b.kind) ||
        compareText(a.apiVersion, b.apiVersion) ||
        CLASSES.indexOf(a.class) - CLASSES.indexOf(b.class) ||
        compareText(a.path, b.path),
    );
  }

  #compare(before: LoadedKind, after: LoadedKind): void {
    this.kinds++;
    if (before.kind === after.kind) return;
    if (lossySide(before.kind, after.kind)) {
      this.#warn?.(LOSSY);
      this.#warn = undefined;
    }
    const changes = compareKinds(before.kind, after.kind).map(({ verdict, path, place, removed }) => {
      const { document, base } = removed ? before : after;
      const position = place ? document.locate([...base, ...documentPath(place)]) : { file: document.ref.source.name };
      return { ...changeOf(after.kind, verdict, path), ...position };
    });
    for (const change of detached(changes)) this.#changes.push(change);
    for (const loss of lossesOfUnserved(before.kind, after.kind)) this.#changes.push(lossChange(after, loss));
  }

  /** A version that is no longer served has no partner, but objects may still be stored in it. */
  async #compareStored(id: string, document: Document, successor: DocumentRef): Promise<void> {
    const old = (await this.#before.kindsIn(document)).find(({ kind }) => kindId(kind) === id);
    if (!old || !isStored(old.kind)) return;
    const current = (await documentsOf(successor.source))[successor.index];
    const kinds = current ? await this.#after.kindsIn(current) : [];
    const partner = kinds.find(({ kind }) => familyOf(kind) === familyOf(old.kind));
    for (const loss of partner ? lossesOfStored(old.kind, partner.kind) : []) this.#changes.push(lossChange(old, loss));
  }

  #otherThan(side: Side): Side {
    return side === this.#before ? this.#after : this.#before;
  }
}

function changeOf({ apiVersion, kind }: Named, [name, message]: Verdict, path: string): Change {
  return { class: name, breaking: IS_BREAKING[name], apiVersion, kind, path, message };
}

function lossChange({ kind, document, base }: LoadedKind, { path, place, message }: Loss): Change {
  const change = changeOf(kind, ["data-lost", `${message}, and there is no conversion webhook.`], path);
  return detached({ ...change, ...document.locate([...base, ...documentPath(place)]) });
}
