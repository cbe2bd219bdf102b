import type { KindConstructor } from "../builder/resource-types.js";
import { ApiError } from "../http/api-error.js";
import { readReply } from "../http/reply.js";
import { objectPath, queryString } from "../http/resource-path.js";
import type { TransportResponse } from "../http/transport.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { validate } from "../merge/validate.js";
import { isEmpty, isObject, type Json, type JsonObject } from "../base/json.js";
import { stringifyJson } from "../base/json-text.js";
import type { Kind } from "../schema/kind.js";
import { printable } from "../base/printable.js";
import { anySchema } from "../schema/schema.js";
import type { FakeCluster } from "./fake-cluster-types.js";
import { metaText, withManagedFields } from "./objects/metadata.js";
import { Refusal } from "./refusal.js";
import { seedObject } from "./server/seed.js";
import { serve } from "./server/serve.js";
import type { Address, Store } from "./server/store.js";

type Outsider = Pick<FakeCluster, "get" | "list" | "seed" | "update" | "delete">;

/** The methods with which a test plays every other client of a fake cluster. */
export function outsider(store: Store): Outsider {
  const read = <Result>(address: Address): Result => {
    const stored = store.get(address);
    return structuredClone(stored && withManagedFields(stored)) as Result;
  };
  const send = (method: "PATCH" | "DELETE", address: Address, suffix = "", body: Json = {}): Json => {
    const { kind, name, namespace } = address;
    const path = objectPath({ ...kind, name, namespace: namespace || undefined }) + suffix;
    const headers = { "content-type": "application/merge-patch+json" };
    return bodyOf(`${method} ${path}`, serve(store, { method, path, headers, body: stringifyJson(body) }).response);
  };

  return {
    get: (kind, name, namespace) => read(addressOf(servedKind(store, kind), name, namespace)),
    list: (kind, namespace = "") => store.addresses(servedKind(store, kind), namespace).map(read<never>),
    seed(object, { fieldManager } = {}) {
      const manifest = plain(object);
      const address = locate(store, manifest);
      try {
        seedObject(store, address, manifest, fieldManager);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        bodyOf("seed", { status: error.code, headers: {}, body: stringifyJson(error.toStatus()) });
      }
      return read(address);
    },
    update(object, patch, { fieldManager = "someone-else" } = {}) {
      const address = locate(store, plain(object));
      const whole = plain(patch);
      const query = queryString({ fieldManager, fieldValidation: "Strict" });
      const { status, ...rest } = whole;
      if (!address.kind.status || status === undefined) return send("PATCH", address, query, whole) as never;
      if (!isEmpty(rest)) send("PATCH", address, query, rest);
      return send("PATCH", address, `/status${query}`, { status }) as never;
    },
    delete: (object) => void send("DELETE", locate(store, plain(object))),
  };
}

function bodyOf(label: string, response: TransportResponse): Json {
  const reply = readReply(label, response);
  if (reply instanceof ApiError) throw reply;
  return reply.body;
}

/** A copy of an object, or of what a builder holds. */
function plain(value: unknown): JsonObject {
  const { toJSON } = (value ?? {}) as { toJSON?: unknown };
  const copy = validate(anySchema, typeof toJSON === "function" ? toJSON.call(value) : value, [], {});
  if (!isObject(copy)) throw new InvalidConfigError("", "expected an object.");
  return copy;
}

function locate(store: Store, object: JsonObject): Address {
  const name = metaText(object, "name");
  if (!name) throw new InvalidConfigError("metadata.name", "missing.");
  return addressOf(servedKind(store, object), name, metaText(object, "namespace"));
}

function addressOf(kind: Kind, name: string, namespace: string | undefined): Address {
  return { kind, name, namespace: kind.namespaced ? namespace || "default" : "" };
}

function servedKind(store: Store, type: JsonObject | KindConstructor<unknown, unknown>): Kind {
  const kind = store.catalog.all().find(({ apiVersion, kind }) => apiVersion === type.apiVersion && kind === type.kind);
  if (kind) return kind;
  const name = printable(`${type.apiVersion as string} ${type.kind as string}`);
  throw new InvalidConfigError("kind", `the fake cluster does not serve ${name}. Add it to createFakeCluster's kinds.`);
}
