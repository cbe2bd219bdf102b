import { InvalidConfigError } from "../../merge/invalid-config-error.js";
import { isOwner, readEntries } from "../../merge/managed-fields.js";
import { isList, member, type JsonObject } from "../../schema/json.js";
import { writeKey } from "../connection.js";
import { sideManager } from "../field-manager.js";
import { metaText } from "../live-object.js";
import { adoptFields } from "../ownership/adopt-fields.js";
import { needsTracking } from "../ownership/start-tracking.js";
import type { Written } from "../server/objects.js";
import { isRace, retryRaces } from "../server/races.js";
import { changedSince } from "../server/refusals.js";
import { failedPrecondition, type Preconditions } from "../wire/intent.js";
import { ApplyConflictError } from "./conflict-error.js";
import { checkController, controllerOf } from "./controller-guard.js";
import { hasLostEmpty, type IsLost } from "./lost-empties.js";
import { isRepairable, repair } from "./repair.js";
import { targetOf, type ApplyRequest } from "./request.js";
import { scaleByPatch } from "./scale.js";
import { sendApply } from "./send-apply.js";

/** An absent object is created whatever version an apply names, and no stored object has this one. */
const ONLY_IF_ABSENT = "1";
/** A repair, the adoption of its fields and a lost empty container each take one more apply. */
const MAX_ROUNDS = 4;

/** The managers whose fields an apply adopts on meeting them. */
function formerManagers({ connection, options }: ApplyRequest): string[] {
  return [...connection.settings.migrateFrom, sideManager(options.fieldManager, "repair")];
}

/** A quick look, without decoding any fields, for entries that `adoptFields` would take. */
export function hasFieldsToAdopt(request: ApplyRequest, object: JsonObject): boolean {
  const entries = member(object.metadata, "managedFields");
  const from = formerManagers(request);
  return (isList(entries) ? entries : []).some((entry) => {
    const manager = member(entry, "manager") as string;
    const ours = manager === request.options.fieldManager && member(entry, "operation") === "Apply";
    return from.includes(manager) && !ours && (member(entry, "subresource") ?? "status") === "status";
  });
}

export async function applyServerSide(request: ApplyRequest): Promise<Written> {
  const { connection, intent, options } = request;
  await connection.support.require(intent.subresource, options.signal);
  if (intent.subresource === "scale") {
    return intent.kind?.custom ? scaleByPatch(request) : sendApply(request, intent.preconditions);
  }
  return new ServerSideApply(request).run();
}

/** One apply, which is usually one request. It makes more where a server would otherwise do the wrong thing. */
class ServerSideApply {
  readonly #request: ApplyRequest;
  /** The caller's, with the version moved along by our own intermediate writes. */
  #preconditions: Preconditions;

  constructor(request: ApplyRequest) {
    this.#request = request;
    this.#preconditions = request.intent.preconditions;
  }

  async run(): Promise<Written> {
    const { intent, options } = this.#request;
    if (intent.blind) await this.#refuseIfOwning();
    let stored = await this.#adoptOnFirstContact();
    let created = false;
    let refilled = false;
    for (let round = 1; ; round++) {
      const reply = await this.#applyOrRepair(stored);
      created ||= reply.created;
      stored = this.#advance(reply.object);
      if (options.dryRun) return reply;
      if (round < MAX_ROUNDS && hasFieldsToAdopt(this.#request, stored)) stored = await this.#adopt(stored);
      else if (reply.repaired && round < MAX_ROUNDS) continue;
      else if (!reply.created && !refilled && hasLostEmpty(intent.schema, intent.body, stored, this.#isLost))
        refilled = true;
      else return { object: stored, created };
    }
  }

  /** Built-in kinds store no empty list or map, and of an unstructured object only a `null` is surely wrong. */
  readonly #isLost: IsLost = (schema, stored) => {
    const { kind } = this.#request.intent;
    if (!kind) return stored === null;
    return kind.custom === true || schema.type === "object";
  };

  async #applyOrRepair(known: JsonObject | undefined): Promise<Written & { repaired?: true }> {
    const { connection, options } = this.#request;
    try {
      return await this.#applyGuarded(known);
    } catch (error) {
      const { migrateFrom } = connection.settings;
      const adoptable =
        error instanceof ApplyConflictError && error.conflicts.every((it) => migrateFrom.includes(it.manager));
      if (adoptable && !options.dryRun) return this.#applyGuarded(await this.#adopt(await this.#readExisting(error)));
      if (!isRepairable(error, this.#request)) throw error;
      const attempt = async (): Promise<JsonObject> => repair(this.#request, error, await this.#readExisting(error));
      return { object: await retryRaces(options.signal, attempt), created: false, repaired: true };
    }
  }

  /** With a controller reference, the apply names the version in which no other controller was seen. */
  async #applyGuarded(known: JsonObject | undefined): Promise<Written> {
    const { intent, ref, options } = this.#request;
    if (intent.subresource || !controllerOf(intent.body)) return sendApply(this.#request, this.#preconditions);
    const wanted = controllerOf(intent.body)?.uid;
    const attempt = async (first: boolean): Promise<Written> => {
      // A copy that shows another controller may be out of date, so only a fresh one can refuse.
      const trusted = first && known && (controllerOf(known)?.uid ?? wanted) === wanted && !this.#failed(known);
      const stored = trusted ? known : await this.#read();
      checkController(ref, intent.body, stored);
      const resourceVersion = stored ? metaText(stored, "resourceVersion") : ONLY_IF_ABSENT;
      return sendApply(this.#request, { uid: this.#preconditions.uid, resourceVersion });
    };
    return retryRaces(options.signal, attempt, isRace);
  }

  /** Adopting first spares the object a state that holds both the old fields and the new. */
  async #adoptOnFirstContact(): Promise<JsonObject | undefined> {
    const { connection, live, options } = this.#request;
    const { migrateFrom } = connection.settings;
    if (migrateFrom.length === 0 || options.dryRun) return live;
    const stored =
      live ?? (connection.memory.hasMet(writeKey(targetOf(this.#request))) ? undefined : await this.#read());
    if (!stored || this.#failed(stored)) return undefined;
    return needsTracking(migrateFrom, stored) || hasFieldsToAdopt(this.#request, stored) ? this.#adopt(stored) : stored;
  }

  async #adopt(stored: JsonObject): Promise<JsonObject> {
    const { connection, intent, ref, options } = this.#request;
    // Another owner's child must not even change hands in its managed fields.
    checkController(ref, intent.body, stored);
    const adoption = { from: formerManagers(this.#request), pinned: this.#preconditions.resourceVersion !== undefined };
    const kind = await connection.kindOf(intent, options.signal);
    return this.#advance((await adoptFields(connection, ref, kind, stored, adoption, options)).object);
  }

  /** Applying what was extracted from a copy without `managedFields` would remove all that the manager owns. */
  async #refuseIfOwning(): Promise<void> {
    const { intent, options } = this.#request;
    const stored = await this.#read();
    const owner = { manager: options.fieldManager, operation: "Apply", subresource: intent.subresource } as const;
    if (!stored || !readEntries(stored).some((entry) => isOwner(entry, owner))) return;
    const problem =
      "missing from the copy that this config was extracted from, so applying it would remove your fields.";
    throw new InvalidConfigError("metadata.managedFields", `${problem} Extract from an object that has them.`);
  }

  async #read(): Promise<JsonObject | undefined> {
    const { connection, ref, options } = this.#request;
    const stored = await connection.objects.get(ref, options.signal);
    const failed = stored ? this.#failed(stored) : this.#preconditions.uid !== undefined && "uid";
    if (failed) throw changedSince(ref, failed);
    return stored;
  }

  /** Reads the object that a refusal was about. If there is none, the refusal stands. */
  async #readExisting(refusal: Error): Promise<JsonObject> {
    const stored = await this.#read();
    if (!stored) throw refusal;
    checkController(this.#request.ref, this.#request.intent.body, stored);
    return stored;
  }

  #failed(stored: JsonObject): keyof Preconditions | undefined {
    return failedPrecondition(this.#preconditions, stored);
  }

  /** After a write of ours, further applies must neither fail the caller's version nor bring a deleted object back. */
  #advance(written: JsonObject): JsonObject {
    const resourceVersion = this.#preconditions.resourceVersion && metaText(written, "resourceVersion");
    this.#preconditions = { uid: metaText(written, "uid"), resourceVersion };
    return written;
  }
}
