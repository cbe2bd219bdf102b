import type { TransportRequest, TransportResponse } from "../../http/transport.js";
import { member, type JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { describeApi } from "../catalog/discovery.js";
import { withManagedFields } from "../objects/metadata.js";
import { replicasOf, replicasPath, toScale } from "../objects/scale.js";
import { notFound, notModelled, Refusal, subjectOf } from "../refusal.js";
import { readCall, type Call } from "./call.js";
import { deleteObject } from "./delete.js";
import { listObjects } from "./list.js";
import type { Store } from "./store.js";
import { writeObject } from "./write.js";

export interface Served {
  /** Undefined if the request was not for objects of a known kind. */
  readonly call: Call | undefined;
  readonly response: TransportResponse;
}

/** Answers one request, as a whole and at once. */
export function serve(store: Store, request: TransportRequest): Served {
  let call: Call | undefined;
  try {
    // The host is never contacted: `URL` only needs one.
    const url = new URL(`http://fake.invalid${request.path}`);
    call = readCall(store.catalog, request, url);
    return { call, response: call ? answer(store, call) : describe(store, request.method, url.pathname) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { call, response: reply(error.code, error.toStatus()) };
  }
}

function describe(store: Store, method: string, path: string): TransportResponse {
  const document = method === "GET" ? describeApi(store.catalog.all(), path.replace(/\/$/, "")) : undefined;
  if (document) return reply(200, document);
  if (!/^\/(apis?|openapi\/v3)\//.test(path)) throw notModelled(`${method} ${path}`);
  const hint = "The fake cluster serves only the kinds given to createFakeCluster, and those of CRDs applied to it.";
  return { status: 404, headers: { "content-type": "text/plain" }, body: `404 page not found. ${hint}\n` };
}

function answer(store: Store, call: Call): TransportResponse {
  const { verb, kind, namespace, name, subresource, query } = call;
  if (/^(true|1)$/.test(query.get("watch") ?? "")) throw notModelled("watches");
  if (verb === "list") return reply(200, listObjects(store, kind, namespace, query));
  if (verb === "get") return reply(200, read(store, call));
  if (verb === "delete" && !name) throw notModelled("deleting a collection");
  if ((verb === "create") !== !name || (kind.namespaced && !namespace) || (verb === "delete" && subresource)) {
    throw new Refusal(405, "MethodNotAllowed", "the server does not allow this method on the requested resource", {});
  }
  if (verb === "delete") return reply(200, deleteObject(store, call, call.dryRun, member(call.body, "preconditions")));
  const warnings: string[] = [];
  const { created, body } = writeObject(store, call, (text) => warnings.push(`299 - ${JSON.stringify(text)}`));
  return reply(created ? 201 : 200, body, warnings);
}

function read(store: Store, call: Call): JsonObject {
  const { kind, name, subresource } = call;
  const live = store.get(call);
  if (!live) throw notFound(subjectOf(kind, name));
  if (subresource !== "scale") return withManagedFields(live);
  if (replicasOf(kind, live.object, "spec") !== undefined) return toScale(kind, live).object;
  const message = `the spec replicas field ${JSON.stringify(replicasPath(kind, "spec"))} does not exist`;
  throw new Refusal(500, "InternalError", `Internal error occurred: ${message}`, { causes: [{ message }] });
}

function reply(status: number, body: JsonObject, warning: readonly string[] = []): TransportResponse {
  const headers = { "content-type": "application/json", ...(warning.length > 0 && { warning }) };
  return { status, headers, body: stringifyJson(body) };
}
