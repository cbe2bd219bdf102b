import { LRUCache } from "lru-cache";
import { pause } from "../../http/abort.js";
import type { Api } from "../../http/api.js";
import { ApiError } from "../../http/api-error.js";
import { groupVersionPath } from "../../http/resource-path.js";
import type { Json } from "../../base/json.js";
import type { Kind } from "../../schema/kind.js";
import { printable } from "../../base/printable.js";
import type { Discovery } from "./discovery.js";
import { hasStatus } from "./refusals.js";
import { SharedLookup } from "./shared-lookup.js";

/** A new CRD reaches the OpenAPI documents a little after discovery. */
const PUBLISH_WAITS = [100, 200, 400, 800, 1500, 3000, 6000];
const KEEP_FOR = 5 * 60_000;

/** Reads the schemas of kinds that have no generated code from the cluster's OpenAPI. */
export class ClusterSchemas {
  readonly #api: Api;
  readonly #discovery: Discovery;
  readonly #kinds = new LRUCache<string, SharedLookup<Kind>>({ max: 500, ttl: KEEP_FOR, ttlResolution: 0 });

  constructor(api: Api, discovery: Discovery) {
    this.#api = api;
    this.#discovery = discovery;
  }

  get(apiVersion: string, kind: string, signal: AbortSignal | undefined, fresh = false): Promise<Kind> {
    const key = `${apiVersion} ${kind}`;
    let lookup = this.#kinds.get(key);
    if (!lookup) this.#kinds.set(key, (lookup = new SharedLookup((shared) => this.#load(apiVersion, kind, shared))));
    return lookup.get(signal, fresh);
  }

  async #load(apiVersion: string, kind: string, signal: AbortSignal): Promise<Kind> {
    await this.#discovery.require(apiVersion, kind, signal);
    const { readOpenApiDocument } = await import("../../openapi/read-document.js");
    const select = (version: string, name: string): boolean => version === apiVersion && name === kind;
    for (const wait of PUBLISH_WAITS) {
      const [found] = readOpenApiDocument(await this.#document(apiVersion, signal), { select });
      if (found) return found;
      await pause(wait, [signal]);
    }
    const message = `The server serves ${kind} in ${apiVersion}, but publishes no schema by which to apply it.`;
    throw new ApiError(printable(message), { status: 404, reason: "NotFound" });
  }

  /** v2 lacks defaults, so it is read only from a server that has no v3 at all. */
  async #document(apiVersion: string, signal: AbortSignal): Promise<Json | undefined> {
    const read = (path: string): Promise<Json | undefined> =>
      this.#api.send({ method: "GET", path, signal }).then(
        (reply) => reply.body,
        (error: unknown) => (hasStatus(error, 404) ? undefined : Promise.reject(error as Error)),
      );
    const document = await read(`/openapi/v3${groupVersionPath(apiVersion)}`);
    return document ?? ((await read("/openapi/v3")) === undefined ? read("/openapi/v2") : undefined);
  }
}
