import type { TransportRequest } from "../../../http/transport.js";
import { listMember, type Json } from "../../../base/json.js";
import { tryParseJson } from "../../../base/json-text.js";
import type { Kind } from "../../../schema/kind.js";
import type { Catalog } from "../catalog/catalog.js";
import { badRequest, notModelled, Refusal } from "../refusal.js";
import type { Address } from "../store/store.js";

/** A request for objects. `name` is empty for a collection. */
export interface Call extends Address {
  readonly verb: "get" | "list" | "create" | "update" | "patch" | "apply" | "delete";
  readonly subresource: string | undefined;
  readonly query: URLSearchParams;
  readonly contentType: string;
  readonly body: Json | undefined;
  readonly dryRun: boolean;
  /** Of a list. */
  readonly watch: boolean;
  /** The client accepts `PartialObjectMetadata`. */
  readonly metadataOnly: boolean;
}

const RESOURCE = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))\/(.+)$/;
const MAX_BODY_BYTES = 3_145_728;
/** A string, or the mark that YAML wants before a very long key. */
const STRING_OR_KEY_MARK = /("[^"\\]*(?:\\.[^"\\]*)*")|\? /g;

/** What a request asks of which object; undefined if its path is not that of a kind in the catalog. */
export function readCall(catalog: Catalog, request: TransportRequest, url: URL): Call | undefined {
  const [, core, grouped, rest] = RESOURCE.exec(url.pathname) ?? [];
  const segments = rest?.split("/").map(decodeSegment) ?? [];
  const scoped = segments[0] === "namespaces" && segments.length > 2 && !/^(status|finalize)$/.test(segments[2] ?? "");
  const namespace = (scoped && segments[1]) || "";
  const [plural = "", name = "", ...below] = scoped ? segments.slice(2) : segments;
  const kind = catalog.byPlural(core ?? grouped ?? "", plural);
  if (!kind || (scoped ? !kind.namespaced : kind.namespaced && name !== "")) return undefined;
  const subresource = below.join("/") || undefined;
  if (subresource !== undefined && !hasSubresource(kind, subresource)) return undefined;

  const contentType = request.headers["content-type"]?.replace(/;.*/, "") ?? "";
  const verb = verbOf(request.method, name, contentType);
  const { searchParams: query } = url;
  const body = request.body ? readBody(request.body, verb === "apply") : undefined;
  const dryRun = query.has("dryRun") || (verb === "delete" && listMember(body, "dryRun").length > 0);
  const watch = verb === "list" && isSet(query, "watch");
  const metadataOnly = /^[^,]*;as=PartialObjectMetadata/.test(request.headers.accept ?? "");
  return { verb, kind, namespace, name, subresource, query, contentType, body, dryRun, watch, metadataOnly };
}

/** Whether a boolean parameter is true, which for a server is anything but `false` and `0`. */
export function isSet(query: URLSearchParams, name: string): boolean {
  return query.has(name) && !/^(false|0)$/i.test(query.get(name) ?? "");
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw badRequest(`the path holds an invalid escape in ${JSON.stringify(segment)}`);
  }
}

function hasSubresource(kind: Kind, subresource: string): boolean {
  if (subresource === "status" || subresource === "scale") return Boolean(kind[subresource]);
  if (kind.custom) return false;
  throw notModelled(`the subresource ${JSON.stringify(subresource)}`);
}

function verbOf(method: TransportRequest["method"], name: string, contentType: string): Call["verb"] {
  if (method === "GET") return name ? "get" : "list";
  if (method === "PATCH") return contentType === "application/apply-patch+yaml" ? "apply" : "patch";
  return ({ POST: "create", PUT: "update", DELETE: "delete" } as const)[method];
}

function readBody(text: string, yaml: boolean): Json {
  if (Buffer.byteLength(text) > MAX_BODY_BYTES) {
    throw new Refusal(413, "RequestEntityTooLarge", `Request entity too large: limit is ${MAX_BODY_BYTES}`);
  }
  if (!/^\s*[{[]/.test(text) && yaml) throw notModelled("a body in YAML other than JSON");
  const body = tryParseJson(yaml && text.includes('? "') ? text.replace(STRING_OR_KEY_MARK, "$1") : text);
  if (body === undefined) throw badRequest(`error decoding ${yaml ? "YAML" : "the body"}: it is not valid JSON`);
  return body;
}
