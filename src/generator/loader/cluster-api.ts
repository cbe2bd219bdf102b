import { member, type Json, type JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { CRDS } from "../../cluster/crds.js";
import { Objects } from "../../cluster/objects.js";
import { servedVersions, type ServedVersion } from "../../cluster/served-resources.js";
import { Api } from "../../http/api.js";
import { ApiError } from "../../http/api-error.js";
import { InputError } from "../../reader/input-error.js";
import { MAX_SOURCE_BYTES } from "../../reader/limits.js";

/** Which cluster, as kubectl's flags say it. */
export interface ClusterAccess {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
}

/** This user may not read it, or this server is too old to have it. */
const OUT_OF_REACH = [403, 404];

/** What the generator reads from a cluster. Every refusal is an `InputError`. */
export class ClusterApi {
  readonly #api: Api;
  readonly #sender: Pick<Api, "send">;

  constructor({ kubeconfig, context }: ClusterAccess, signal?: AbortSignal) {
    // A person is waiting, so it gives up sooner than an applier would.
    const retry = { deadline: 3000, maxDelay: 1000 };
    this.#api = new Api({ kubeConfigFile: kubeconfig, context, retry, timeout: 60_000, onWarning: () => undefined });
    this.#sender = {
      send: (call) => this.#api.send({ ...call, signal: signal ?? call.signal, maxReplyBytes: MAX_SOURCE_BYTES }),
    };
  }

  versions(): Promise<ServedVersion[]> {
    return servedVersions(this.#sender).catch(refuse);
  }

  document(path: string): Promise<Json | undefined> {
    return this.#get(path).catch(refuse);
  }

  /** The list of OpenAPI v3 documents; undefined if there is only v2. */
  openApiIndex(): Promise<Json | undefined> {
    return this.#get("/openapi/v3").catch((error: unknown) => (isOutOfReach(error) ? undefined : refuse(error)));
  }

  /** Resolves with false if this user may not list CRDs. */
  async forEachCrd(part: "whole" | "metadata", visit: (crd: JsonObject) => void): Promise<boolean> {
    let begun = false;
    try {
      for await (const crd of new Objects(this.#sender).list(CRDS, { metadataOnly: part === "metadata" })) {
        begun = true;
        visit(crd);
      }
      return true;
    } catch (error) {
      return !begun && isOutOfReach(error) ? false : refuse(error);
    }
  }

  /** Text that changes whenever a schema in the cluster does. */
  async fingerprint(): Promise<string> {
    const index = await this.openApiIndex();
    const marks = [index ?? null];
    // OpenAPI trails a CRD by a moment, and never shows its deprecation.
    const listed = await this.forEachCrd("metadata", (crd) =>
      marks.push(member(crd.metadata, "resourceVersion") ?? null),
    );
    if (index === undefined && !listed) marks.push((await this.document("/openapi/v2")) ?? null);
    return stringifyJson(marks);
  }

  close(): Promise<void> {
    return this.#api.close();
  }

  async #get(path: string): Promise<Json | undefined> {
    return (await this.#sender.send({ method: "GET", path })).body;
  }
}

function isOutOfReach(error: unknown): boolean {
  return error instanceof ApiError && OUT_OF_REACH.includes(error.status);
}

function refuse(error: unknown): never {
  throw error instanceof ApiError ? new InputError([{ file: "cluster", message: error.message }]) : error;
}
