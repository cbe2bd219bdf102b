import { splitApiVersion, type Kind } from "../../schema/kind.js";
import { STANDARD_KINDS } from "./standard-kinds.js";

/** Names a resource across its versions, as a CRD's name does: `deployments.apps`. */
export function resourceName(kind: Kind): string {
  return `${kind.plural}.${splitApiVersion(kind.apiVersion).group}`;
}

/** The kinds that a fake cluster serves. */
export class Catalog {
  /** By resource name. `apiVersions` also has those that a CRD lists but does not serve. */
  readonly #resources = new Map<string, { readonly served: readonly Kind[]; readonly apiVersions: string[] }>();

  constructor(kinds: readonly Kind[]) {
    for (const kind of [...STANDARD_KINDS, ...kinds]) {
      const name = resourceName(kind);
      const others = this.#resources.get(name)?.served.filter((other) => other.apiVersion !== kind.apiVersion) ?? [];
      this.define(name, [...others, kind]);
    }
  }

  /** Replaces all versions of a resource. */
  define(name: string, served: readonly Kind[], apiVersions = served.map((kind) => kind.apiVersion)): void {
    this.#resources.set(name, { served, apiVersions });
  }

  all(): Kind[] {
    return [...this.#resources.values()].flatMap((resource) => resource.served);
  }

  byPlural(apiVersion: string, plural: string): Kind | undefined {
    const resource = this.#resources.get(`${plural}.${splitApiVersion(apiVersion).group}`);
    return resource?.served.find((kind) => kind.apiVersion === apiVersion);
  }

  /** Whether an object of this kind can be converted to that version. */
  converts(kind: Kind, apiVersion: string): boolean {
    return this.#resources.get(resourceName(kind))?.apiVersions.includes(apiVersion) === true;
  }
}
