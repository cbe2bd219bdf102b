import type { JsonObject } from "../../base/json.js";
import { writeKey } from "../connection.js";
import { metaText } from "../live-object.js";
import { adoptFields } from "../ownership/adopt-fields.js";
import { needsTracking } from "../ownership/start-tracking.js";
import type { Written } from "../../cluster/objects.js";
import { isRace, retryRaces } from "../server/races.js";
import { failedPrecondition, type Preconditions } from "../wire/intent.js";
import { ApplyConflictError } from "./conflict-error.js";
import { checkController, controllerOf } from "./controller-guard.js";
import { formerManagers, hasFieldsToAdopt, refuseIfOwning } from "./former-managers.js";
import { hasLostEmpty, type IsLost } from "./lost-empties.js";
import { canGuard, readChecked, restsOnUid } from "./preconditions.js";
import { isRepairable, repair } from "./repair.js";
import { targetOf, type ApplyRequest } from "./request.js";
import { scaleByPatch } from "./scale.js";
import { sendApply } from "./send-apply.js";

/** An absent object is created whatever version an apply names, and no stored object has this one. */
const ONLY_IF_ABSENT = "1";
/** A repair, the adoption of its fields and a lost empty container each take one more apply. */
const MAX_ROUNDS = 4;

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
    if (intent.blind) refuseIfOwning(this.#request, await this.#read());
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
      else return { object: stored, created, text: reply.text };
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

  /** Where a server would not check the controller or the uid, the apply names a version in which they were right. */
  async #applyGuarded(known: JsonObject | undefined): Promise<Written> {
    const { intent, ref, options } = this.#request;
    const wanted = controllerOf(intent.body)?.uid;
    const guarded = intent.subresource ? restsOnUid(this.#preconditions) : wanted !== undefined;
    if (!guarded) return sendApply(this.#request, this.#preconditions);
    const trusted =
      canGuard(known, this.#preconditions) && (!wanted || (controllerOf(known)?.uid ?? wanted) === wanted);
    const attempt = async (first: boolean): Promise<Written> => {
      const stored = first && trusted ? known : await this.#read();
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
    if (!stored || failedPrecondition(this.#preconditions, stored)) return undefined;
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

  #read(): Promise<JsonObject | undefined> {
    return readChecked(this.#request, this.#preconditions);
  }

  /** Reads the object that a refusal was about. If there is none, the refusal stands. */
  async #readExisting(refusal: Error): Promise<JsonObject> {
    const stored = await this.#read();
    if (!stored) throw refusal;
    checkController(this.#request.ref, this.#request.intent.body, stored);
    return stored;
  }

  /** After a write of ours, further applies must neither fail the caller's version nor bring a deleted object back. */
  #advance(written: JsonObject): JsonObject {
    const resourceVersion = this.#preconditions.resourceVersion && metaText(written, "resourceVersion");
    this.#preconditions = { uid: metaText(written, "uid"), resourceVersion };
    return written;
  }
}
