import { InvalidConfigError } from "../base/invalid-config-error.js";
import { listMember, member, textMember } from "../base/json.js";
import { SharedLookup } from "../base/shared-lookup.js";
import type { Api } from "../http/api.js";
import { groupPath, groupVersionPath } from "../http/resource-path.js";
import type { Identity, TypeMeta } from "./identity.js";
import type { Collection, ObjectRef } from "./objects.js";
import { notServed, readUnlessMissing } from "./refusals.js";

/** Where a kind lives in the API. */
export interface Resource extends TypeMeta {
  readonly plural: string;
  readonly namespaced: boolean;
  /** A generated kind has it; discovery does not tell it. */
  readonly schema?: Collection["schema"];
}

/** A resource with its verbs, and the other names that kubectl accepts for it. */
export interface NamedResource extends Resource {
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly verbs: readonly string[];
}

/** Asks the server where kinds live. Answers are kept; a miss asks again, as a CRD may have been installed since. */
export class Discovery {
  readonly #api: Api;
  readonly #namespace: string | undefined;
  readonly #groupVersions = new Map<string, SharedLookup<NamedResource[]>>();

  constructor(api: Api, defaultNamespace?: string) {
    this.#api = api;
    this.#namespace = defaultNamespace;
  }

  /** The namespace of objects that name none. */
  async defaultNamespace(): Promise<string> {
    return this.#namespace ?? this.#api.defaultNamespace();
  }

  /** The server is asked only if `resource` is not known. Like a server, it ignores a cluster-scoped object's namespace. */
  async locate(identity: Identity, resource: Resource | undefined, signal?: AbortSignal): Promise<ObjectRef> {
    const { apiVersion, kind, name } = identity;
    const { plural, namespaced, schema } = resource ?? (await this.require(identity, signal));
    const namespace = namespaced ? (identity.namespace ?? (await this.defaultNamespace())) : undefined;
    return { apiVersion, kind, plural, name, namespace, schema };
  }

  resourcesOf(apiVersion: string, signal?: AbortSignal): Promise<NamedResource[]> {
    let lookup = this.#groupVersions.get(apiVersion);
    if (!lookup) {
      lookup = new SharedLookup((shared) => readResources(this.#api, apiVersion, shared));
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

  /** A kind, as in `Deployment.apps`, at the most preferred version that serves it now. */
  async findInGroup(groupKind: string, signal?: AbortSignal): Promise<Resource | undefined> {
    const [kind = "", ...parts] = groupKind.split(".");
    const group = parts.join(".");
    if (group === "") return this.findNow({ apiVersion: "v1", kind }, signal);
    for (const version of listMember(await readUnlessMissing(this.#api, groupPath(group), signal), "versions")) {
      const resource = await this.findNow({ apiVersion: textMember(version, "groupVersion"), kind }, signal);
      if (resource) return resource;
    }
    return undefined;
  }
}

/** What a version serves now, without subresources. Empty if it is not served. */
export async function readResources(
  api: Pick<Api, "send">,
  apiVersion: string,
  signal?: AbortSignal,
): Promise<NamedResource[]> {
  const document = await readUnlessMissing(api, groupVersionPath(apiVersion), signal);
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

/** Two resources can serve one kind, as OpenShift's `templates` and `processedtemplates` do. Objects live in one. */
function pick(resources: readonly NamedResource[], kind: string): Resource | undefined {
  const serving = resources.filter((resource) => resource.kind === kind);
  const found = serving.find(({ verbs }) => verbs.includes("patch")) ?? serving[0];
  return found && { apiVersion: found.apiVersion, kind, plural: found.plural, namespaced: found.namespaced };
}

/** The objects of a kind in a namespace or, with none, in all. */
export function collectionOf(resource: Resource, namespace: string | undefined): Collection {
  const { apiVersion, kind, plural, namespaced, schema } = resource;
  if (!namespaced && namespace !== undefined) throw new InvalidConfigError("namespace", `${kind} is cluster-scoped.`);
  return { apiVersion, kind, plural, namespace, schema };
}
