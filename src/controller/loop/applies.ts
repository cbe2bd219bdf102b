import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isEmpty, member, type JsonObject } from "../../base/json.js";
import { firstFew } from "../../base/messages.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { stateOf } from "../../builder/state.js";
import { describeObject, groupKindOf, labelOf, objectKey, type Identity } from "../../cluster/identity.js";
import { at, cut, under, type FieldSet } from "../../fieldpath/field-set.js";
import { fieldStep } from "../../fieldpath/path.js";
import { ApiError } from "../../http/api-error.js";
import { fieldsOf } from "../../merge/fields-of.js";
import type { Core } from "../../runtime/core.js";
import { sideManager } from "../../runtime/intent/field-manager.js";
import { intentIn, type Intent } from "../../runtime/intent/intent.js";
import { asLive, identityOf } from "../../runtime/intent/live-object.js";
import {
  apply,
  PLAIN_CLAIM,
  type ApplyResult,
  type ApplySettings,
  type Claim,
} from "../../runtime/operations/apply.js";
import { ApplyConflictError } from "../../runtime/ownership/conflicts.js";
import type { Cache } from "../cache/cache.js";
import type { Controlled } from "../children/children.js";
import { markedOwner, OPERATOR_LABEL, operatorIds } from "../children/marks.js";
import { describe, isSameType, typed, untyped, type AnyKind } from "../objects.js";
import { refuseCopiedConditions } from "./conditions.js";
import type { Lookups } from "./lookups.js";
import type { Reconcile } from "./reconcile.js";
import { droppedPaths, Postponed, type Activity, type SharedObjects } from "./shared-objects.js";

const STATUS = [fieldStep("status")];

/** What `context.apply` and `context.applyStatus` do, for one reconcile. Each guards against erasing what it did not mean to. */
export class Applies {
  readonly #run: Reconcile;
  readonly #core: Core;
  readonly #lookups: Lookups;
  readonly #cache: Cache;
  readonly #ownerKinds: readonly AnyKind[];
  /** The owner's kind has no status subresource, so its status and the rest of it are one apply. */
  readonly #isOnePiece: boolean;
  readonly #owner: ClusterObject;
  readonly #shared: SharedObjects;
  readonly #activity: Activity;
  /** The last apply of this reconcile that stands for a whole status, by object and manager. */
  readonly #statuses = new Map<string, Intent | undefined>();

  constructor(run: Reconcile, controlled: Controlled, lookups: Lookups, owner: ClusterObject, shared: SharedObjects) {
    this.#run = run;
    this.#core = run.core;
    this.#lookups = lookups;
    this.#cache = controlled.cache;
    this.#ownerKinds = controlled.ownerKinds;
    this.#isOnePiece = !controlled.kind["~kind"].status;
    this.#owner = owner;
    this.#shared = shared;
    this.#activity = run.activity;
  }

  applyStatus(config: unknown): Promise<ApplyResult<JsonObject>> {
    const owner = this.#owner;
    const start = `Start from ${owner.kind}.status().`;
    if (!stateOf(config)?.target) throw new InvalidConfigError("config", `expected the builder of a status. ${start}`);
    const intent = this.#core.readIntent(config, "config");
    const { identity, preconditions, body } = intent;
    const placed = intentIn(intent, identity.namespace ?? owner.metadata.namespace);
    if (
      !isSameType(identity, owner) ||
      !this.#isOwner(placed.identity) ||
      (preconditions.uid ?? owner.metadata.uid) !== owner.metadata.uid
    ) {
      const problem = `this is for ${describeObject(identity)}, not for the ${describe(owner)}`;
      throw new InvalidConfigError("config", `${problem} that is being reconciled. Use context.apply.`);
    }
    if (Object.keys(body).some((key) => !["apiVersion", "kind", "metadata", "status"].includes(key))) {
      throw new InvalidConfigError("config", `this holds more than a status. ${start}`);
    }
    // It would replace what the manager has applied to the object itself.
    if (intent.kind?.status && !intent.subresource) {
      throw new InvalidConfigError("config", `this is for the object, and not for its status. ${start}`);
    }
    return this.apply(placed, this.#core.settings({}));
  }

  /** The write is guarded by the cached version, which proves that its reply holds nobody else's change. */
  async apply(given: Intent, settings: ApplySettings): Promise<ApplyResult<JsonObject>> {
    const { parts, options } = this.#core;
    const ref = await parts.discovery.locate(given.identity, given.kind, settings.signal);
    let intent = intentIn(given, ref.namespace);
    // With its uid, a deleted owner is not brought back.
    if (this.#isOwner(ref))
      intent = {
        ...intent,
        preconditions: { ...intent.preconditions, uid: intent.preconditions.uid ?? this.#owner.metadata.uid },
      };
    const isRead = !this.#isOwner(ref) && this.#lookups.isTracked(ref);
    const live =
      settings.live ?? (isRead ? await this.#lookups.known(ref, settings.signal) : this.#cache.lookUp(ref, ref));
    const guarded = { ...settings, live, claim: live === undefined ? undefined : () => Promise.resolve(PLAIN_CLAIM) };
    if (intent.subresource === "status")
      return this.#applyStatus(intent, { ...guarded, migrateFrom: options.migrateFrom ?? [] });
    if (intent.subresource || settings.createOnly) return apply(parts, intent, guarded);
    const write = async (): Promise<ApplyResult<JsonObject>> => {
      // Whoever names another manager has taken charge of who owns what.
      if (settings.fieldManager !== options.fieldManager) return apply(parts, intent, guarded);
      const known = live === undefined ? await parts.reader.get(ref, settings.signal) : asLive(live);
      return this.#applyShared(intent, settings, known);
    };
    return this.#isOnePiece && this.#isOwner(ref) ? this.#unlessErasing(intent, settings, write) : write();
  }

  #isOwner(identity: Identity): boolean {
    return objectKey(identity) === objectKey(identityOf(untyped(this.#owner)));
  }

  async #applyStatus(intent: Intent, given: ApplySettings): Promise<ApplyResult<JsonObject>> {
    const live = given.live && asLive(given.live);
    if (live) refuseCopiedConditions(this.#core.options.fieldManager, intent.body.status, live);
    const isOwner = this.#isOwner(intent.identity);
    const isShared = !isOwner && given.fieldManager === this.#core.options.fieldManager;
    // The operator's own name holds the status that the object's own reconcile applies.
    const settings =
      isShared && this.#ownerKinds.some((kind) => groupKindOf(kind) === groupKindOf(intent.identity))
        ? { ...given, fieldManager: sideManager(given.fieldManager, "shared"), migrateFrom: [] }
        : given;
    if (isShared && !settings.dryRun) this.#shared.claimStatus(this.#activity, intent.identity, statusFieldsOf(intent));
    const result = await this.#unlessErasing(intent, settings, () => this.#applyOverConditions(intent, settings));
    if (!settings.dryRun && isOwner) this.#run.status = intent.body.status;
    return result;
  }

  /** Refuses to erase a status of this same reconcile, or to erase with a status. */
  async #unlessErasing(
    intent: Intent,
    settings: ApplySettings,
    write: () => Promise<ApplyResult<JsonObject>>,
  ): Promise<ApplyResult<JsonObject>> {
    const key = `${objectKey(intent.identity)} ${settings.fieldManager}`;
    const earlier = this.#statuses.get(key);
    const hasStatus = earlier && (earlier.body.status ?? intent.body.status) !== undefined;
    const dropped = hasStatus ? droppedPaths(lastingFieldsOf(earlier), lastingFieldsOf(intent)) : [];
    if (dropped.length > 0) {
      const problem = `would erase ${firstFew(dropped, 5).join(", ")}, which the same reconcile has just applied.`;
      const message = intent.subresource
        ? `this status ${problem} Each status is the whole status`
        : `this ${problem} ${intent.identity.kind} has no status subresource, and each apply is the whole intent`;
      throw new InvalidConfigError("config", `${message}, so build on the earlier config.`);
    }
    if (!settings.dryRun) this.#statuses.set(key, intent);
    return write().catch((error: unknown) => {
      // The server has refused it, so the earlier one still stands.
      if (error instanceof ApiError && error.status >= 400 && error.status < 500) this.#statuses.set(key, earlier);
      throw error;
    });
  }

  /** What the user sets wins over what `conditions` keeps, even where force is off. */
  async #applyOverConditions(intent: Intent, settings: ApplySettings): Promise<ApplyResult<JsonObject>> {
    const { parts, options } = this.#core;
    try {
      return await apply(parts, intent, settings);
    } catch (error) {
      const ours = sideManager(options.fieldManager, "conditions");
      if (!(error instanceof ApplyConflictError) || error.conflicts.some(({ manager }) => manager !== ours))
        throw error;
      return apply(parts, intent, { ...settings, force: true });
    }
  }

  async #applyShared(
    intent: Intent,
    settings: ApplySettings,
    known: JsonObject | undefined,
  ): Promise<ApplyResult<JsonObject>> {
    const { parts, options } = this.#core;
    const ownerOf = (object: JsonObject | undefined): string | undefined =>
      object && operatorIds(options).includes(labelOf(object, OPERATOR_LABEL))
        ? markedOwner(typed(object))?.uid
        : undefined;
    const parent = ownerOf(known);
    if (parent === this.#owner.metadata.uid) {
      const problem = `${describeObject(intent.identity)} is a child of ${describe(this.#owner)}, and this would erase the rest of it.`;
      throw new InvalidConfigError("config", `${problem} Put the change in its config for applyChildren.`);
    }
    // The operator's own name holds all of another owner's child.
    const own =
      parent === undefined
        ? settings
        : { ...settings, fieldManager: sideManager(settings.fieldManager, "shared"), migrateFrom: [] };
    const claim = async (stored: JsonObject | undefined): Promise<Claim> => {
      if (ownerOf(stored) !== parent) throw new Postponed("The object has changed hands since it was read.");
      const kind = stored && (await parts.tables.forProof(intent, settings.signal));
      const annotations = this.#shared.annotationsFor(this.#activity, own.fieldManager, intent, kind, stored);
      const given = member(intent.body.metadata, "annotations") as JsonObject | undefined;
      return {
        ...PLAIN_CLAIM,
        metadata: isEmpty(annotations) ? undefined : { annotations: { ...given, ...annotations } },
      };
    };
    this.#activity.applied.add(objectKey(intent.identity));
    return apply(parts, intent, { ...own, live: known ?? null, claim });
  }
}

function statusFieldsOf({ schema, body }: Intent): FieldSet {
  return under(STATUS, at(fieldsOf(schema, body), STATUS));
}

/** Conditions are left out: they come and go as a reconcile proceeds. */
function lastingFieldsOf(intent: Intent): FieldSet {
  const fields = intent.subresource ? statusFieldsOf(intent) : fieldsOf(intent.schema, intent.body);
  return cut(fields, [...STATUS, fieldStep("conditions")]);
}
