import { gunzipSync, gzipSync } from "node:zlib";
import type { JsonObject } from "../../../base/json.js";
import { annotationOf, groupKindOf, metaText } from "../../../cluster/identity.js";
import { identityOf } from "../../intent/live-object.js";
import type { Standing } from "../group.js";
import { ADOPTED } from "../marks.js";

/** A member as the record lists it. */
export interface Listed extends Standing {
  readonly groupKind: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  /** Its annotation of that name, as it was then. */
  readonly adopted: string;
}

/** This is stored, so it may only gain items at its end. */
type Row = [
  groupKind: string,
  namespace: string,
  name: string,
  uid: string,
  shared: boolean,
  createOnly: boolean,
  adopted?: string,
];

/** Several times what a Secret can hold, once that is unpacked. */
const MAX_BYTES = 32 * 2 ** 20;

/** The members of a set. A plain apply removes a member's marks, and only this then tells that it still belongs. */
export class Inventory {
  /** By uid. */
  readonly #members = new Map<string, Listed>();

  /** Takes gzipped JSON, in base64. Throws if it is anything else. */
  constructor(stored = "") {
    const text = stored ? gunzipSync(Buffer.from(stored, "base64"), { maxOutputLength: MAX_BYTES }).toString() : "[]";
    for (const [groupKind, namespace, name, uid, shared, createOnly, adopted = ""] of JSON.parse(text) as Row[]) {
      this.#members.set(uid, { groupKind, namespace, name, uid, shared, createOnly, adopted });
    }
  }

  get all(): Listed[] {
    return [...this.#members.values()];
  }

  /** The same for the same members. */
  get text(): string {
    const rows = this.all.map((it): Row => [
      it.groupKind,
      it.namespace,
      it.name,
      it.uid,
      it.shared,
      it.createOnly,
      it.adopted,
    ]);
    return `[${rows
      .map((row) => JSON.stringify(row))
      .sort()
      .join()}]`;
  }

  get stored(): string {
    return gzipSync(this.text).toString("base64");
  }

  get(object: JsonObject): Listed | undefined {
    return this.#members.get(metaText(object, "uid") ?? "");
  }

  put(object: JsonObject, { shared, createOnly }: Standing): void {
    const identity = identityOf(object);
    const { name, namespace = "" } = identity;
    const uid = metaText(object, "uid") ?? "";
    const adopted = annotationOf(object, ADOPTED);
    this.#members.set(uid, { groupKind: groupKindOf(identity), namespace, name, uid, shared, createOnly, adopted });
  }

  remove(uid: string | undefined): void {
    this.#members.delete(uid ?? "");
  }
}
