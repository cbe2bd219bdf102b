import { lstatSync } from "node:fs";

/** A file that changed this recently could change again under the same timestamp. Some systems keep whole seconds. */
const settlingTime = (changedAt: number): number => (changedAt % 1000 === 0 ? 2000 : 50);

/** Recognises a file that has not been touched since its content was known, which spares reading it. */
export class Stamps {
  readonly #old: ReadonlyMap<string, string>;
  readonly #seen = new Map<string, { stamp: string; changedAt: number }>();

  constructor(saved: readonly (readonly [string, string])[] = []) {
    this.#old = new Map(saved);
  }

  /** Whether the file has this digest. `verify` finds that out the slow way. */
  confirm(file: string, digest: string, verify: () => boolean): boolean {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats) return false;
    // No editor or tool can set the time of the last change back.
    const stamp = `${digest} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (this.#old.get(file) !== stamp && !verify()) return false;
    this.#seen.set(file, { stamp, changedAt: stats.ctimeMs });
    return true;
  }

  toSave(): [string, string][] {
    const settled = [...this.#seen].filter(([, { changedAt }]) => Date.now() - changedAt > settlingTime(changedAt));
    return settled.map(([file, { stamp }]) => [file, stamp]);
  }
}
