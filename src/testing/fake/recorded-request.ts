import type { TransportRequest } from "../../http/transport.js";
import { metaText } from "./objects/metadata.js";
import { isSet } from "./server/call.js";
import type { Served } from "./server/serve.js";

/** A request that a fake cluster received. What does not apply to it is left out. */
export interface RecordedRequest {
  /**
   * `apply` is a server-side apply, `patch` any other patch and `update` a PUT. `other` is whatever is not about the
   * objects of a known kind, such as discovery.
   */
  readonly verb: "get" | "list" | "create" | "update" | "patch" | "apply" | "delete" | "other";
  /** As in `Deployment`. */
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** `status` or `scale`. */
  readonly subresource?: string;
  readonly fieldManager?: string;
  /** Of an apply. */
  readonly force?: boolean;
  readonly dryRun?: true;
  /** Of a `list` that is a watch. */
  readonly watch?: true;
  /** The request's body, parsed. */
  readonly body?: unknown;
  /** The HTTP status of the reply. */
  readonly status: number;
  readonly method: TransportRequest["method"];
  /** With its query. */
  readonly path: string;
}

export function record({ method, path }: TransportRequest, { call, response }: Served): RecordedRequest {
  const http = { status: response.status, method, path };
  if (!call) return { verb: "other", ...http };
  const { verb, kind, namespace, subresource, dryRun, watch, body } = call;
  const [name, fieldManager] = [call.name || metaText(body, "name"), call.query.get("fieldManager")];
  return {
    verb,
    kind: kind.kind,
    ...(namespace && { namespace }),
    ...(name && { name }),
    ...(subresource && { subresource }),
    ...(fieldManager && { fieldManager }),
    ...(verb === "apply" && { force: isSet(call.query, "force") }),
    ...(dryRun && { dryRun }),
    ...(watch && { watch }),
    // The store may hold parts of the original.
    ...(body !== undefined && { body: structuredClone(body) }),
    ...http,
  };
}
