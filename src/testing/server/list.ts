import type { Owned } from "../../merge/ownership.js";
import type { JsonObject } from "../../base/json.js";
import type { Kind } from "../../schema/kind.js";
import { metaMap, withManagedFields } from "../objects/metadata.js";
import { badRequest, notModelled } from "../refusal.js";
import { readLabelSelector } from "./label-selector.js";
import { keyOf, type Store } from "./store.js";

/** One page of a list. Later pages show the objects as they are by then, where a server shows a snapshot. */
export function listObjects(store: Store, kind: Kind, namespace: string, query: URLSearchParams): JsonObject {
  if (query.get("fieldSelector")) throw notModelled("field selectors");
  const matches = readLabelSelector(query.get("labelSelector") ?? "");
  const after = Buffer.from(query.get("continue") ?? "", "base64url").toString();
  if (query.get("continue") && !after.includes("/")) throw badRequest("invalid continue token");
  const limit = Number(query.get("limit")) > 0 ? Number(query.get("limit")) : Infinity;

  const items: JsonObject[] = [];
  let [last, more] = ["", false];
  for (const address of store.addresses(kind, namespace).filter((candidate) => keyOf(candidate) > after)) {
    const stored = store.get(address) as Owned;
    if (!matches(metaMap(stored.object, "labels"))) continue;
    more = items.length >= limit;
    if (more) break;
    items.push(asItem(kind, withManagedFields(stored)));
    last = keyOf(address);
  }
  const next = more && { continue: Buffer.from(last).toString("base64url") };
  const metadata = { resourceVersion: store.revision, ...next };
  return { kind: `${kind.kind}List`, apiVersion: kind.apiVersion, metadata, items };
}

/** The items of a built-in list do not name their type. */
function asItem({ custom }: Kind, object: JsonObject): JsonObject {
  const { apiVersion, kind, ...rest } = object;
  return custom ? object : rest;
}
