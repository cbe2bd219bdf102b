import { listMember, member, textMember } from "../base/json.js";
import type { Api } from "../http/api.js";
import { groupPath, groupVersionPath } from "../http/resource-path.js";
import type { TypeMeta } from "./identity.js";
import { notServed, readUnlessMissing } from "./refusals.js";
import { SharedLookup } from "./shared-lookup.js";

/** Where a kind lives in the API. */
export interface Resource extends TypeMeta {
  readonly plural: string;
  readonly namespaced: boolean;
}

/** A resource with its verbs, and the other names that kubectl accepts for it. */
export interface NamedResource extends Resource {
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly verbs: readonly string[];
}

/** Asks the server where kinds live. Answers are kept; a miss asks again, as a CRD may have been installed since. */
export class Discovery {
  readonly #api: Pick<Api, "send">;
  readonly #groupVersions = new Map<string, SharedLookup<NamedResource[]>>();

  constructor(api: Pick<Api, "send">) {
    this.#api = api;
  }

  /** What a version serves now, without subresources. Empty if it is not served. */
  resourcesOf(apiVersion: string, signal?: AbortSignal): Promise<NamedResource[]> {
    let lookup = this.#groupVersions.get(apiVersion);
    if (!lookup) {
      lookup = new SharedLookup((shared) => this.#read(apiVersion, shared));
      this.#groupVersions.set(apiVersion, lookup);
    }
    return lookup.get(signal, true);
  }

  async find(type: TypeMeta, signal?: AbortSignal): Promise<Resource | undefined> {
    return pick(this.#groupVersions.get(type.apiVersion)?.known ?? [], type.kind) ?? this.findNow(type, signal);
  }

  /** As `find`, but never from what was kept. */
  async findNow({ apiVersion, kind }: TypeMeta, signal?: AbortSignal): Promise<Resource | undefined> {
    return pick(await this.resourcesOf(apiVersion, signal), kind);
  }

  async require(type: TypeMeta, signal?: AbortSignal): Promise<Resource> {
    const resource = await this.find(type, signal);
    if (!resource) throw notServed(type);
    return resource;
  }

  /** The kind at the most preferred version that serves it now. */
  async findInGroup(group: string, kind: string, signal?: AbortSignal): Promise<Resource | undefined> {
    if (group === "") return this.findNow({ apiVersion: "v1", kind }, signal);
    for (const version of listMember(await readUnlessMissing(this.#api, groupPath(group), signal), "versions")) {
      const resource = await this.findNow({ apiVersion: textMember(version, "groupVersion"), kind }, signal);
      if (resource) return resource;
    }
    return undefined;
  }

  async #read(apiVersion: string, signal: AbortSignal): Promise<NamedResource[]> {
    const document = await readUnlessMissing(this.#api, groupVersionPath(apiVersion), signal);
    const resources = listMember(document, "resources").map((resource) => ({
      apiVersion,
      kind: textMember(resource, "kind"),
      plural: textMember(resource, "name"),
      namespaced: member(resource, "namespaced") === true,
      singular: textMember(resource, "singularName"),
      shortNames: listMember(resource, "shortNames") as string[],
      verbs: listMember(resource, "verbs") as string[],
    }));
    return resources.filter(({ plural }) => !plural.includes("/"));
  }
}

/** Two resources can serve one kind, as OpenShift's `templates` and `processedtemplates` do. Objects live in one. */
function pick(resources: readonly NamedResource[], kind: string): Resource | undefined {
  const serving = resources.filter((resource) => resource.kind === kind);
  const found = serving.find(({ verbs }) => verbs.includes("patch")) ?? serving[0];
  return found && { apiVersion: found.apiVersion, kind, plural: found.plural, namespaced: found.namespaced };
}
