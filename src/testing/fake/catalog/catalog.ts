import { splitApiVersion, type Kind } from "../../../schema/kind.js";
import { isBuiltIn, STANDARD_KINDS } from "./standard-kinds.js";

/** All versions of one resource. */
export interface Resource {
  readonly served: readonly Kind[];
  /** Also those that a CRD lists but does not serve. */
  readonly apiVersions: readonly string[];
  /** The version at which a CRD stores its objects. */
  readonly storage?: Kind | undefined;
  /** By API version, the fields that a CRD makes selectable. Undefined if no CRD defined the resource. */
  readonly selectableFields?: ReadonlyMap<string, readonly string[]>;
}

/** Names a resource across its versions, as a CRD's name does: `deployments.apps`. Both groups of Events are one. */
export function resourceName(kind: Kind): string {
  return isBuiltIn(kind, "Event") ? "events." : `${kind.plural}.${splitApiVersion(kind.apiVersion).group}`;
}

/** The kinds that a fake cluster serves. */
export class Catalog {
  readonly #resources = new Map<string, Resource>();
  all: readonly Kind[] = [];

  constructor(kinds: readonly Kind[]) {
    for (const kind of [...STANDARD_KINDS, ...kinds]) {
      const others = this.resourceOf(kind)?.served.filter((other) => other.apiVersion !== kind.apiVersion) ?? [];
      const served = [...others, kind];
      this.define(resourceName(kind), { served, apiVersions: served.map(({ apiVersion }) => apiVersion) });
    }
  }

  /** Replaces all versions of a resource, or removes it. */
  define(name: string, resource: Resource | undefined): void {
    if (resource) this.#resources.set(name, resource);
    else this.#resources.delete(name);
    this.all = [...this.#resources.values()].flatMap(({ served }) => served);
  }

  resourceOf(kind: Kind): Resource | undefined {
    return this.#resources.get(resourceName(kind));
  }

  byPlural(apiVersion: string, plural: string): Kind | undefined {
    return this.all.find((kind) => kind.plural === plural && kind.apiVersion === apiVersion);
  }

  byName(apiVersion: string, name: string): Kind | undefined {
    return this.all.find((kind) => kind.kind === name && kind.apiVersion === apiVersion);
  }
}
