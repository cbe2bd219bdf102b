import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { jsonEqual, type JsonObject } from "../../../base/json.js";
import { metaText } from "../../../cluster/identity.js";
import type { Written } from "../../../cluster/objects.js";
import { changedSince, hasStatus, isAbsent } from "../../../cluster/refusals.js";
import { UnsupportedServerError, type ServerSupport } from "../../../cluster/server-support.js";
import { difference, intersection, leavesOf, pathsOf, unionOf } from "../../../fieldpath/field-set.js";
import { formatPath } from "../../../fieldpath/path.js";
import { valueAt } from "../../../fieldpath/value-at.js";
import { compare } from "../../../merge/compare.js";
import { fillDefaults } from "../../../merge/defaults.js";
import { fieldsOf } from "../../../merge/fields-of.js";
import { readEntries, type Entry } from "../../../merge/managed-fields.js";
import { mergeThreeWay } from "../../../merge/three-way.js";
import type { Kind } from "../../../schema/kind.js";
import { failedPrecondition, type Intent } from "../../intent/intent.js";
import type { Tables } from "../../intent/tables.js";
import { ApplyConflictError, type Conflict } from "../../ownership/conflicts.js";
import { withBlanks } from "../../quirks/blank-values.js";
import { withoutStrayRollingUpdate } from "../../quirks/rolling-update.js";
import { withAccountTwin } from "../../quirks/service-account-twin.js";
import type { SkipReason } from "../../skip/skipper.js";
import { guarded } from "../../writer/guard.js";
import type { Turn } from "../../writer/turn.js";
import { scaleByPatch } from "../scale.js";
import type { ApplyRequest, Strategy } from "../strategy.js";
import { LastApplied } from "./last-applied.js";

export function needsOwnership(feature: string): InvalidConfigError {
  return new InvalidConfigError(feature, 'this needs field ownership, which strategy: "three-way" does not use.');
}

/** Applies without the server's help: reads, merges on the client, and writes the difference if nothing has changed since. */
export class ThreeWay implements Strategy {
  readonly #tables: Tables;
  readonly #support: ServerSupport;
  readonly #annotation: string;

  constructor(tables: Tables, support: ServerSupport, annotation: string) {
    this.#tables = tables;
    this.#support = support;
    this.#annotation = annotation;
  }

  require(feature: string | undefined): Promise<void> {
    return feature === undefined ? Promise.resolve() : Promise.reject(needsOwnership(feature));
  }

  async reasonToSkip(turn: Turn, { intent, force }: ApplyRequest, live: JsonObject): Promise<SkipReason | undefined> {
    if (intent.subresource || intent.extractedEmpty || !force) return undefined;
    const kind = await this.#tables.forProof(intent, turn.signal);
    if (!kind || failedPrecondition(intent.preconditions, live)) return undefined;
    try {
      return jsonEqual(live, this.#merged(kind, intent, turn.manager, live)) ? "schema" : undefined;
    } catch {
      // A copy that cannot be understood proves nothing. The stored object decides.
      return undefined;
    }
  }

  async apply(turn: Turn, request: ApplyRequest): Promise<Written> {
    const { intent } = request;
    await this.require(request.force || request.shared ? undefined : "force");
    // Nothing can be extracted for a manager that never applied, so this config would remove all of the last intent.
    if (intent.extractedEmpty) throw needsOwnership("extract");
    if (intent.subresource === "scale") return scaleByPatch(turn, request);
    if (intent.subresource === "status") {
      const { text } = await this.#support.version(turn.signal);
      const reason = "a status write cannot keep the annotation that tells what to remove";
      throw new UnsupportedServerError(text, `cannot take a status apply by the three-way strategy: ${reason}.`);
    }
    const deletedMeanwhile = (error: unknown): boolean => isAbsent(error) && error.details.kind === turn.ref.plural;
    const guard = { preconditions: intent.preconditions, isRace: deletedMeanwhile };
    return guarded(turn, guard, (stored) => this.#write(turn, request, stored));
  }

  entriesOf(): Entry[] {
    return [];
  }

  /** Annotations are copied as labels are, so the recorded intent must be for this very object. */
  showsApplyBy(object: JsonObject, manager: string): boolean {
    const last = new LastApplied(object, this.#annotation, manager).ours();
    const same = (field: string): boolean =>
      (metaText(last, field) ?? metaText(object, field)) === metaText(object, field);
    return last !== undefined && last.kind === object.kind && same("name") && same("namespace");
  }

  async #write(turn: Turn, { intent, force }: ApplyRequest, stored: JsonObject | undefined): Promise<Written> {
    if (!stored) {
      const body = wholeBody(intent);
      const recorded = new LastApplied(undefined, this.#annotation, turn.manager).record(body, body);
      return turn.create(recorded).catch(async (error: unknown) => {
        // A server validates before it looks for the name, and a config for an existing object need not be complete.
        if (hasStatus(error, 422) && (await turn.read())) throw changedSince(turn.ref, "resourceVersion");
        throw error;
      });
    }
    const kind = await this.#tables.require(intent, turn.signal);
    const desired = this.#merged(kind, intent, turn.manager, stored);
    if (!force) this.#refuseOverwriting(turn, kind, intent, stored, desired);
    return { object: jsonEqual(stored, desired) ? stored : await turn.replace(stored, desired), created: false };
  }

  /** With no owners to go by, any value that this manager's last intent did not set is another's. */
  #refuseOverwriting(turn: Turn, { schema }: Kind, { body }: Intent, stored: JsonObject, desired: JsonObject): void {
    const last = new LastApplied(stored, this.#annotation, turn.manager).ours() ?? {};
    const written = intersection(
      compare(schema, stored, desired).written,
      difference(fieldsOf(schema, body), fieldsOf(schema, last)),
    );
    const conflicts = [...pathsOf(leavesOf(written))]
      .filter((path) => valueAt(stored, path) !== undefined)
      .map((path): Conflict => ({ manager: "unknown", operation: "Update", path: formatPath(path) }));
    if (conflicts.length > 0) throw new ApplyConflictError(turn.ref, conflicts);
  }

  #merged(kind: Kind, intent: Intent, manager: string, live: JsonObject): JsonObject {
    const body = wholeBody(intent);
    const annotations = new LastApplied(live, this.#annotation, manager);
    const last = annotations.ours();
    const others = readEntries(live).filter((entry) => entry.manager !== manager);
    const object = mergeThreeWay(kind.schema, {
      live,
      intent: body,
      // Without its twin, a dropped service account would come back.
      last: last && withAccountTwin(last),
      others: annotations.others(),
      foreign: unionOf(others.map((entry) => entry.fields)),
    });
    const complete = kind.custom
      ? (fillDefaults(kind.schema, object) as JsonObject)
      : withoutStrayRollingUpdate(object, body);
    return annotations.record(complete, body);
  }
}

/** With no owners there is nothing to fight over, so blanks are always sent. */
function wholeBody({ body, blanks }: Intent): JsonObject {
  return withBlanks(body, blanks);
}
