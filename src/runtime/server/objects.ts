import type { Api, ApiCall } from "../../http/api.js";
import { ApiError } from "../../http/api-error.js";
import { resourcePath } from "../../http/resource-path.js";
import { isObject, listMember, member, type Json, type JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { metaText, withType, type Identity } from "../live-object.js";
import { encodeApplyBody } from "../wire/encode-body.js";
import type { Preconditions } from "../wire/intent.js";
import { hasStatus, isAbsent, notServed, withAdvice } from "./refusals.js";

/** One object's place in the API. The namespace is undefined only if the kind is cluster-scoped. */
export interface ObjectRef extends Identity {
  readonly plural: string;
  readonly subresource?: string | undefined;
}

export interface WriteOptions {
  readonly fieldManager: string;
  readonly dryRun?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface Written {
  readonly object: JsonObject;
  readonly created: boolean;
  /** The object as the server sent it, where that is at hand. */
  readonly text?: string | undefined;
}

export interface Deletion extends Preconditions {
  readonly propagationPolicy?: "Background" | "Foreground" | "Orphan" | undefined;
  readonly dryRun?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

const PAGE_SIZE = 500;

/** The API's verbs. Each is one request, or one a page, and decides nothing. */
export class Objects {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  async get(ref: ObjectRef, signal: AbortSignal | undefined): Promise<JsonObject | undefined> {
    return (await unlessAbsent(this.#send(ref, { method: "GET", signal })))?.object;
  }

  async *list(
    ref: Omit<ObjectRef, "name">,
    labelSelector: string | undefined,
    signal: AbortSignal | undefined,
  ): AsyncGenerator<JsonObject> {
    let token: string | undefined;
    do {
      const query = { labelSelector, limit: String(PAGE_SIZE), continue: token };
      const { object: page } = await this.#send(ref, { method: "GET", query, signal });
      for (const item of listMember(page, "items")) yield withType(item as JsonObject, ref);
      token = metaText(page, "continue");
    } while (token !== undefined);
  }

  create({ name, ...collection }: ObjectRef, object: JsonObject, options: WriteOptions): Promise<Written> {
    return this.#write(collection, "POST", "application/json", stringifyJson(object), options);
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

  /** Resolves with false if the object was absent. */
  async delete(ref: ObjectRef, deletion: Deletion): Promise<boolean> {
    // Without a policy some kinds, such as Job, orphan their dependants.
    const { uid, resourceVersion, propagationPolicy = "Background", dryRun, signal } = deletion;
    const options = {
      propagationPolicy,
      preconditions: { uid, resourceVersion },
      dryRun: dryRun ? ["All"] : undefined,
    };
    const body = JSON.stringify({ apiVersion: "v1", kind: "DeleteOptions", ...options });
    return (await unlessAbsent(this.#send(ref, { method: "DELETE", body, signal }))) !== undefined;
  }

  #write(
    ref: Omit<ObjectRef, "name">,
    method: ApiCall["method"],
    contentType: string,
    body: string,
    { fieldManager, dryRun, signal }: WriteOptions,
    force?: string,
  ): Promise<Written> {
    const query = { fieldManager, force, dryRun: dryRun ? "All" : undefined };
    return this.#send(ref, { method, query, contentType, body, signal });
  }

  async #send(ref: Omit<ObjectRef, "name">, call: Omit<ApiCall, "path">): Promise<Written> {
    const { method, query, contentType, signal } = call;
    const path = resourcePath(ref);
    try {
      const { status, body, text } = await this.#api.send({
        method,
        path,
        query,
        contentType,
        body: call.body,
        signal,
      });
      if (isObject(body) && (method === "DELETE" || isObject(member(body, "metadata")))) {
        return { object: body, created: status === 201, text };
      }
      const message = `${method} ${path}: the reply (${status}) is not a Kubernetes object.`;
      throw new ApiError(message, { status, reason: "InvalidReply" });
    } catch (error) {
      if (!hasStatus(error, 404) || isAbsent(error)) throw error;
      throw withAdvice(error, notServed(ref.apiVersion, ref.kind).message);
    }
  }
}

async function unlessAbsent<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}
