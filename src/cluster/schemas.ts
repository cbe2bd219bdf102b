import type { Json } from "../base/json.js";
import { printable } from "../base/printable.js";
import { backoffDelay, pause } from "../base/clock.js";
import { SharedLookup } from "../base/shared-lookup.js";
import type { Api } from "../http/api.js";
import { ApiError } from "../http/api-error.js";
import { groupVersionPath } from "../http/resource-path.js";
import { readOpenApiDocument } from "../openapi/read-document.js";
import type { Kind } from "../schema/kind.js";
import type { Discovery } from "./discovery.js";
import { ExpiringCache } from "./expiring-cache.js";
import type { TypeMeta } from "./identity.js";
import { readUnlessMissing } from "./refusals.js";

/** A new CRD reaches the OpenAPI documents a little after discovery. */
const PUBLISH_TRIES = 7;
const KEEP_KINDS_FOR = 5 * 60_000;
/** A document can be megabytes, so it is kept only for the kinds that are asked for together. */
const KEEP_DOCUMENTS_FOR = 10_000;

/** Reads the schemas of kinds from the cluster's OpenAPI. */
export class Schemas {
  readonly #api: Pick<Api, "send" | "clock">;
  readonly #discovery: Discovery;
  readonly #kinds: ExpiringCache<SharedLookup<Kind | undefined>>;
  readonly #documents: ExpiringCache<SharedLookup<Json | undefined>>;

  constructor(api: Pick<Api, "send" | "clock">, discovery: Discovery) {
    this.#api = api;
    this.#discovery = discovery;
    this.#kinds = new ExpiringCache(500, KEEP_KINDS_FOR, api.clock);
    this.#documents = new ExpiringCache(16, KEEP_DOCUMENTS_FOR, api.clock);
  }

  /** Undefined if the server publishes none. Either answer is kept for a few minutes. */
  find({ apiVersion, kind }: TypeMeta, signal: AbortSignal | undefined): Promise<Kind | undefined> {
    const key = `${apiVersion} ${kind}`;
    const load = (shared: AbortSignal): Promise<Kind | undefined> => this.#load(apiVersion, kind, shared);
    return (this.#kinds.get(key) ?? this.#kinds.set(key, new SharedLookup(load))).get(signal);
  }

  /** What `find` has kept, with no request. */
  known({ apiVersion, kind }: TypeMeta): Kind | undefined {
    return this.#kinds.get(`${apiVersion} ${kind}`)?.known;
  }

  /** Throws if the kind is not served, and waits for the schema of one that is new. */
  async require(type: TypeMeta, signal: AbortSignal | undefined): Promise<Kind> {
    await this.#discovery.require(type, signal);
    let found = await this.find(type, signal);
    for (let tries = 0; !found && tries < PUBLISH_TRIES; tries++) {
      await pause(this.#api.clock, backoffDelay({ first: 100, longest: 6000 }, tries), signal);
      this.forget(type);
      found = await this.find(type, signal);
    }
    if (found) return found;
    const message = `The server serves ${type.kind} in ${type.apiVersion}, but publishes no schema for it.`;
    throw new ApiError(printable(message), { status: 404, reason: "NotFound" });
  }

  /** Makes the next look-up of a kind, at any version, ask the server. */
  forget({ kind }: TypeMeta): void {
    this.#kinds.prune((key) => key.endsWith(` ${kind}`));
    this.#documents.prune(() => true);
  }

  async #load(apiVersion: string, kind: string, signal: AbortSignal): Promise<Kind | undefined> {
    const document =
      this.#documents.get(apiVersion) ?? new SharedLookup((shared) => this.#readDocument(apiVersion, shared));
    this.#documents.set(apiVersion, document);
    // Timers may fire a moment early.
    this.#api.clock.after(KEEP_DOCUMENTS_FOR + 100, () => this.#documents.prune(), { background: true });
    const select = (version: string, name: string): boolean => version === apiVersion && name === kind;
    return readOpenApiDocument(await document.get(signal), { select })[0];
  }

  /** v2 lacks defaults, so it is read only from a server that has no v3 at all. */
  async #readDocument(apiVersion: string, signal: AbortSignal): Promise<Json | undefined> {
    const read = (path: string): Promise<Json | undefined> => readUnlessMissing(this.#api, path, signal);
    const document = await read(`/openapi/v3${groupVersionPath(apiVersion)}`);
    return document ?? ((await read("/openapi/v3")) === undefined ? read("/openapi/v2") : undefined);
  }
}
