import type { JsonObject } from "../../../base/json.js";
import type { Identity } from "../../../cluster/identity.js";
import { sideManager } from "../../intent/field-manager.js";
import type { WriteSettings } from "../../intent/options.js";
import type { Turn } from "../../writer/turn.js";
import type { Parts } from "../parts.js";
import { mayHaveCrd } from "./crds.js";
import { labelOf, managersOfLabel, PART_OF, SetRecord, uniteScopes, type Scope } from "./record.js";
import { survey, type Pace, type Survey } from "./survey.js";
import type { PruneOptions } from "./types.js";

/** The names under which kubectl applies, on the server and on the client. */
const KUBECTL = ["kubectl", "kubectl-client-side-apply"];

export type SetParts = Parts<"discovery" | "reader" | "strategy">;

/**
 * A set as one run finds it. The record's scope is widened before any member is written, and narrowed only after the
 * last delete, so whenever a run stops, the next one finds every member.
 */
export class ApplySet {
  readonly record: SetRecord;
  readonly survey: Survey;
  /** Whose fields become ours: earlier names of this manager and, when adopting, kubectl. */
  readonly formerManagers: readonly string[];
  readonly #parts: SetParts;
  readonly #manager: string;
  /** Whose label makes a member. kubectl's does only in a set that is still kubectl's: later it is on someone's copy. */
  readonly #labellers: readonly string[];
  /** As they were before this run. */
  readonly #recordedKinds: readonly string[];

  private constructor(
    parts: SetParts,
    record: SetRecord,
    found: Survey,
    { fieldManager, migrateFrom }: WriteSettings,
    adopt: boolean,
  ) {
    this.#parts = parts;
    this.record = record;
    this.survey = found;
    this.#manager = fieldManager;
    this.#recordedKinds = record.scope.groupKinds;
    this.formerManagers = [...migrateFrom, ...(adopt ? KUBECTL : [])];
    this.#labellers = [
      fieldManager,
      sideManager(fieldManager, "repair"),
      ...(record.isKubectls ? this.formerManagers : migrateFrom),
    ];
  }

  /**
   * Reads the record, in whose turn this runs, and finds the present members. It writes nothing. It also looks where
   * the set is about to grow: a place that may not be listed must never be recorded, or every later run would fail there.
   */
  static async open(
    parts: SetParts,
    turn: Turn,
    prune: PruneOptions,
    applied: readonly Identity[],
    settings: WriteSettings & Pace,
  ): Promise<ApplySet> {
    if (prune.adopt) await parts.strategy.requireOwnership("prune.adopt", settings.signal);
    const record = new SetRecord(turn, prune);
    await record.read();
    const found = await survey(parts, record, uniteScopes(record.scope, record.scopeOf(applied)), applied, settings);
    const set = new ApplySet(parts, record, found, settings, prune.adopt === true);
    if (!set.#mayTakeRecord()) record.refuseOtherManager();
    record.takeOver();
    return set;
  }

  /**
   * Whether this set, under this manager, applied the object. Controllers and people copy labels, so only the label's
   * owner tells. Undefined if nothing does.
   */
  hasApplied(object: JsonObject): boolean | undefined {
    if (labelOf(object, PART_OF) !== this.record.id) return false;
    const managers = managersOfLabel(object, PART_OF);
    if (managers.length > 0) return managers.some((manager) => this.isOurs(manager));
    return this.#parts.strategy.showsApplyBy(object, this.#manager) || undefined;
  }

  isOurs(manager: string): boolean {
    return this.#labellers.includes(manager);
  }

  widen(applied: readonly Identity[]): Promise<void> {
    return this.record.update((recorded) => uniteScopes(recorded, this.record.scopeOf(applied)), { finished: false });
  }

  /** What another run has recorded since our survey stays, as we have not looked there. */
  async narrow(remaining: readonly Identity[], signal: AbortSignal | undefined): Promise<void> {
    const searched = this.survey.scope;
    const unsearched = await this.unsearchedKinds(signal);
    const needed = [
      this.record.scopeOf(remaining),
      { groupKinds: unsearched, namespaces: unsearched.length > 0 ? searched.namespaces : [] },
    ];
    const narrowed = (recorded: Scope): Scope => {
      const unseen = (field: keyof Scope): string[] => recorded[field].filter((it) => !searched[field].includes(it));
      return uniteScopes(...needed, { groupKinds: unseen("groupKinds"), namespaces: unseen("namespaces") });
    };
    await this.record.update(narrowed, { finished: true });
  }

  /** The recorded kinds that no version serves now, but which may have members when one does again. */
  async unsearchedKinds(signal: AbortSignal | undefined): Promise<string[]> {
    const unserved = this.#recordedKinds.filter((groupKind) => !this.survey.resources.has(groupKind));
    const defined = await Promise.all(unserved.map((groupKind) => mayHaveCrd(this.#parts.reader, groupKind, signal)));
    return unserved.filter((_, index) => defined[index]);
  }

  /** A record that another manager made is ours if that is a former name, or if the members have all become ours. */
  #mayTakeRecord(): boolean {
    const { otherManagers, isKubectls } = this.record;
    if (isKubectls || otherManagers.every((manager) => this.formerManagers.includes(manager))) return true;
    const objects = this.survey.found.map(({ object }) => object);
    const isTheirs = (object: JsonObject): boolean =>
      managersOfLabel(object, PART_OF).some((it) => otherManagers.includes(it));
    return objects.some((object) => this.hasApplied(object)) && objects.every((object) => !isTheirs(object));
  }
}
