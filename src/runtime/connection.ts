import { Api, type ApiOptions } from "../http/api.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import type { JsonObject } from "../base/json.js";
import { splitApiVersion, type Kind } from "../schema/kind.js";
import { checkFieldManager } from "./field-manager.js";
import { KeyedQueue } from "./keyed-queue.js";
import type { Identity } from "./live-object.js";
import { readSettings, refuseMisspelt, type ApplierOptions, type ManagerOptions, type Settings } from "./options.js";
import { Schemas } from "../cluster/schemas.js";
import { Discovery, type Resource } from "../cluster/discovery.js";
import { Objects, type Deletion, type ObjectRef, type WriteOptions } from "../cluster/objects.js";
import { reread } from "./server/races.js";
import { ServerSupport } from "./server/server-support.js";
import { abortable } from "../cluster/shared-lookup.js";
import { Memory } from "./skip/memory.js";
import type { Intent } from "./wire/intent.js";

/** All that one applier's operations share: its settings, its way to the server, and what it has learnt. */
export class Connection {
  readonly settings: Settings;
  readonly api: Api;
  readonly objects: Objects;
  readonly support: ServerSupport;
  readonly discovery: Discovery;
  readonly schemas: Schemas;
  readonly memory: Memory;
  readonly counts = { sent: 0, skipped: 0 };
  readonly queue = new KeyedQueue();

  constructor(options: ApplierOptions & ApiOptions) {
    this.settings = readSettings(options);
    this.api = new Api(options);
    this.objects = new Objects(this.api);
    this.support = new ServerSupport(this.api);
    this.discovery = new Discovery(this.api);
    this.schemas = new Schemas(this.api, this.discovery);
    this.memory = new Memory(options.memory);
  }

  writeOptions(options: ManagerOptions): WriteOptions {
    refuseMisspelt(options);
    const { fieldManager, dryRun, signal } = options;
    const manager = fieldManager === undefined ? this.settings.fieldManager : checkFieldManager(fieldManager);
    return { fieldManager: manager, dryRun, signal };
  }

  /** Where an object lives. The server is asked only if `resource` is not known. */
  async locate(identity: Identity, resource: Resource | undefined, signal?: AbortSignal): Promise<ObjectRef> {
    const { apiVersion, kind, name } = identity;
    const { plural, namespaced } = resource ?? (await this.discovery.require(identity, signal));
    if (resource && !namespaced && identity.namespace !== undefined) {
      throw new InvalidConfigError("metadata.namespace", `${kind} is cluster-scoped.`);
    }
    const namespace = namespaced ? (identity.namespace ?? (await this.api.defaultNamespace())) : undefined;
    return { apiVersion, kind, plural, name, namespace };
  }

  /** The intent's table, or for an unstructured one the cluster's. */
  async kindOf({ kind, identity }: Intent, signal: AbortSignal | undefined): Promise<Kind> {
    return kind ?? this.schemas.require(identity, signal);
  }

  /** Runs a task once all earlier ones on the same object have ended, retries included. */
  inTurn<T>(
    identity: Identity,
    resource: Resource | undefined,
    signal: AbortSignal | undefined,
    task: (ref: ObjectRef) => Promise<T>,
  ): Promise<T> {
    const enqueue = (ref: ObjectRef): Promise<T> =>
      this.queue.run(objectKey(ref), async () => (signal?.throwIfAborted(), task(ref)));
    const { apiVersion, kind, name, namespace } = identity;
    // Locating may take a request, so objects of one name queue for that too, or a later call could overtake.
    const locating = `locate ${kind} ${name}`;
    if (resource?.namespaced && namespace !== undefined && this.queue.isIdle(locating)) {
      return abortable(enqueue({ apiVersion, kind, plural: resource.plural, name, namespace }), signal);
    }
    const admitted = this.queue.run(locating, async () => ({
      result: enqueue(await this.locate(identity, resource, signal)),
    }));
    return abortable(
      admitted.then(({ result }) => result),
      signal,
    );
  }

  /** Deletes an object, after which no copy of it can justify a skip. */
  delete(ref: ObjectRef, deletion: Deletion & Omit<WriteOptions, "fieldManager">): Promise<boolean> {
    if (!deletion.dryRun) this.memory.beginWrite(objectKey(ref));
    return this.objects.delete(ref, deletion, deletion);
  }

  /** Whether a copy may date from before one of our own writes that matter to this object or subresource. */
  mayBeOutdated(target: ObjectRef, copy: JsonObject): boolean {
    const outdated = (key: string): boolean => this.memory.mayPredate(key, copy);
    return outdated(objectKey(target)) || (target.subresource === "status" && outdated(writeKey(target)));
  }

  /** The caller's copy of an object, read again if it may be outdated. */
  async refreshed(ref: ObjectRef, copy: JsonObject, signal: AbortSignal | undefined): Promise<JsonObject> {
    if (!this.mayBeOutdated(ref, copy)) return copy;
    const object = await reread(this.objects, ref, copy, signal);
    this.memory.endWrite(objectKey(ref), object);
    return object;
  }

  /** Runs a write, after which no copy of the object from before it can justify a skip. */
  async tracked<T extends { readonly object: JsonObject }>(
    target: ObjectRef,
    dryRun: boolean | undefined,
    write: () => Promise<T>,
  ): Promise<T> {
    if (dryRun) return write();
    const key = writeKey(target);
    this.memory.beginWrite(key);
    const result = await write();
    this.memory.endWrite(key, result.object);
    return result;
  }
}

/** A status write changes nothing that other applies depend on, so it is tracked apart. */
export function writeKey(target: ObjectRef): string {
  return target.subresource === "status" ? `${objectKey(target)}/status` : objectKey(target);
}

/** The same for every version of one object. */
export function objectKey({ apiVersion, kind, namespace = "", name }: Identity): string {
  return `${splitApiVersion(apiVersion).group}/${kind}/${namespace}/${name}`;
}
