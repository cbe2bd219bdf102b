import type { JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import type { TransportRequest, TransportResponse } from "../../../http/transport.js";
import type { Catalog } from "../catalog/catalog.js";
import { describeApi } from "../catalog/discovery.js";
import { asPartialMetadata, withManagedFields } from "../objects/metadata.js";
import { replicasOf, replicasPath, toScale } from "../objects/scale.js";
import { notFound, notModelled, Refusal, subjectOf } from "../refusal.js";
import type { Store } from "../store/store.js";
import { readCall, type Call } from "./call.js";
import { answerDelete } from "./delete.js";
import { listObjects } from "./list.js";
import type { ServerState } from "./state.js";
import { Watch } from "./watch.js";
import { writeObject } from "./write.js";

export interface Served {
  /** Undefined if the request was not for objects of a known kind. */
  readonly call: Call | undefined;
  readonly response: TransportResponse;
  /** The body of a watch, in place of the response's. */
  readonly events?: AsyncIterable<Uint8Array>;
}

/**
 * Answers one request at once. The reply shows that moment, though the controllers have done their work by the time
 * it is returned. A watch is served only to a caller that can stream.
 */
export function serve(state: ServerState, request: TransportRequest, canStream = false): Served {
  let call: Call | undefined;
  try {
    // The host is never contacted: `URL` only needs one.
    const url = new URL(`http://fake.invalid${request.path}`);
    call = readCall(state.catalog, request, url);
    if (!call) return { call, response: describe(state.catalog, request.method, url.pathname) };
    if (!call.watch) return { call, response: answer(state, call) };
    if (!canStream) throw notModelled("watches through request(), which cannot stream");
    return { call, response: reply(200, {}), events: new Watch(state, call, request.signal) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { call, response: reply(error.status.code, error.status) };
  } finally {
    state.runControllers();
  }
}

function describe(catalog: Catalog, method: string, path: string): TransportResponse {
  const document = method === "GET" ? describeApi(catalog.all, path.replace(/\/$/, "")) : undefined;
  if (document) return reply(200, document);
  if (!/^\/(apis?|openapi\/v3)\//.test(path)) throw notModelled(`${method} ${path}`);
  const hint = "The fake cluster serves only the kinds given to createFakeCluster, and those of CRDs applied to it.";
  return { status: 404, headers: { "content-type": "text/plain" }, body: `404 page not found. ${hint}\n` };
}

function answer(state: ServerState, call: Call): TransportResponse {
  const { verb, kind, namespace, name, subresource } = call;
  const shown = (object: JsonObject): JsonObject => (call.metadataOnly ? asPartialMetadata(object) : object);
  if (verb === "list") return reply(200, listObjects(state, call));
  if (verb === "get") return reply(200, shown(read(state.store, call)));
  if (verb === "delete" && !name) throw notModelled("deleting a collection");
  if ((verb === "create") !== !name || (kind.namespaced && !namespace) || (verb === "delete" && subresource)) {
    throw new Refusal(405, "MethodNotAllowed", "the server does not allow this method on the requested resource", {});
  }
  if (verb === "delete") return reply(200, answerDelete(state.store, call));
  const warnings: string[] = [];
  const { created, body } = writeObject(state, call, (text) => warnings.push(`299 - ${JSON.stringify(text)}`));
  return reply(created ? 201 : 200, shown(body), warnings);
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
