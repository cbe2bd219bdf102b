import { jsonEqual, type JsonObject } from "../../base/json.js";
import { hasStatus } from "../../cluster/refusals.js";
import { leavesOf, pathsOf } from "../../fieldpath/field-set.js";
import type { Path } from "../../fieldpath/path.js";
import { valueAt } from "../../fieldpath/value-at.js";
import { ApiError } from "../../http/api-error.js";
import type { Entry } from "../../merge/managed-fields.js";
import { sideManager } from "../intent/field-manager.js";
import { versionFaultOf, type VersionFault } from "../quirks/entry-versions.js";
import type { Turn } from "../writer/turn.js";
import { identityOnly } from "./rewrite-entries.js";

/**
 * Tells whether an entry's paths mean the same at another API version. A conversion webhook may move any field, and
 * only the server can run it, so this compares the object as it is served at both.
 */
export class EntryVersions {
  readonly #turn: Turn;
  readonly #objects = new Map<string, Promise<JsonObject | undefined>>();
  #fault: Promise<VersionFault | undefined> | undefined;

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  async isServed(apiVersion: string): Promise<boolean> {
    return (await this.#objectAt(apiVersion)) !== undefined;
  }

  /** The entry's paths that lead to something else there. Where its own version is not served: those that lead nowhere. */
  async pathsLostAt(apiVersion: string, entry: Entry): Promise<Path[]> {
    if (entry.apiVersion === apiVersion) return [];
    const [from, to] = await Promise.all([this.#objectAt(entry.apiVersion), this.#objectAt(apiVersion)]);
    const isLost = (path: Path): boolean =>
      from ? !jsonEqual(valueAt(from, path), valueAt(to, path)) : valueAt(to, path) === undefined;
    return [...pathsOf(leavesOf(entry.fields))].filter(isLost);
  }

  /** Whether the entry's version makes every apply fail, so that keeping it is no choice. */
  async blocksApplies({ apiVersion }: Entry): Promise<boolean> {
    const fault = await (this.#fault ??= this.#tryApply());
    // A field can be undeclared only where no webhook converts, and then a path is the same at every version.
    return fault === "field undeclared" || (fault === "version dropped" && !(await this.isServed(apiVersion)));
  }

  async #tryApply(): Promise<VersionFault | undefined> {
    const turn = this.#turn;
    try {
      await turn.apply(identityOnly(turn), false, { fieldManager: sideManager(turn.manager, "repair"), dryRun: true });
      return undefined;
    } catch (error) {
      if (!(error instanceof ApiError) || error.retryable) throw error;
      return versionFaultOf(error);
    }
  }

  #objectAt(apiVersion: string): Promise<JsonObject | undefined> {
    let object = this.#objects.get(apiVersion);
    if (!object) {
      object = this.#turn.read({ apiVersion }).catch((error: unknown) => {
        if (hasStatus(error, 404)) return undefined;
        throw error;
      });
      this.#objects.set(apiVersion, object);
    }
    return object;
  }
}
