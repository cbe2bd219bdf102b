import type { Owned } from "../../merge/ownership.js";
import type { Kind } from "../../schema/kind.js";
import { Catalog, resourceName } from "../catalog/catalog.js";
import { decode } from "../objects/decode.js";
import { metaText, withMetadata } from "../objects/metadata.js";
import { notModelled } from "../refusal.js";

/** Where an object is. The namespace of a cluster-scoped one is empty. */
export interface Address {
  readonly kind: Kind;
  readonly namespace: string;
  readonly name: string;
}

interface Stored extends Owned {
  /** The version and schema at which it was written. */
  readonly kind: Kind;
}

/** Orders objects as a list does. */
export function keyOf({ namespace, name }: Omit<Address, "kind">): string {
  return `${namespace}/${name}`;
}

/** All the state of a fake cluster. Stored values are never changed in place. */
export class Store {
  readonly catalog: Catalog;
  readonly requireNamespaces: boolean;
  readonly #resources = new Map<string, Map<string, Stored>>();
  /** Clients send "1" as a version that no object has. */
  #revision = 100;

  constructor(kinds: readonly Kind[], requireNamespaces: boolean) {
    this.catalog = new Catalog(kinds);
    this.requireNamespaces = requireNamespaces;
  }

  get revision(): string {
    return String(this.#revision);
  }

  get(address: Address): Owned | undefined {
    const stored = this.#objects(address.kind).get(keyOf(address));
    if (!stored || stored.kind === address.kind) return stored;
    const { kind } = address;
    if (!kind.custom) {
      throw notModelled(`converting a ${kind.kind} from ${stored.kind.apiVersion} to ${kind.apiVersion}`);
    }
    return { object: decode(kind, { ...stored.object, apiVersion: kind.apiVersion }), entries: stored.entries };
  }

  /** In the order of a list. An empty namespace stands for all. */
  addresses(kind: Kind, namespace: string): Address[] {
    return [...this.#objects(kind)]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, { object }]) => ({ kind, namespace: metaText(object, "namespace"), name: metaText(object, "name") }))
      .filter((address) => !namespace || address.namespace === namespace);
  }

  /** Stores an object under a new resource version. */
  put(address: Address, { object, entries }: Owned): Owned {
    const versioned = withMetadata(object, { resourceVersion: String(++this.#revision) });
    const stored = { kind: address.kind, object: versioned, entries };
    this.#objects(address.kind).set(keyOf(address), stored);
    return stored;
  }

  remove(address: Address): void {
    this.#revision++;
    this.#objects(address.kind).delete(keyOf(address));
  }

  #objects(kind: Kind): Map<string, Stored> {
    const objects = this.#resources.get(resourceName(kind)) ?? new Map<string, Stored>();
    this.#resources.set(resourceName(kind), objects);
    return objects;
  }
}
