import { isObject, jsonEqual, member, type Json, type JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import { hasStatus } from "../../cluster/refusals.js";
import { cut, leavesOf, pathsOf, under, union, type FieldSet } from "../../fieldpath/field-set.js";
import { fieldStep, type Path } from "../../fieldpath/path.js";
import { valueAt } from "../../fieldpath/value-at.js";
import { ApiError } from "../../http/api-error.js";
import type { Entry } from "../../merge/managed-fields.js";
import { sideManager } from "../intent/field-manager.js";
import { versionFaultOf, type VersionFault } from "../quirks/entry-versions.js";
import type { Turn } from "../writer/turn.js";
import { identityOnly } from "./rewrite-entries.js";

const MAX_READS = 5;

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
    // No conversion moves metadata.
    const paths = [...pathsOf(leavesOf(cut(entry.fields, [fieldStep("metadata")])))];
    if (entry.apiVersion === apiVersion || paths.length === 0) return [];
    const [from, to] = await this.#objectAtBoth(entry.apiVersion, apiVersion);
    const isLost = (path: Path): boolean =>
      from ? !jsonEqual(valueAt(from, path), valueAt(to, path)) : valueAt(to, path) === undefined;
    return paths.filter(isLost);
  }

  /** The entry's fields under their names there. Undefined unless each lost value shows at just one new place. */
  async renamedAt(apiVersion: string, entry: Entry): Promise<FieldSet | undefined> {
    const [from, to] = await this.#objectAtBoth(entry.apiVersion, apiVersion);
    if (!from || !to) return undefined;
    let { fields } = entry;
    for (const path of await this.pathsLostAt(apiVersion, entry)) {
      const value = valueAt(from, path);
      const [renamed, ...rivals] = placesOnlyIn(to, from, value, []);
      if (!renamed || rivals.length > 0 || placesOnlyIn(from, to, value, []).length !== 1) return undefined;
      fields = union(cut(fields, path), under(renamed));
    }
    return fields;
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

  /** A write between the two reads would look like a conversion. */
  async #objectAtBoth(one: string, other: string): Promise<[JsonObject | undefined, JsonObject | undefined]> {
    for (let reads = 1; ; reads++) {
      const both = await Promise.all([this.#objectAt(one), this.#objectAt(other)]);
      const [first, second] = both.map((object) => metaText(object, "resourceVersion"));
      if (!first || !second || first === second || reads === MAX_READS) return both;
      this.#objects.clear();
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

/** The fields that hold `value` in `here`, and something else in `there`. */
function placesOnlyIn(here: Json, there: Json | undefined, value: Json | undefined, path: Path): Path[] {
  if (jsonEqual(here, there)) return [];
  if (jsonEqual(here, value)) return [path];
  return Object.entries(isObject(here) ? here : {}).flatMap(([key, child]) =>
    placesOnlyIn(child, member(there, key), value, [...path, fieldStep(key)]),
  );
}
