import { anyText, oneOf, optional, optionsOf, text } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isEmpty, textMember, type Json, type JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { printable } from "../../base/printable.js";
import type { KindConstructor } from "../../builder/resource-types.js";
import type { TypeMeta } from "../../cluster/identity.js";
import { ApiError } from "../../http/api-error.js";
import { readReply } from "../../http/reply.js";
import { objectPath, queryString } from "../../http/resource-path.js";
import type { TransportResponse } from "../../http/transport.js";
import { kindOf } from "../../runtime/intent/kind-of.js";
import type { Kind } from "../../schema/kind.js";
import { plainObject } from "../plain-object.js";
import { resourceName, type Catalog } from "./catalog/catalog.js";
import type { ControlPlane } from "./control-plane.js";
import type { FakeCluster } from "./fake-cluster-types.js";
import { metaText, withManagedFields } from "./objects/metadata.js";
import { Refusal } from "./refusal.js";
import type { PropagationPolicy } from "./server/delete.js";
import { seedObject } from "./server/seed.js";
import { refusalResponse } from "./server/serve.js";
import { readAs, sorted, type Address, type Stored } from "./store/store.js";

type DirectAccess = Pick<FakeCluster, "get" | "list" | "seed" | "update" | "delete">;

const namespaceName = optional(anyText);
const writeOptions = optionsOf<{ fieldManager?: string }>({ fieldManager: text });
const deleteOptions = optionsOf<{ propagationPolicy?: PropagationPolicy }>({
  propagationPolicy: oneOf("Background", "Foreground", "Orphan"),
});

/** The methods with which a test plays every other client of a fake cluster. */
export function directAccess(plane: ControlPlane): DirectAccess {
  const { catalog, store } = plane.state;
  const send = <Result>(method: "PATCH" | "DELETE", address: Address, suffix: string, body: Json): Result => {
    const { kind, name, namespace } = address;
    const path = objectPath({ ...kind, name, namespace: namespace || undefined }) + suffix;
    const headers = { "content-type": "application/merge-patch+json" };
    const { response } = plane.serve({ method, path, headers, body: stringifyJson(body) });
    return bodyOf(`${method} ${path}`, response) as Result;
  };

  return {
    get<Result>(constructor: KindConstructor<Result, unknown>, name: string, namespace?: string) {
      const kind = servedKind(catalog, kindOf(constructor, "kind"));
      const stored = store.find(addressOf(kind, text(name, "name"), namespaceName(namespace, "namespace")));
      return stored && copyOf<Result>(kind, stored);
    },
    list<Result>(constructor: KindConstructor<Result, unknown>, namespace?: string) {
      const kind = servedKind(catalog, kindOf(constructor, "kind"));
      const objects = store.objects(resourceName(kind), namespaceName(namespace, "namespace") || undefined);
      return sorted(objects).map((stored) => copyOf<Result>(kind, stored));
    },
    seed(object, options) {
      const { fieldManager } = writeOptions(options, "");
      const manifest = plainObject(object, "object");
      const address = locate(catalog, manifest);
      const stored = withApiErrors("seed", () => seedObject(store, address, manifest, fieldManager));
      plane.runControllers();
      return copyOf(address.kind, stored);
    },
    update(object, patch, options) {
      const { fieldManager = "someone-else" } = writeOptions(options, "");
      const address = locate(catalog, plainObject(object, "object"));
      const whole = plainObject(patch, "patch");
      const query = queryString({ fieldManager, fieldValidation: "Strict" });
      const { status, ...rest } = whole;
      if (!address.kind.status || status === undefined) return send("PATCH", address, query, whole);
      if (!isEmpty(rest)) send("PATCH", address, query, rest);
      return send("PATCH", address, `/status${query}`, { status });
    },
    delete(object, options) {
      const { propagationPolicy = null } = deleteOptions(options, "");
      send("DELETE", locate(catalog, plainObject(object, "object")), "", { propagationPolicy });
    },
  };
}

function copyOf<Result>(kind: Kind, stored: Stored): Result {
  return structuredClone(withManagedFields(withApiErrors("get", () => readAs(kind, stored)))) as Result;
}

function withApiErrors<Result>(label: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (error instanceof Refusal) bodyOf(label, refusalResponse(error));
    throw error;
  }
}

/** Throws an `ApiError` for a refusal. */
function bodyOf(label: string, response: TransportResponse): Json {
  const reply = readReply(label, response);
  if (reply instanceof ApiError) throw reply;
  return reply.body;
}

function locate(catalog: Catalog, object: JsonObject): Address {
  const name = metaText(object, "name");
  if (!name) throw new InvalidConfigError("metadata.name", "missing.");
  const kind = servedKind(catalog, { apiVersion: textMember(object, "apiVersion"), kind: textMember(object, "kind") });
  return addressOf(kind, name, metaText(object, "namespace"));
}

function addressOf(kind: Kind, name: string, namespace: string | undefined): Address {
  return { kind, name, namespace: kind.namespaced ? namespace || "default" : "" };
}

function servedKind(catalog: Catalog, { apiVersion, kind: name }: TypeMeta): Kind {
  const kind = catalog.byName(apiVersion, name);
  if (kind) return kind;
  const type = printable(`${apiVersion} ${name}`);
  throw new InvalidConfigError("kind", `the fake cluster does not serve ${type}. Add it to createFakeCluster's kinds.`);
}
