import type { Json, JsonObject } from "../../base/json.js";
import { describeObject, isSecret, metaText, objectKey } from "../../cluster/identity.js";
import type { Deletion, ObjectRef, Objects, WriteOptions, Written } from "../../cluster/objects.js";
import { absent, changedSince, hasStatus, isDenial } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import { patchBetween } from "./json-patch.js";
import { maskError, maskText } from "./mask-secrets.js";
import type { WriteLog } from "./write-log.js";

export interface TurnOptions {
  readonly fieldManager: string;
  readonly dryRun?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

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
  readonly log: WriteLog;
  readonly warn: (message: string) => void;
}

type Send = (objects: Objects, ref: ObjectRef, options: WriteOptions) => Promise<Written>;

/** The right to write one object, for as long as a task runs. Each write is logged, and a Secret's values are masked. */
export class Turn {
  readonly ref: ObjectRef;
  /** The same for every version of the object. */
  readonly key: string;
  readonly manager: string;
  readonly dryRun: boolean;
  readonly signal: AbortSignal | undefined;
  readonly #parts: TurnParts;
  /** For a Secret, each state of it that this turn has come across. */
  readonly #secrets: JsonObject[] | undefined;

  constructor(parts: TurnParts, ref: ObjectRef, { fieldManager, dryRun = false, signal }: TurnOptions) {
    this.#parts = parts;
    this.ref = ref;
    this.key = objectKey(ref);
    this.manager = fieldManager;
    this.dryRun = dryRun;
    this.signal = signal;
    this.#secrets = isSecret(ref) ? [] : undefined;
  }

  /** Takes note of a state of the object, whose values must then stay out of messages if it is a Secret. */
  saw<Copy extends JsonObject | undefined>(copy: Copy): Copy {
    if (copy) this.#secrets?.push(copy);
    return copy;
  }

  /** Whether a write of this applier to the object has ever ended well. */
  get hasWritten(): boolean {
    const { log } = this.#parts;
    return (log.uidOf(this.key) ?? log.uidOf(this.#statusKey)) !== undefined;
  }

  /** Whether a copy may date from before one of our own writes that matter to the object, or to this subresource. */
  mayBeOutdated(copy: JsonObject, subresource?: string): boolean {
    const { log } = this.#parts;
    return log.mayPredate(this.key, copy) || (subresource === "status" && log.mayPredate(this.#statusKey, copy));
  }

  /** Undefined if the object is absent. */
  async read(place?: Partial<Pick<ObjectRef, "apiVersion" | "subresource">>): Promise<JsonObject | undefined> {
    return this.saw(await this.#parts.objects.get({ ...this.ref, ...place }, this.signal));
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
    return this.#write(via, (objects, ref, options) => objects.apply(ref, this.saw(body), force, options));
  }

  create(object: JsonObject, via: Via = {}): Promise<Written> {
    return this.#write(via, (objects, ref, options) => objects.create(ref, this.saw(object), options));
  }

  mergePatch(patch: JsonObject, via: Via = {}): Promise<Written> {
    return this.#write(via, (objects, ref, options) => objects.mergePatch(ref, patch, options));
  }

  jsonPatch(operations: readonly Json[], via: Via = {}): Promise<Written> {
    return this.#write(via, (objects, ref, options) => objects.jsonPatch(ref, operations, options));
  }

  /** Writes the difference between two states of the object, unless it has changed since the first. */
  async replace(before: JsonObject, after: JsonObject, via: Via = {}): Promise<JsonObject> {
    const resourceVersion = metaText(before, "resourceVersion") ?? "";
    // A `test` operation would fail with a vague 422. A stale version in the patched object gives 409.
    const guard = { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion };
    try {
      return (await this.jsonPatch([guard, ...patchBetween(this.saw(before), this.saw(after))], via)).object;
    } catch (error) {
      // The patch is applied before the guard is checked, so a race can also show as a path that has gone.
      if (hasStatus(error, 422) && error.causes.length === 0) await this.jsonPatch([guard], via);
      throw error;
    }
  }

  /** Resolves with false if the object was absent. No copy of it is trusted afterwards. */
  delete(deletion: Deletion): Promise<boolean> {
    const { dryRun, signal } = this;
    if (!dryRun) this.#parts.log.begin(this.key);
    return this.#masked((onWarning) => this.#parts.objects.delete(this.ref, deletion, { dryRun, signal, onWarning }));
  }

  get #statusKey(): string {
    return `${this.key}/status`;
  }

  async #write(via: Via, send: Send): Promise<Written> {
    const { objects, log } = this.#parts;
    const { subresource, fieldManager = this.manager, dryRun = this.dryRun } = via;
    const ref = subresource ? { ...this.ref, subresource } : this.ref;
    const key = via.statusOnly ? this.#statusKey : this.key;
    const { signal } = this;
    if (!dryRun) log.begin(key);
    const written = await this.#masked((onWarning) => send(objects, ref, { fieldManager, dryRun, signal, onWarning }));
    if (!dryRun) log.end(key, written.object);
    return written;
  }

  #masked<Reply extends Written | boolean>(
    send: (onWarning?: (text: string) => void) => Promise<Reply>,
  ): Promise<Reply> {
    return this.#secrets ? this.#sendSecret(send, this.#secrets) : send();
  }

  /** Warnings are held back until the reply is in, since that may be the first to show a value which they quote. */
  async #sendSecret<Reply extends Written | boolean>(
    send: (onWarning: (text: string) => void) => Promise<Reply>,
    secrets: readonly JsonObject[],
  ): Promise<Reply> {
    const warnings: string[] = [];
    try {
      const reply = await send((text) => warnings.push(text));
      if (typeof reply === "object") this.saw(reply.object);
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
