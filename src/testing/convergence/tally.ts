// An end state does not show that a claim was deleted and made again, or that a password was replaced. Counts do.
import type { Path } from "../../fieldpath/path.js";
import type { Change } from "./run/world.js";
import type { Labels } from "./state/labels.js";
import { leafAt } from "./state/tree.js";

/** By an object's label, the paths of its generated values. */
export type Generated = ReadonlyMap<string, ReadonlyMap<string, Path>>;

/** How often an object was deleted or, if the path goes beyond its label, one of its generated values was replaced. */
export type Tally = ReadonlyMap<string, { readonly path: Path; readonly count: number }>;

/** Each count is the highest in any of the runs. */
export function tally(runs: readonly (readonly Change[])[], labels: Labels, generated: Generated): Tally {
  const highest = new Map<string, { path: Path; count: number }>();
  for (const changes of runs) {
    const counts = new Map<string, number>();
    const add = (path: Path): void => {
      const id = path.join("\n");
      const count = (counts.get(id) ?? 0) + 1;
      counts.set(id, count);
      if (count > (highest.get(id)?.count ?? 0)) highest.set(id, { path, count });
    };
    const lastValues = new Map<string, string>();
    for (const { key, after, isStillborn } of changes) {
      if (isStillborn) continue;
      const label = labels(key);
      if (after === undefined) add([label]);
      for (const [id, path] of generated.get(label) ?? []) {
        const [last, value] = [lastValues.get(`${key}\n${id}`), leafAt(after, path)];
        if (value === undefined || value === last) continue;
        if (last !== undefined) add([label, ...path]);
        lastValues.set(`${key}\n${id}`, value);
      }
    }
  }
  return highest;
}
