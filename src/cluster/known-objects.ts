import type { JsonObject } from "../base/json.js";
import { metaText, type TypeMeta } from "./identity.js";

/** A change to one object. A deletion that was found after a gap has only the object's type and identifying metadata. */
export interface ObjectEvent<T> {
  readonly type: "added" | "modified" | "deleted";
  readonly object: T;
}

type Events = ObjectEvent<JsonObject>[];

/** What a watch has reported, so that it can tell what is news. It holds two short strings for each object. */
export class KnownObjects {
  readonly #type: TypeMeta;
  /** From `namespace/name` to `uid/resourceVersion`. */
  readonly #stamps = new Map<string, string>();

  constructor(type: TypeMeta) {
    this.#type = type;
  }

  static keyOf(object: JsonObject): string {
    return joined(metaText(object, "namespace"), metaText(object, "name"));
  }

  get size(): number {
    return this.#stamps.size;
  }

  keys(): Set<string> {
    return new Set(this.#stamps.keys());
  }

  /** Takes note of an object that exists. One that has replaced another under its name is a deletion and an addition. */
  put(object: JsonObject): Events {
    const key = KnownObjects.keyOf(object);
    const uid = metaText(object, "uid") ?? "";
    const stamp = joined(uid, metaText(object, "resourceVersion"));
    const before = this.#stamps.get(key);
    if (before === stamp) return [];
    const isSame = before?.startsWith(`${uid}/`);
    const replaced = isSame ? [] : this.removeUnseen(key);
    this.#stamps.set(key, stamp);
    return [...replaced, { type: isSame ? "modified" : "added", object }];
  }

  remove(object: JsonObject): Events {
    return this.#stamps.delete(KnownObjects.keyOf(object)) ? [{ type: "deleted", object }] : [];
  }

  /** Forgets an object whose deletion was not seen. */
  removeUnseen(key: string): Events {
    const stamp = this.#stamps.get(key);
    if (stamp === undefined) return [];
    this.#stamps.delete(key);
    const [namespace, name = ""] = key.split("/");
    const [uid = "", resourceVersion = ""] = stamp.split("/");
    const { apiVersion, kind } = this.#type;
    const metadata = { name, ...(namespace && { namespace }), uid, resourceVersion };
    return [{ type: "deleted", object: { apiVersion, kind, metadata } }];
  }
}

/** `join` makes one flat string. A template would make a tree that keeps its parts, at twice the size. */
function joined(first = "", second = ""): string {
  return [first, second].join("/");
}
