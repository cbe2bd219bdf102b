import { LRUCache } from "lru-cache";
import type { Json } from "../base/json.js";
import { printable } from "../base/printable.js";
import { pause } from "../http/abort.js";
import type { Api } from "../http/api.js";
import { ApiError } from "../http/api-error.js";
import { groupVersionPath } from "../http/resource-path.js";
import type { Kind } from "../schema/kind.js";
import type { Discovery } from "./discovery.js";
import type { TypeMeta } from "./identity.js";
import { readUnlessMissing } from "./refusals.js";
import { SharedLookup } from "./shared-lookup.js";

/** A new CRD reaches the OpenAPI documents a little after discovery. */
const PUBLISH_WAITS = [100, 200, 400, 800, 1500, 3000, 6000];
const KEEP_KINDS_FOR = 5 * 60_000;
/** A document can be megabytes, so it is kept only for the kinds that are asked for together. */
const KEEP_DOCUMENTS_FOR = 10_000;

/** Reads the schemas of kinds from the cluster's OpenAPI. */
export class Schemas {
  readonly #api: Pick<Api, "send">;
  readonly #discovery: Discovery;
  readonly #kinds = new LRUCache<string, SharedLookup<Kind | undefined>>({ max: 500, ttl: KEEP_KINDS_FOR });
  readonly #documents = new LRUCache<string, SharedLookup<Json | undefined>>({
    max: 16,
    ttl: KEEP_DOCUMENTS_FOR,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  constructor(api: Pick<Api, "send">, discovery: Discovery) {
    this.#api = api;
    this.#discovery = discovery;
  }

  /** Undefined if the server publishes none. Either answer is kept for a few minutes. */
  find({ apiVersion, kind }: TypeMeta, signal: AbortSignal | undefined): Promise<Kind | undefined> {
    const key = `${apiVersion} ${kind}`;
    let lookup = this.#kinds.get(key);
    if (!lookup) this.#kinds.set(key, (lookup = new SharedLookup((shared) => this.#load(apiVersion, kind, shared))));
    return lookup.get(signal);
  }

  /** What `find` has kept, with no request. */
  known({ apiVersion, kind }: TypeMeta): Kind | undefined {
    return this.#kinds.get(`${apiVersion} ${kind}`)?.known;
  }

  /** Throws if the kind is not served, and waits for the schema of one that is new. */
  async require(type: TypeMeta, signal: AbortSignal | undefined): Promise<Kind> {
    await this.#discovery.require(type, signal);
    for (const wait of PUBLISH_WAITS) {
      const found = await this.find(type, signal);
      if (found) return found;
      await pause(wait, [signal]);
      this.forget(type);
    }
    const message = `The server serves ${type.kind} in ${type.apiVersion}, but publishes no schema for it.`;
    throw new ApiError(printable(message), { status: 404, reason: "NotFound" });
  }

  /** Makes the next look-up of a kind, at any version, ask the server. */
  forget({ kind }: TypeMeta): void {
    for (const key of [...this.#kinds.keys()]) if (key.endsWith(` ${kind}`)) this.#kinds.delete(key);
    this.#documents.clear();
  }

  async #load(apiVersion: string, kind: string, signal: AbortSignal): Promise<Kind | undefined> {
    let document = this.#documents.get(apiVersion);
    if (!document) {
      document = new SharedLookup((shared) => this.#readDocument(apiVersion, shared));
      this.#documents.set(apiVersion, document);
    }
    const select = (version: string, name: string): boolean => version === apiVersion && name === kind;
    const { readOpenApiDocument } = await import("../openapi/read-document.js");
    return readOpenApiDocument(await document.get(signal), { select })[0];
  }

  /** v2 lacks defaults, so it is read only from a server that has no v3 at all. */
  async #readDocument(apiVersion: string, signal: AbortSignal): Promise<Json | undefined> {
    const read = (path: string): Promise<Json | undefined> => readUnlessMissing(this.#api, path, signal);
    const document = await read(`/openapi/v3${groupVersionPath(apiVersion)}`);
    return document ?? ((await read("/openapi/v3")) === undefined ? read("/openapi/v2") : undefined);
  }
}
