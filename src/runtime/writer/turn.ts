import type { Environment } from "../../base/environment.js";
import { listMember, member, textMember, type Json, type JsonObject } from "../../base/json.js";
import type { Discovery } from "../../cluster/discovery.js";
import { describeObject, isSecret, metaText, objectKey, ONLY_IF_ABSENT } from "../../cluster/identity.js";
import type { Deletion, ObjectRef, Objects, WriteOptions, Written } from "../../cluster/objects.js";
import { absent, changedSince, hasStatus, isDenial } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import { metaList } from "../../merge/metadata.js";
import type { WriteSettings } from "../intent/options.js";
import { patchBetween } from "./json-patch.js";
import { maskError, maskText } from "./mask-secrets.js";
import type { Observer, Write } from "./observer.js";
import type { WriteLog } from "./write-log.js";

/** What sets one write apart from the others of its turn. */
export interface Via {
  readonly subresource?: string | undefined;
  readonly fieldManager?: string | undefined;
  readonly dryRun?: true | undefined;
  /** It can change nothing but `status`, so copies from before it still serve for the rest of the object. */
  readonly statusOnly?: boolean | undefined;
}

export interface TurnParts {
  readonly objects: Objects;
  readonly discovery: Discovery;
  readonly log: WriteLog;
  readonly warn: (message: string) => void;
  readonly environment: Environment;
  readonly observers: readonly Observer[];
}

type Send = (objects: Objects, ref: ObjectRef, options: WriteOptions) => Promise<Written>;

/** The right to write one object, for as long as a task runs. Observers are told of each write, and a Secret's values are masked. */
export class Turn {
  readonly ref: ObjectRef;
  /** The same for every version of the object. */
  readonly key: string;
  readonly manager: string;
  /** Earlier names of the manager, whose fields an apply adopts. */
  readonly formerManagers: readonly string[];
  readonly environment: Environment;
  readonly dryRun: boolean;
  readonly signal: AbortSignal | undefined;
  readonly #parts: TurnParts;
  /** For a Secret, each state of it that this turn has come across. */
  readonly #secrets: JsonObject[] | undefined;
  #lastSeen: JsonObject | undefined;
  #notSkipped: string | undefined;

  constructor(
    parts: TurnParts,
    ref: ObjectRef,
    { fieldManager, migrateFrom, dryRun = false, signal }: Omit<WriteSettings, "force">,
  ) {
    this.#parts = parts;
    this.ref = ref;
    this.key = objectKey(ref);
    this.manager = fieldManager;
    this.formerManagers = migrateFrom;
    this.environment = parts.environment;
    this.dryRun = dryRun;
    this.signal = signal;
    this.#secrets = isSecret(ref) ? [] : undefined;
  }

  /** For a last write of this turn, which must be tried even if the call has been aborted. */
  withSignal(signal: AbortSignal): Turn {
    const { manager: fieldManager, formerManagers: migrateFrom, dryRun } = this;
    return new Turn(this.#parts, this.ref, { fieldManager, migrateFrom, dryRun, signal });
  }

  /** Takes note of a state that the object has had. */
  saw<Copy extends JsonObject | undefined>(copy: Copy): Copy {
    this.#lastSeen = copy;
    return this.#masking(copy);
  }

  /** Notes why the next apply is sent, for the observers. */
  cannotSkip(reason: string): undefined {
    this.#notSkipped = reason;
    return undefined;
  }

  /** Whether a copy may date from before one of our own writes that matter to the object, or to this subresource. */
  mayBeOutdated(copy: JsonObject, subresource?: string): boolean {
    const { log } = this.#parts;
    return log.mayPredate(this.key, copy) || (subresource === "status" && log.mayPredate(this.#statusKey, copy));
  }

  /** Undefined if the object is absent. */
  async read(place?: Partial<Pick<ObjectRef, "apiVersion" | "subresource">>): Promise<JsonObject | undefined> {
    const object = await this.#parts.objects.get({ ...this.ref, ...place }, this.signal);
    if (place) return this.#masking(object);
    for (const observer of this.#parts.observers) observer.read?.(this.#lastSeen, object);
    return this.saw(object);
  }

  /** Reads the object again. It must still be the same one. */
  async reread(known: JsonObject): Promise<JsonObject> {
    const object = await this.read();
    if (!object) throw absent(this.ref);
    const uid = metaText(known, "uid");
    if (uid !== undefined && uid !== metaText(object, "uid")) throw changedSince(this.ref, "uid");
    return object;
  }

  /** The caller's copy, read again if it may be outdated. */
  async refreshed(copy: JsonObject): Promise<JsonObject> {
    if (!this.mayBeOutdated(this.saw(copy))) return copy;
    const object = await this.reread(copy);
    this.#parts.log.end(this.key, object);
    return object;
  }

  apply(body: JsonObject, force: boolean, via: Via = {}): Promise<Written> {
    const send: Send = (objects, ref, options) => objects.apply(ref, this.#masking(body), force, options);
    return this.#write("apply", metaText(body, "resourceVersion"), via, send, { body, notSkipped: this.#notSkipped });
  }

  create(object: JsonObject, via: Via = {}): Promise<Written> {
    const send: Send = (objects, ref, options) => objects.create(ref, this.#masking(object), options);
    return this.#write("create", undefined, via, send);
  }

  mergePatch(patch: JsonObject, via: Via = {}): Promise<Written> {
    const send: Send = (objects, ref, options) => objects.mergePatch(ref, patch, options);
    return this.#write("patch", metaText(patch, "resourceVersion"), via, send);
  }

  /** With a `version`, it fails with 409 if the object has another. A `test` operation would give a vague 422. */
  jsonPatch(version: string | undefined, operations: readonly Json[], via: Via = {}): Promise<Written> {
    const guard = version === undefined ? [] : [{ op: "replace", path: "/metadata/resourceVersion", value: version }];
    const send: Send = (objects, ref, options) => objects.jsonPatch(ref, [...guard, ...operations], options);
    return this.#write("patch", version, via, send);
  }

  /** Writes the difference between two states of the object, unless it has changed since the first. */
  async replace(before: JsonObject, after: JsonObject, via: Via = {}): Promise<JsonObject> {
    const version = metaText(before, "resourceVersion") ?? "";
    try {
      return (await this.jsonPatch(version, patchBetween(this.saw(before), this.#masking(after)), via)).object;
    } catch (error) {
      // The patch is applied before the version is checked, so a race can also show as a path that has gone.
      if (hasStatus(error, 422) && error.causes.length === 0) await this.jsonPatch(version, [], via);
      throw error;
    }
  }

  /** Resolves with false if the object was absent. No copy of it is trusted afterwards. */
  async delete(deletion: Deletion): Promise<boolean> {
    const { objects, log, observers } = this.#parts;
    const { ref, dryRun, signal } = this;
    if (!dryRun) for (const observer of observers) await observer.willWrite?.(ref);
    if (!dryRun) log.begin(this.key);
    const reply = await this.#masked((onWarning) => objects.delete(ref, deletion, { dryRun, signal, onWarning }));
    if (dryRun) return reply !== undefined;
    if (reply) {
      const uid = metaText(reply.object, "uid") ?? textMember(reply.object.details, "uid");
      const after = outlastsDeletion(reply.object) ? reply.object : undefined;
      this.#report({ verb: "delete", ref, manager: this.manager, uid, after, followed: deletion.resourceVersion });
    } else for (const observer of observers) observer.read?.(this.#lastSeen, undefined);
    return reply !== undefined;
  }

  get #statusKey(): string {
    return `${this.key}/status`;
  }

  async #write(
    verb: Write["verb"],
    version: string | undefined,
    via: Via,
    send: Send,
    applied?: Write["applied"],
  ): Promise<Written> {
    const { objects, log, observers } = this.#parts;
    const { subresource, fieldManager = this.manager, dryRun = this.dryRun } = via;
    const ref = subresource ? { ...this.ref, subresource } : this.ref;
    const key = via.statusOnly ? this.#statusKey : this.key;
    const { signal } = this;
    if (!dryRun) for (const observer of observers) await observer.willWrite?.(ref);
    if (!dryRun) log.begin(key);
    const written = await this.#masked((onWarning) => send(objects, ref, { fieldManager, dryRun, signal, onWarning }));
    if (dryRun) return written;
    const { object: after, created } = written;
    log.end(key, after);
    const uid = metaText(after, "uid") ?? "";
    const followed = created ? ONLY_IF_ABSENT : version;
    this.#report({ verb, ref, manager: fieldManager, uid, after, followed, applied });
    return written;
  }

  #report(write: Omit<Write, "before">): void {
    for (const observer of this.#parts.observers) observer.wrote?.({ ...write, before: this.#lastSeen });
    if (write.ref.subresource !== "scale") this.#lastSeen = write.after;
  }

  /** If the object is a Secret, these values of it must stay out of messages. */
  #masking<State extends JsonObject | undefined>(state: State): State {
    if (state) this.#secrets?.push(state);
    return state;
  }

  #masked<Reply extends Written | undefined>(
    send: (onWarning?: (text: string) => void) => Promise<Reply>,
  ): Promise<Reply> {
    return this.#secrets ? this.#sendSecret(send, this.#secrets) : send();
  }

  /** Warnings are held back until the reply is in, since that may be the first to show a value which they quote. */
  async #sendSecret<Reply extends Written | undefined>(
    send: (onWarning: (text: string) => void) => Promise<Reply>,
    secrets: readonly JsonObject[],
  ): Promise<Reply> {
    const warnings: string[] = [];
    try {
      const reply = await send((text) => warnings.push(text));
      if (reply?.object.kind === "Secret") this.#masking(reply.object);
      return reply;
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 0) throw error;
      // The server's own 409 holds only names, which must stay readable.
      if (error.status === 409 && !isDenial(error)) throw error;
      const fromAdmission = warnings.length > 0 || isDenial(error);
      if (fromAdmission) await this.read().catch(() => undefined);
      throw fromAdmission && secrets.length === 0 ? this.#withheld(error) : maskError(error, secrets);
    } finally {
      const withheld = `A warning about ${describeObject(this.ref)} is not shown, as it may quote the Secret's values.`;
      for (const text of warnings) this.#parts.warn(secrets.length === 0 ? withheld : maskText(text, secrets));
    }
  }

  #withheld({ status, reason }: ApiError): ApiError {
    // `isDenial` goes by these words.
    const message = `Admission denied the request for ${describeObject(this.ref)} (${status} ${reason}).`;
    return new ApiError(`${message} Its words are not shown, as they may quote the Secret's values.`, {
      status,
      reason,
    });
  }
}

/** The reply to a deletion is a `Status` or, for some kinds, the object, even if that has gone. */
function outlastsDeletion(reply: JsonObject): boolean {
  if (!metaText(reply, "deletionTimestamp")) return false;
  const finalizers = [...metaList(reply, "finalizers"), ...listMember(reply.spec, "finalizers")];
  return finalizers.length > 0 || Number(member(reply.metadata, "deletionGracePeriodSeconds")) > 0;
}
