import { anyText, oneOf, optional, optionsOf, text, wholeNumber } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isEmpty, member, textMember, withMember, type Json, type JsonObject } from "../../base/json.js";
import { parseJson, stringifyJson } from "../../base/json-text.js";
import { printable } from "../../base/printable.js";
import type { KindConstructor } from "../../builder/resource-types.js";
import type { TypeMeta } from "../../cluster/identity.js";
import { ApiError } from "../../http/api-error.js";
import { readReply, refusalIn } from "../../http/reply.js";
import { objectPath, queryString } from "../../http/resource-path.js";
import { readEntries } from "../../merge/managed-fields.js";
import { recordUpdate } from "../../merge/ownership.js";
import { kindOf } from "../../runtime/intent/kind-of.js";
import type { Kind } from "../../schema/kind.js";
import { restoreNumbers } from "../../schema/numbers.js";
import { plainObject } from "../plain-object.js";
import { resourceName, type Catalog } from "./catalog/catalog.js";
import { established } from "./catalog/crd.js";
import type { FakeCluster } from "./fake-cluster-types.js";
import { blankObject } from "./objects/built-ins.js";
import { decode } from "./objects/decode.js";
import { metaText, timestamp, withManagedFields, withMetadata } from "./objects/metadata.js";
import { prepareCreate } from "./objects/prepare.js";
import { alreadyExists, invalid, Refusal, subjectOf, type Cause } from "./refusal.js";
import type { PropagationPolicy } from "./server/delete.js";
import { serve } from "./server/serve.js";
import type { ServerState } from "./server/state.js";
import { readAs, sorted, type Address, type Stored } from "./store/store.js";
import { objectFaults } from "./validation/object.js";
import { decodingFaults } from "./validation/values.js";

type DirectAccess = Pick<FakeCluster, "get" | "list" | "seed" | "update" | "delete">;

const namespaceName = optional(anyText);
const writeOptions = optionsOf<{ fieldManager?: string }>({ fieldManager: text });
const deleteOptions = optionsOf<{ propagationPolicy?: PropagationPolicy; gracePeriodSeconds?: number }>({
  gracePeriodSeconds: wholeNumber(0),
  propagationPolicy: oneOf("Background", "Foreground", "Orphan"),
});

/** The methods with which a test plays every other client of a fake cluster. */
export function directAccess(state: ServerState): DirectAccess {
  const { catalog, store } = state;
  const send = <Result>(method: "PATCH" | "DELETE", address: Address, suffix: string, body: Json): Result => {
    const { kind, name, namespace } = address;
    const path = objectPath({ ...kind, name, namespace: namespace || undefined }) + suffix;
    const headers = { "content-type": "application/merge-patch+json" };
    const { response } = serve(state, { method, path, headers, body: stringifyJson(body) });
    const reply = readReply(`${method} ${path}`, response);
    if (reply instanceof ApiError) throw reply;
    return restoreNumbers(kind.schema, reply.body) as Result;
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
      const stored = withApiErrors("seed", () => seedObject(state, address, manifest, fieldManager));
      state.runControllers();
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
      const address = locate(catalog, plainObject(object, "object"));
      const { propagationPolicy = null, gracePeriodSeconds = null } = deleteOptions(options, "");
      send("DELETE", address, "", { propagationPolicy, gracePeriodSeconds });
    },
  };
}

function copyOf<Result>(kind: Kind, stored: Stored): Result {
  const object = withManagedFields(withApiErrors("get", () => readAs(kind, stored)));
  // Several times faster than `structuredClone`.
  return restoreNumbers(kind.schema, parseJson(stringifyJson(object))) as Result;
}

function withApiErrors<Result>(label: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof Refusal ? refusalIn(label, error.status) : error;
  }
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

const KEPT = ["uid", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"];

/** Stores an object with a past, which no single request could make: with its status, its owners and its `uid`. */
function seedObject(state: ServerState, address: Address, manifest: JsonObject, manager: string | undefined): Stored {
  const { store, services } = state;
  const { kind, name, namespace } = address;
  if (store.find(address)) throw alreadyExists(subjectOf(kind, name));
  const causes: Cause[] = [];
  const given = decode(
    kind,
    withMetadata(manifest, { namespace: namespace || undefined, managedFields: undefined }),
    (field) => causes.push({ reason: "FieldValueInvalid", message: "unknown field", field }),
  );
  if (!kind.custom) causes.push(...decodingFaults(kind, given));
  if (causes.length > 0) throw invalid(subjectOf(kind, name, "kind"), causes);

  const past = Object.fromEntries(
    KEPT.map((key) => [key, member(given.metadata, key)] as const).filter(([, value]) => value !== undefined),
  );
  let object = prepareCreate(kind, services.allocate(address, given), store.environment, past);
  if (manifest.status !== undefined) object = withMember(object, "status", given.status);
  const faults = objectFaults(kind, object);
  if (faults.length > 0) throw invalid(subjectOf(kind, name, "kind"), faults);

  let entries = readEntries(manifest);
  if (manager !== undefined) {
    const [time, blank] = [timestamp(store.environment), blankObject(kind)];
    const withoutStatus = withMember(given, "status", kind.status ? blank.status : given.status);
    entries = recordUpdate(kind, { object: blank, entries }, withoutStatus, { manager, time });
    entries = recordUpdate(kind, { object: withoutStatus, entries }, given, { manager, time, subresource: "status" });
  }
  return store.put(address, { object: established(kind, object), entries });
}
