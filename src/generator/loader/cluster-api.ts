import { Api } from "../../http/api.js";
import { ApiError } from "../../http/api-error.js";
import { listMember, member, type Json } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { InputError } from "../../reader/input-error.js";
import { MAX_SOURCE_BYTES } from "../../reader/limits.js";

/** Which cluster, as kubectl's flags say it. */
export interface ClusterAccess {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
}

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/** Reads from a cluster. A person is waiting, so it gives up sooner than an applier would. */
export class ClusterApi {
  readonly #api: Api;
  readonly #signal: AbortSignal | undefined;

  constructor({ kubeconfig, context }: ClusterAccess, signal?: AbortSignal) {
    const retry = { deadline: 3000, maxDelay: 1000 };
    this.#api = new Api({ kubeConfigFile: kubeconfig, context, retry, timeout: 60_000, onWarning: () => undefined });
    this.#signal = signal;
  }

  /** Resolves with undefined if the server's status is one of `tolerated`; other faults are an `InputError`. */
  async get(path: string, tolerated: readonly number[] = [], accept?: string): Promise<Json | undefined> {
    try {
      const call = { path, accept, signal: this.#signal, maxReplyBytes: MAX_SOURCE_BYTES };
      return (await this.#api.send({ method: "GET", ...call })).body;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (tolerated.includes(error.status)) return undefined;
      throw new InputError([{ file: "cluster", message: error.message }]);
    }
  }

  /** Gives each CRD to `visit`, a page at a time. Resolves with false if this user may not list them. */
  async forEachCrd(part: "whole" | "metadata", visit: (crd: Json) => void): Promise<boolean> {
    const [limit, accept] = part === "whole" ? [100, undefined] : [5000, METADATA_ONLY];
    for (let next: Json | undefined = ""; typeof next === "string";) {
      const query = `?limit=${limit}${next && `&continue=${encodeURIComponent(next)}`}`;
      const page: Json | undefined = await this.get(CRDS + query, next ? [] : [403, 404], accept);
      if (page === undefined) return false;
      listMember(page, "items").forEach(visit);
      next = member(member(page, "metadata"), "continue") || undefined;
    }
    return true;
  }

  /** Text that changes whenever a schema in the cluster does. */
  async fingerprint(): Promise<string> {
    const index = await this.get("/openapi/v3", [403, 404]);
    const marks: unknown[] = [index];
    // OpenAPI trails a CRD by a moment, and never shows its deprecation.
    const listed = await this.forEachCrd("metadata", (crd) =>
      marks.push(member(member(crd, "metadata"), "resourceVersion")),
    );
    if (index === undefined && !listed) marks.push(await this.get("/openapi/v2"));
    return stringifyJson(marks as Json);
  }

  close(): Promise<void> {
    return this.#api.close();
  }
}
