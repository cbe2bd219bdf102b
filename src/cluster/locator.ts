import { InvalidConfigError } from "../base/invalid-config-error.js";
import type { Discovery, Resource } from "./discovery.js";
import type { Identity } from "./identity.js";
import type { Collection, ObjectRef } from "./objects.js";

/** Says where objects live. */
export class Locator {
  readonly #discovery: Discovery;
  /** The namespace of objects that name none. */
  readonly defaultNamespace: () => Promise<string>;

  constructor(discovery: Discovery, defaultNamespace: () => Promise<string>) {
    this.#discovery = discovery;
    this.defaultNamespace = defaultNamespace;
  }

  /** The server is asked only if `resource` is not known. Like a server, it ignores a cluster-scoped object's namespace. */
  async locate(identity: Identity, resource: Resource | undefined, signal?: AbortSignal): Promise<ObjectRef> {
    const { apiVersion, kind, name } = identity;
    const { plural, namespaced } = resource ?? (await this.#discovery.require(identity, signal));
    const namespace = namespaced ? (identity.namespace ?? (await this.defaultNamespace())) : undefined;
    return { apiVersion, kind, plural, name, namespace };
  }
}

/** The objects of a kind in a namespace or, with none, in all. */
export function collectionOf(resource: Resource, namespace: string | undefined): Collection {
  const { apiVersion, kind, plural, namespaced } = resource;
  if (!namespaced && namespace !== undefined) throw new InvalidConfigError("namespace", `${kind} is cluster-scoped.`);
  return { apiVersion, kind, plural, namespace };
}
