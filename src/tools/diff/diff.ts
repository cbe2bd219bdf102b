import type { ClusterAccess } from "../../generator/loader/cluster-api.js";
import { detached, type Document } from "../../reader/document.js";
import { collect, InputError, type Problem } from "../../reader/input-error.js";
import { ALL_EXCLUDED, KindFilter } from "../../generator/loader/kind-filter.js";
import type { LoadOptions } from "../../generator/loader/load.js";
import { groupBy } from "../../generator/model/group-by.js";
import type { Change } from "./change.js";
import { familyOf, Matcher } from "./matcher.js";
import { CLUSTER, Side, type Selects } from "./side.js";

export type DiffOptions = Pick<LoadOptions, "include" | "exclude" | "onWarning" | "onProgress"> & ClusterAccess;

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

  await throwFaults([before, after], filter, options);
  return { kinds: matcher.kinds, changes: matcher.finish() };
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
function guessCrd({ text, ref }: Document): string {
  const head = text.slice(0, 8192);
  const [group, plural] = [/\bgroup"?: *"?([\w-]+\.[\w.-]+)/, /\bplural"?: *"?([\w-]+)/].map(
    (name) => name.exec(head)?.[1],
  );
  return detached(plural ? `${plural}.${group}` : (ref.source.name.split(/[/\\]/).at(-1) ?? ""));
}

/** A change is told at the line that was added or removed, so mostly in the longer text. One parse then finds lines too. */
function expectChanges(old: Document, current: Document): void {
  if (old.text === current.text) return;
  const longer = old.text.length > current.text.length ? old : current;
  if (!longer.ref.source.live) longer.keepPositions();
}

function isSameText(old: Document, current: Document): boolean {
  return !old.ref.source.shadowed?.length && !current.ref.source.shadowed?.length && old.text === current.text;
}

async function throwFaults(sides: readonly Side[], filter: KindFilter, { onWarning }: DiffOptions): Promise<void> {
  const problems: Problem[] = [];
  for (const { live, load } of sides) {
    // A cluster that has none of the kinds is no mistake: they are all new.
    if (live) problems.push(...load.problems);
    else await collect(problems, () => load.finish());
  }
  if (problems.length === 0) problems.push(...filter.unused("include"));
  // Both sides may be one source, with the same faults.
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  if (distinct.size > 0) throw new InputError([...distinct.values()]);
  if (sides.every(({ load }) => load.registry.size === 0)) throw new InputError(ALL_EXCLUDED);
  for (const { message } of filter.unused("exclude")) onWarning?.(message);
}
