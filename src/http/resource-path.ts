import { InvalidConfigError } from "../base/invalid-config-error.js";
import { splitApiVersion } from "../schema/kind.js";
import { printable } from "../base/printable.js";

interface CollectionAddress {
  readonly apiVersion: string;
  readonly plural: string;
  readonly namespace?: string | undefined;
}

interface ObjectAddress extends CollectionAddress {
  readonly name: string;
  readonly subresource?: string | undefined;
}

const PLAIN = /^[a-z0-9][a-z0-9.-]*$/;

/** The URL path of all the objects of a kind. No part can add a segment, remove one, or start a query. */
export function collectionPath({ apiVersion, plural, namespace }: CollectionAddress): string {
  const inNamespace = namespace === undefined ? "" : `/namespaces${segment("metadata.namespace", namespace)}`;
  return groupVersionPath(apiVersion) + inNamespace + segment("plural", plural);
}

/** The URL path of one object. Without a name it throws, since the same verb on the collection would reach them all. */
export function objectPath(address: ObjectAddress): string {
  const path = collectionPath(address) + segment("metadata.name", address.name);
  return address.subresource === undefined ? path : path + segment("subresource", address.subresource);
}

/** As in `/apis/apps/v1`, or `/api/v1` for the core group. */
export function groupVersionPath(apiVersion: string): string {
  const { group, version } = splitApiVersion(apiVersion);
  return (apiVersion.includes("/") ? groupPath(group) : "/api") + segment("apiVersion", version);
}

/** As in `/apis/apps`. */
export function groupPath(group: string): string {
  return `/apis${segment("apiVersion", group)}`;
}

function segment(path: string, text: unknown): string {
  if (typeof text !== "string" || text === "")
    throw new InvalidConfigError(path, "must be a string that is not empty.");
  if (PLAIN.test(text)) return `/${text}`;
  // The server decodes a path before it splits it, so escaping these would not make them safe.
  if (text === "." || text === ".." || /[/%]|\p{Surrogate}/u.test(text)) {
    const rule = 'it may not be "." or "..", or hold "/", "%" or half a surrogate pair';
    throw new InvalidConfigError(path, `${printable(JSON.stringify(text))} cannot be part of a URL path: ${rule}.`);
  }
  return `/${encodeURIComponent(text).replaceAll("%3A", ":")}`;
}

/** The query with its `?`, or nothing if every value is undefined. Its keys are the API's own words. */
export function queryString(query: Readonly<Record<string, string | undefined>> = {}): string {
  let text = "";
  for (const key of Object.keys(query)) {
    const value = query[key];
    if (value === undefined) continue;
    if (!value.isWellFormed()) throw new InvalidConfigError(key, "holds half a surrogate pair.");
    text += `${text ? "&" : "?"}${key}=${encodeURIComponent(value)}`;
  }
  return text;
}
