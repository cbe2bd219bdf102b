import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { describeObject, metaText, ONLY_IF_ABSENT } from "../../cluster/identity.js";
import type { Preconditions, Written } from "../../cluster/objects.js";
import { hasStatus, withAdvice } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import { isOwner, readEntries } from "../../merge/managed-fields.js";
import { sideManager } from "../intent/field-manager.js";
import { failedPrecondition, intentFor, type Intent } from "../intent/intent.js";
import { checkController, controllerOf } from "../intent/owner-references.js";
import type { Tables } from "../intent/tables.js";
import { hasFieldsToAdopt, needsTracking, type Adoption } from "../ownership/adoption.js";
import { ApplyConflictError, conflictLines, conflictsOf } from "../ownership/conflicts.js";
import { remnantsBlamed } from "../ownership/remnants.js";
import { hasLostEmpty, mayHoldEmpty, type IsLost } from "../quirks/emptied-containers.js";
import { saysImmutable } from "../quirks/immutable-fields.js";
import { retryRaces } from "../writer/races.js";
import type { Turn } from "../writer/turn.js";
import { adoptFields, type AdoptionParts } from "./adopt-fields.js";
import { isRepairable, mayRepair, mergeOnClient, writeMerged } from "./merge-on-client.js";
import { canGuard, readChecked, restsOnUid } from "./preconditions.js";
import { sendApply } from "./send-apply.js";
import type { ApplyRequest } from "./strategy.js";

/** A repair, the adoption of its fields, a contested blank and a lost empty container each take one more apply. */
const MAX_ROUNDS = 5;

export interface ServerSideParts extends AdoptionParts {
  readonly tables: Tables;
}

interface Reply extends Written {
  readonly repaired?: true;
}

/** The managers whose fields an apply adopts on meeting them. */
export function adoptionOf({ manager }: Turn, { migrateFrom }: ApplyRequest): Adoption {
  return { fieldManager: manager, from: [...migrateFrom, sideManager(manager, "repair")] };
}

/** One apply, which is usually one request. It makes more where a server would otherwise do the wrong thing. */
export class ServerSideApply {
  readonly #parts: ServerSideParts;
  readonly #turn: Turn;
  readonly #request: ApplyRequest;
  readonly #adoption: Adoption;
  /** As it was last sent. */
  intent: Intent;
  /** The caller's, with the version moved along by our own intermediate writes. */
  #preconditions: Preconditions;

  constructor(parts: ServerSideParts, turn: Turn, request: ApplyRequest) {
    this.#parts = parts;
    this.#turn = turn;
    this.#request = request;
    this.#adoption = adoptionOf(turn, request);
    this.intent = request.intent;
    this.#preconditions = request.intent.preconditions;
  }

  async run(): Promise<Written> {
    let stored = this.#mustReadFirst() ? await this.#read() : this.#request.live;
    if (stored && this.intent.extractedEmpty) this.#refuseIfOwning(stored);
    if (stored && this.#wouldAdopt(stored) && !failedPrecondition(this.#preconditions, stored)) {
      if (this.#turn.dryRun) return this.#rehearseAdoption();
      // Adopting first spares the object a state that holds both the old fields and the new.
      stored = await this.#adopt(stored);
    }

    const { manager, dryRun } = this.#turn;
    let created = false;
    let refilled = false;
    for (let round = 1; ; round++) {
      this.intent = intentFor(this.intent, stored, manager);
      let reply: Reply;
      try {
        reply = await this.#applyGuarded(stored);
      } catch (error) {
        reply = await this.#recover(error);
      }
      created ||= reply.created;
      stored = this.#advance(reply.object);
      const written = { object: stored, created, text: reply.text };

      if (round === MAX_ROUNDS) return written;
      if (intentFor(this.intent, stored, manager) !== this.intent) continue;
      if (dryRun) return written;
      if (hasFieldsToAdopt(stored, this.#adoption)) stored = await this.#adopt(stored);
      else if (reply.repaired) continue;
      else if (!reply.created && !refilled && this.#hasLostEmpty(reply)) refilled = true;
      else return written;
    }
  }

  #mustReadFirst(): boolean {
    const { intent, live, force, migrateFrom } = this.#request;
    if (intent.extractedEmpty) return true;
    if (live || intent.preconditions.resourceVersion === ONLY_IF_ABSENT) return false;
    // Without force, an apply that conflicts must have changed nothing, so it cannot try without its blanks first.
    if (!force && intent.blanks.length > 0) return true;
    return migrateFrom.length > 0 && (this.#turn.dryRun || !this.#turn.hasWritten);
  }

  #wouldAdopt(stored: JsonObject): boolean {
    return needsTracking(stored, this.#adoption.from) || hasFieldsToAdopt(stored, this.#adoption);
  }

  /** An extraction that found no fields would, once applied, remove all that the manager owns or is about to adopt. */
  #refuseIfOwning(stored: JsonObject): void {
    const owner = { manager: this.#turn.manager, operation: "Apply", subresource: this.intent.subresource } as const;
    if (readEntries(stored).some((entry) => isOwner(entry, owner))) {
      throw new InvalidConfigError(
        "metadata.managedFields",
        "missing from the copy that this config was extracted from, so applying it would remove your fields. " +
          "Extract from an object that has them.",
      );
    }
    if (this.#wouldAdopt(stored)) {
      throw new InvalidConfigError(
        "metadata.managedFields",
        "this config was extracted before the object was migrated, so applying it would remove the adopted fields. " +
          "Call applier.migrate first, and extract from its result.",
      );
    }
  }

  #hasLostEmpty({ object, sent }: Written): boolean {
    if (sent !== undefined && !mayHoldEmpty(sent)) return false;
    const { kind, schema, body } = this.intent;
    // Built-in kinds store no empty list or map, and of an unstructured object only a `null` is surely wrong.
    const isLost: IsLost = (lost, value) => (kind ? kind.custom === true || lost.type === "object" : value === null);
    return hasLostEmpty(schema, body, object, isLost);
  }

  /** Gets past a refusal by adopting or repairing, where that is the cure. */
  async #recover(error: unknown): Promise<Reply> {
    const { migrateFrom } = this.#request;
    if (error instanceof ApplyConflictError && error.conflicts.every((it) => migrateFrom.includes(it.manager))) {
      if (this.#turn.dryRun) return this.#rehearseAdoption();
      return this.#applyGuarded(await this.#adopt(await this.#readRefused(error)));
    }
    if (isRepairable(error, this.intent)) {
      const object = await retryRaces(this.#turn.signal, () => this.#repair(error));
      return { object, created: false, repaired: true };
    }
    throw hasStatus(error, 422) && !saysImmutable(error) ? await this.#namingRemnants(error) : error;
  }

  /** Where a server would not check the controller or the uid, the apply names a version in which they were right. */
  #applyGuarded(known: JsonObject | undefined): Promise<Written> {
    const { intent } = this;
    const preconditions = this.#preconditions;
    const send = (guard: Preconditions): Promise<Written> => sendApply(this.#turn, intent, this.#request.force, guard);
    const wanted = controllerOf(intent.body)?.uid;
    const needsGuard = intent.subresource ? restsOnUid(preconditions) : wanted !== undefined;
    if (!needsGuard || preconditions.resourceVersion === ONLY_IF_ABSENT) return send(preconditions);

    const trusted = canGuard(known, preconditions) && (!wanted || (controllerOf(known)?.uid ?? wanted) === wanted);
    // The caller's own version cannot be renewed, so a race is the caller's to handle.
    if (trusted && preconditions.resourceVersion !== undefined) return send(preconditions);
    return retryRaces(this.#turn.signal, async (first) => {
      const stored = first && trusted ? known : await this.#read();
      checkController(this.#turn.ref, intent.body, stored);
      const resourceVersion = stored ? metaText(stored, "resourceVersion") : ONLY_IF_ABSENT;
      return send({ uid: preconditions.uid, resourceVersion });
    });
  }

  async #repair(refusal: ApiError): Promise<JsonObject> {
    const stored = await this.#readRefused(refusal);
    const kind = await this.#parts.tables.require(this.intent, this.#turn.signal);
    const merged = mergeOnClient(kind, stored, this.intent, this.#turn.manager);
    if (!mayRepair(kind, this.intent, merged, this.#request.force)) throw refusal;
    return writeMerged(this.#turn, this.intent, stored, merged);
  }

  /** The server says only what is missing, not that another manager holds the rest of something that we dropped. */
  async #namingRemnants(refusal: ApiError): Promise<ApiError> {
    const { manager, ref, signal } = this.#turn;
    const stored = refusal.causes.length > 0 ? await this.#turn.read().catch(() => undefined) : undefined;
    const entries = readEntries(stored ?? {});
    const owner = { manager, operation: "Apply", subresource: this.intent.subresource } as const;
    const before = entries.find((entry) => isOwner(entry, owner));
    const others = entries.filter((entry) => entry !== before);
    const kind = before && others.length > 0 ? await this.#parts.tables.forProof(this.intent, signal) : undefined;
    if (!stored || !before || !kind) return refusal;
    const after = mergeOnClient(kind, stored, this.intent, manager).entries.find((entry) => isOwner(entry, owner));
    const remnants = remnantsBlamed(refusal.causes, before.fields, after?.fields, others);
    if (remnants.length === 0) return refusal;
    const lines = [
      `The config drops part of ${describeObject(ref)}, but what other managers own there stays, and is invalid alone:`,
      ...conflictLines(remnants),
      "Keep that part, or have them drop their fields.",
    ];
    return withAdvice(refusal, lines.join("\n"));
  }

  async #adopt(stored: JsonObject): Promise<JsonObject> {
    // Another owner's child must not even change hands in its managed fields.
    checkController(this.#turn.ref, this.intent.body, stored);
    const kind = await this.#parts.tables.require(this.intent, this.#turn.signal);
    const pinned = this.#preconditions.resourceVersion !== undefined;
    const { object } = await adoptFields(this.#parts, this.#turn, stored, { kind, from: this.#adoption.from, pinned });
    return this.#advance(object);
  }

  /** A dry run stores no adoption for an apply to build on, so both are merged here and tried as one patch. */
  #rehearseAdoption(): Promise<Written> {
    const turn = this.#turn;
    return retryRaces(turn.signal, async () => {
      // This finds a config that does not fit the schema, which a patch would let through. The rest shows below.
      const plain = await sendApply(turn, this.intent, true, this.#preconditions).catch((error: unknown) => {
        if (hasStatus(error, 422)) return undefined;
        throw error;
      });
      const stored = await this.#read();
      if (!stored) return plain ?? sendApply(turn, this.intent, true, this.#preconditions);
      const kind = await this.#parts.tables.require(this.intent, turn.signal);
      const intent = intentFor(this.intent, stored, turn.manager);
      const merged = mergeOnClient(kind, await this.#adopt(stored), intent, turn.manager);
      if (!this.#request.force && merged.conflicts.length > 0) {
        const conflicts = conflictsOf(merged);
        // As a server's own refusal has them. A 409 without causes is a race.
        const causes = conflicts.map(({ manager, path }) => ({
          reason: "FieldManagerConflict",
          message: `conflict with ${JSON.stringify(manager)}`,
          field: `.${path}`,
        }));
        throw new ApplyConflictError(
          turn.ref,
          conflicts,
          new ApiError("", { status: 409, reason: "Conflict", causes }),
        );
      }
      return { object: await writeMerged(turn, intent, stored, merged), created: false };
    });
  }

  #read(): Promise<JsonObject | undefined> {
    return readChecked(this.#turn, this.intent, this.#preconditions);
  }

  /** Reads the object that a refusal was about. If there is none, the refusal stands. */
  async #readRefused(refusal: Error): Promise<JsonObject> {
    const stored = await this.#read();
    if (!stored) throw refusal;
    checkController(this.#turn.ref, this.intent.body, stored);
    return stored;
  }

  /** After a write of ours, further applies must neither fail the caller's version nor bring a deleted object back. */
  #advance(written: JsonObject): JsonObject {
    if (this.#turn.dryRun) return written;
    const resourceVersion = this.#preconditions.resourceVersion && metaText(written, "resourceVersion");
    this.#preconditions = { uid: metaText(written, "uid"), resourceVersion };
    return written;
  }
}
