import type { Api } from "../../http/api.js";
import { groupPath, groupVersionPath } from "../../http/resource-path.js";
import { listMember, member, type Json } from "../../base/json.js";
import { hasStatus, notServed } from "./refusals.js";
import { SharedLookup } from "./shared-lookup.js";

/** Where a kind lives in the API. */
export interface Resource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

/** Asks the server where kinds live. Answers are kept; a miss asks again, as a CRD may have been installed since. */
export class Discovery {
  readonly #api: Api;
  readonly #groupVersions = new Map<string, SharedLookup<readonly Json[]>>();

  constructor(api: Api) {
    this.#api = api;
  }

  async find(apiVersion: string, kind: string, signal?: AbortSignal, fresh = false): Promise<Resource | undefined> {
    let lookup = this.#groupVersions.get(apiVersion);
    if (!lookup) {
      lookup = new SharedLookup((shared) => this.#listAt(groupVersionPath(apiVersion), "resources", shared));
      this.#groupVersions.set(apiVersion, lookup);
    }
    const pick = (resources: readonly Json[] = []): Json | undefined =>
      resources.find((item) => member(item, "kind") === kind && !(member(item, "name") as string).includes("/"));
    const found = (fresh ? undefined : pick(lookup.known)) ?? pick(await lookup.get(signal, true));
    if (found === undefined) return undefined;
    return {
      apiVersion,
      kind,
      plural: member(found, "name") as string,
      namespaced: member(found, "namespaced") === true,
    };
  }

  async require(apiVersion: string, kind: string, signal?: AbortSignal): Promise<Resource> {
    const resource = await this.find(apiVersion, kind, signal);
    if (!resource) throw notServed(apiVersion, kind);
    return resource;
  }

  /** The kind at the most preferred version that serves it now. */
  async findInGroup(group: string, kind: string, signal?: AbortSignal): Promise<Resource | undefined> {
    const versions = group === "" ? [{ groupVersion: "v1" }] : await this.#listAt(groupPath(group), "versions", signal);
    for (const version of versions) {
      const resource = await this.find(member(version, "groupVersion") as string, kind, signal, true);
      if (resource) return resource;
    }
    return undefined;
  }

  async #listAt(path: string, field: string, signal: AbortSignal | undefined): Promise<readonly Json[]> {
    try {
      return listMember((await this.#api.send({ method: "GET", path, signal })).body, field);
    } catch (error) {
      if (hasStatus(error, 404)) return [];
      throw error;
    }
  }
}
