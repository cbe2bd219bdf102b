import type { Environment } from "../../../base/environment.js";
import { jsonEqual, type JsonObject } from "../../../base/json.js";
import type { Owned } from "../../../merge/ownership.js";
import type { Kind } from "../../../schema/kind.js";
import { resourceName } from "../catalog/catalog.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { decode } from "../objects/decode.js";
import { convertEvent } from "../objects/events.js";
import { withMetadata } from "../objects/metadata.js";
import { notModelled } from "../refusal.js";

/** Where an object is. The namespace of a cluster-scoped one is empty. */
export interface Address {
  readonly kind: Kind;
  readonly namespace: string;
  readonly name: string;
}

export interface Contents extends Owned {
  /** `object` shows defaults that were filled in as it was read. Even a write that changes nothing stores them. */
  readonly hasUnstoredDefaults?: boolean;
}

/** `kind` is the version and schema at which it was written. It is never changed in place. */
export interface Stored extends Address, Contents {}

/** One write. `before` is undefined if it created the object, and `after` if it removed it. */
export interface Change {
  readonly revision: number;
  readonly address: Address;
  readonly before: Stored | undefined;
  readonly after: Stored | undefined;
}

/** The objects of a fake cluster. */
export class Store {
  /** Where timestamps and ids come from. */
  readonly environment: Environment;
  /** By resource, then namespace, then name. */
  readonly #resources = new Map<string, Map<string, Map<string, Stored>>>();
  readonly #listeners: ((change: Change) => void)[] = [];
  /** Clients send "1" as a version that no object has. */
  #revision = 100;

  constructor(environment: Environment) {
    this.environment = environment;
  }

  get revision(): number {
    return this.#revision;
  }

  /** As writes to other objects would. */
  skipRevisions(count: number): void {
    this.#revision += count;
  }

  onChange(listener: (change: Change) => void): void {
    this.#listeners.push(listener);
  }

  /** The object at the version of the address. */
  get(address: Address): Contents | undefined {
    const stored = this.find(address);
    return stored && readAs(address.kind, stored);
  }

  /** The object at whatever version it was written. */
  find({ kind, namespace, name }: Address): Stored | undefined {
    return this.#resources.get(resourceName(kind))?.get(namespace)?.get(name);
  }

  /** In no order. An undefined resource or namespace stands for all. */
  *objects(resource: string | undefined, namespace: string | undefined): Generator<Stored> {
    for (const namespaces of oneOrAll(this.#resources, resource)) {
      for (const names of oneOrAll(namespaces, namespace)) yield* names.values();
    }
  }

  /** Stores an object under a new resource version. */
  put({ kind, namespace, name }: Address, { object, entries, hasUnstoredDefaults = false }: Contents): Stored {
    const revision = ++this.#revision;
    const versioned = withMetadata(object, { resourceVersion: String(revision) });
    const after = { kind, namespace, name, object: versioned, entries, hasUnstoredDefaults };
    const names = inner(inner(this.#resources, resourceName(kind)), namespace);
    const before = names.get(name);
    names.set(name, after);
    this.#announce({ revision, address: { kind, namespace, name }, before, after });
    return after;
  }

  remove({ kind, namespace, name }: Address): void {
    const namespaces = inner(this.#resources, resourceName(kind));
    const names = inner(namespaces, namespace);
    const before = names.get(name);
    names.delete(name);
    if (names.size === 0) namespaces.delete(namespace);
    this.#announce({ revision: ++this.#revision, address: { kind, namespace, name }, before, after: undefined });
  }

  #announce(change: Change): void {
    for (const listener of this.#listeners) listener(change);
  }
}

/** A stored object as a client of `kind` sees it. */
export function readAs(kind: Kind, stored: Stored): Contents {
  if (stored.kind === kind) return stored;
  const { entries } = stored;
  if (isBuiltIn(kind, "Event")) return { object: convertEvent(stored.object, kind.apiVersion), entries };
  if (!kind.custom) throw notModelled(`converting a ${kind.kind} from ${stored.kind.apiVersion} to ${kind.apiVersion}`);
  const relabelled: JsonObject = { ...stored.object, apiVersion: kind.apiVersion };
  const object = decode(kind, relabelled);
  const schemaChanged = kind.apiVersion === stored.kind.apiVersion && !jsonEqual(object, relabelled);
  return { object, entries, hasUnstoredDefaults: stored.hasUnstoredDefaults || schemaChanged };
}

/** Tells every object of a cluster from every other. */
export function keyOf({ kind, namespace, name }: Address): string {
  return `${resourceName(kind)}/${namespace}/${name}`;
}

/** In the order of a list. */
export function sorted(objects: Iterable<Stored>): Stored[] {
  return Array.from(objects, (stored) => ({ stored, key: `${stored.namespace}/${stored.name}` }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ stored }) => stored);
}

function oneOrAll<Value>(map: ReadonlyMap<string, Value>, key: string | undefined): Iterable<Value> {
  if (key === undefined) return map.values();
  const value = map.get(key);
  return value === undefined ? [] : [value];
}

function inner<Value>(outer: Map<string, Map<string, Value>>, key: string): Map<string, Value> {
  const map = outer.get(key) ?? new Map<string, Value>();
  outer.set(key, map);
  return map;
}
