import { stringifyJson } from "../base/json-text.js";
import { isObject, listMember, type Json, type JsonObject } from "../base/json.js";
import { ApiError } from "../http/api-error.js";
import type { Api, ApiCall } from "../http/api.js";
import type { ApiReply } from "../http/reply.js";
import { collectionPath, objectPath } from "../http/resource-path.js";
import { restoreNumbers } from "../schema/numbers.js";
import type { Schema } from "../schema/schema.js";
import { encodeApplyBody } from "./apply-body.js";
import { describeObject, metaText, withType, type Identity, type TypeMeta } from "./identity.js";
import { hasStatus, isAbsent, notServed, withAdvice } from "./refusals.js";

/** The objects of one kind: in a namespace or, with none, everywhere. */
export interface Collection extends TypeMeta {
  readonly plural: string;
  readonly namespace?: string | undefined;
  /** Where it is known, it tells a large float in a reply from an integer. */
  readonly schema?: Schema | undefined;
}

/** One object's place in the API. The namespace is undefined only if the kind is cluster-scoped. */
export interface ObjectRef extends Collection, Identity {
  readonly subresource?: string | undefined;
}

/** What an object must have for a write to go through. */
export interface Preconditions {
  readonly uid?: string | undefined;
  readonly resourceVersion?: string | undefined;
}

export interface ListQuery {
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
  /** Lists what was stored at this `resourceVersion`. It fails with 410 if the server no longer knows. */
  readonly atVersion?: string | undefined;
  /** Asks for nothing but each object's metadata. A server may send more. */
  readonly metadataOnly?: boolean | undefined;
  /** Gets the server's warnings, in place of the user's hook. */
  readonly onWarning?: ((message: string) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface Page {
  /** With their `apiVersion` and `kind`. */
  readonly items: readonly JsonObject[];
  /** Of the whole list. */
  readonly resourceVersion: string | undefined;
}

export interface WriteOptions {
  readonly fieldManager: string;
  readonly dryRun?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Gets the server's warnings, in place of the user's hook. */
  readonly onWarning?: ((message: string) => void) | undefined;
}

export interface Deletion extends Preconditions {
  readonly propagationPolicy?: "Background" | "Foreground" | "Orphan" | undefined;
}

export interface Written {
  readonly object: JsonObject;
  readonly created: boolean;
  /** The body of the request, where that is at hand. */
  readonly sent?: string | undefined;
}

/** In objects. Pages are smaller only where their objects are large. */
const FULL_PAGE = 500;
/** Reading a page takes several times its size in memory, so a larger one is asked for again with fewer objects. */
const MAX_PAGE_BYTES = 32 * 2 ** 20;
/** Twenty of the largest Secrets still fit in a page. */
const SHRINK_BY = 25;
const GROW_BY = 4;
export const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
/** Fixed in the API server. */
const MAX_BODY_BYTES = 3 * 2 ** 20;

/** The API's verbs. Each is one request, or one a page, and decides nothing. */
export class Objects {
  readonly #api: Pick<Api, "send">;

  constructor(api: Pick<Api, "send">) {
    this.#api = api;
  }

  async get(ref: ObjectRef, signal: AbortSignal | undefined): Promise<JsonObject | undefined> {
    return (await unlessAbsent(this.#send(ref, { method: "GET", path: objectPath(ref), signal })))?.object;
  }

  /** One consistent list. It fails with 410 if its reader outlives the token for the next page. */
  async *pages(
    collection: Collection,
    { signal, metadataOnly, onWarning, atVersion, ...selectors }: ListQuery,
  ): AsyncGenerator<Page> {
    const { apiVersion, kind } = collection;
    const call = { method: "GET", path: collectionPath(collection), signal, onWarning } as const;
    const accept = metadataOnly ? METADATA_ONLY : undefined;
    const typed = (item: JsonObject): JsonObject =>
      metadataOnly ? { ...item, apiVersion, kind } : withType(restoreNumbers(collection.schema, item), collection);
    let token: string | undefined;
    for (let limit = FULL_PAGE; ;) {
      const { labelSelector, fieldSelector } = selectors;
      const past = atVersion && !token ? { resourceVersion: atVersion, resourceVersionMatch: "Exact" } : {};
      const query = { labelSelector, fieldSelector, limit: String(limit), continue: token, ...past };
      // A server that ignores `limit` gets all the room that any reply has.
      const maxReplyBytes = limit > 1 ? MAX_PAGE_BYTES : undefined;
      const reply = await this.#api.send({ ...call, query, accept, maxReplyBytes }).catch((error: unknown) => {
        if (limit > 1 && error instanceof ApiError && error.reason === "OversizedReply") return undefined;
        throw withNotServed(collection, error);
      });
      limit = nextLimit(limit, reply);
      if (!reply) continue;
      const page = readObject(call, reply, collection).object;
      token = metaText(page, "continue");
      const items = listMember(page, "items").filter(isObject).map(typed);
      yield { items, resourceVersion: metaText(page, "resourceVersion") };
      if (token === undefined) return;
    }
  }

  /** Each object once, however slow the reader: when the list expires, it starts again and passes over what was seen. */
  async *list(collection: Collection, query: ListQuery): AsyncGenerator<JsonObject> {
    const seen = new Set<string>();
    for (;;) {
      const seenBefore = seen.size;
      try {
        for await (const { items } of this.pages(collection, query)) {
          for (const item of items) {
            const key = `${metaText(item, "namespace") ?? ""}/${metaText(item, "name") ?? ""}`;
            if (seen.has(key)) continue;
            seen.add(key);
            yield item;
          }
        }
        return;
      } catch (error) {
        if (!hasStatus(error, 410) || seen.size === seenBefore) throw error;
      }
    }
  }

  create(ref: ObjectRef, object: JsonObject, options: WriteOptions): Promise<Written> {
    return this.#write(ref, "POST", "application/json", stringifyJson(object), options);
  }

  apply(ref: ObjectRef, body: JsonObject, force: boolean, options: WriteOptions): Promise<Written> {
    return this.#write(ref, "PATCH", "application/apply-patch+yaml", encodeApplyBody(body), options, String(force));
  }

  mergePatch(ref: ObjectRef, patch: JsonObject, options: WriteOptions): Promise<Written> {
    return this.#write(ref, "PATCH", "application/merge-patch+json", stringifyJson(patch), options);
  }

  jsonPatch(ref: ObjectRef, operations: readonly Json[], options: WriteOptions): Promise<Written> {
    return this.#write(ref, "PATCH", "application/json-patch+json", stringifyJson(operations), options);
  }

  /** Resolves with undefined if the object was absent. */
  delete(
    ref: ObjectRef,
    deletion: Deletion,
    options: Omit<WriteOptions, "fieldManager">,
  ): Promise<Written | undefined> {
    // Without a policy some kinds, such as Job, orphan their dependants.
    const { uid, resourceVersion, propagationPolicy = "Background" } = deletion;
    const { dryRun, signal, onWarning } = options;
    const body = JSON.stringify({
      apiVersion: "v1",
      kind: "DeleteOptions",
      propagationPolicy,
      preconditions: { uid, resourceVersion },
      dryRun: dryRun ? ["All"] : undefined,
    });
    const call = { method: "DELETE", path: objectPath(ref), body, signal, onWarning } as const;
    return unlessAbsent(this.#send(ref, call));
  }

  #write(
    ref: ObjectRef,
    method: "POST" | "PATCH",
    contentType: string,
    body: string,
    { fieldManager, dryRun, signal, onWarning }: WriteOptions,
    force?: string,
  ): Promise<Written> {
    // No character takes more than three bytes, so most bodies need no counting.
    if (body.length * 3 > MAX_BODY_BYTES && Buffer.byteLength(body) > MAX_BODY_BYTES) {
      const message = `${describeObject(ref)} is too large to send: a server takes at most ${MAX_BODY_BYTES} bytes.`;
      return Promise.reject(new ApiError(message, { status: 413, reason: "RequestEntityTooLarge" }));
    }
    const path = method === "POST" ? collectionPath(ref) : objectPath(ref);
    const query = { fieldManager, force, dryRun: dryRun ? "All" : undefined };
    return this.#send(ref, { method, path, query, contentType, body, signal, onWarning });
  }

  #send(type: Collection, call: ApiCall): Promise<Written> {
    return this.#api.send(call).then(
      (reply) => readObject(call, reply, type),
      (error: unknown) => {
        throw withNotServed(type, error);
      },
    );
  }
}

/** How many objects to ask for, to fill half the room. There is no reply if the last page did not fit. */
function nextLimit(limit: number, reply: ApiReply | undefined): number {
  const factor = reply ? Math.min(MAX_PAGE_BYTES / 2 / reply.size, GROW_BY) : 1 / SHRINK_BY;
  return Math.min(Math.ceil(limit * factor), FULL_PAGE);
}

function withNotServed(type: TypeMeta, error: unknown): unknown {
  return hasStatus(error, 404) && !isAbsent(error) ? withAdvice(error, notServed(type).message) : error;
}

function readObject(call: ApiCall, { status, body }: ApiReply, { schema }: Collection): Written {
  if (isObject(body) && (call.method === "DELETE" || isObject(body.metadata))) {
    return { object: restoreNumbers(schema, body), created: status === 201, sent: call.body };
  }
  const message = `${call.method} ${call.path}: the reply (${status}) is not a Kubernetes object.`;
  throw new ApiError(message, { status, reason: "InvalidReply" });
}

/** The field selector for the one object of this name. */
export function nameSelector(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
}

async function unlessAbsent<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}
