import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { jsonEqual, type JsonObject } from "../../base/json.js";
import { metaText } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import { isAbsent } from "../../cluster/refusals.js";
import { unionOf } from "../../fieldpath/field-set.js";
import { fillDefaults } from "../../merge/defaults.js";
import { readEntries, type Entry } from "../../merge/managed-fields.js";
import { mergeThreeWay } from "../../merge/three-way.js";
import type { Kind } from "../../schema/kind.js";
import { failedPrecondition, type Intent } from "../intent/intent.js";
import { checkController } from "../intent/owner-references.js";
import type { Tables } from "../intent/tables.js";
import { withBlanks } from "../quirks/blank-values.js";
import { withoutStrayRollingUpdate } from "../quirks/rolling-update.js";
import type { SkipReason } from "../skip/skipper.js";
import { isRace, retryRaces } from "../writer/races.js";
import type { Turn } from "../writer/turn.js";
import { LastApplied } from "./last-applied.js";
import { readChecked } from "./preconditions.js";
import { scaleByPatch } from "./scale.js";
import { UnsupportedServerError, type ServerSupport } from "./server-support.js";
import type { ApplyRequest, Strategy } from "./strategy.js";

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

  requireApply(force: boolean): Promise<void> {
    return force ? Promise.resolve() : this.requireOwnership("force");
  }

  requireOwnership(feature: string): Promise<void> {
    return Promise.reject(needsOwnership(feature));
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
    await this.requireApply(request.force);
    // Nothing can be extracted for a manager that never applied, so this config would remove all of the last intent.
    if (intent.extractedEmpty) throw needsOwnership("extract");
    if (intent.subresource === "scale") return scaleByPatch(turn, request);
    if (intent.subresource === "status") {
      const { text } = await this.#support.version(turn.signal);
      const reason = "a status write cannot keep the annotation that tells what to remove";
      throw new UnsupportedServerError(text, `cannot take a status apply by the three-way strategy: ${reason}.`);
    }
    const deletedMeanwhile = (error: unknown): boolean => isAbsent(error) && error.details.kind === turn.ref.plural;
    const lostRace = (error: unknown): boolean => isRace(error) || deletedMeanwhile(error);
    return retryRaces(turn.signal, () => this.#readAndWrite(turn, intent), lostRace);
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

  async #readAndWrite(turn: Turn, intent: Intent): Promise<Written> {
    const stored = await readChecked(turn, intent);
    if (!stored) {
      const body = wholeBody(intent);
      return turn.create(new LastApplied(undefined, this.#annotation, turn.manager).record(body, body));
    }
    checkController(turn.ref, intent.body, stored);
    const desired = this.#merged(await this.#tables.require(intent, turn.signal), intent, turn.manager, stored);
    return { object: jsonEqual(stored, desired) ? stored : await turn.replace(stored, desired), created: false };
  }

  #merged(kind: Kind, intent: Intent, manager: string, live: JsonObject): JsonObject {
    const body = wholeBody(intent);
    const annotations = new LastApplied(live, this.#annotation, manager);
    const others = readEntries(live).filter((entry) => entry.manager !== manager);
    const object = mergeThreeWay(kind.schema, {
      live,
      intent: body,
      last: annotations.ours(),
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
