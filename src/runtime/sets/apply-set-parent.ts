import { hash } from "node:crypto";
import type { OwnerReference } from "../../builder/metadata-types.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { metaList } from "../../merge/metadata.js";
import { member, type Json, type JsonObject } from "../../base/json.js";
import { splitApiVersion } from "../../schema/kind.js";
import { printable } from "../../base/printable.js";
import { checkController } from "../apply/controller-guard.js";
import type { Connection } from "../connection.js";
import { describeObject, metaText, type Identity } from "../live-object.js";
import type { ObjectRef, WriteOptions } from "../../cluster/objects.js";
import { retryRaces } from "../server/races.js";

export const PART_OF = "applyset.kubernetes.io/part-of";
const ID = "applyset.kubernetes.io/id";
const TOOLING = "applyset.kubernetes.io/tooling";
const GROUP_KINDS = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES = "applyset.kubernetes.io/additional-namespaces";
const TOOL = "gen-applyconfig";

/** Where a set's members may be. */
export interface Scope {
  /** As in `ConfigMap` and `Role.rbac.authorization.k8s.io`. */
  readonly groupKinds: readonly string[];
  /** Other than the parent's. */
  readonly namespaces: readonly string[];
}

export function groupKindOf({ apiVersion, kind }: Identity): string {
  const { group } = splitApiVersion(apiVersion);
  return group === "" ? kind : `${kind}.${group}`;
}

export function uniteScopes(...scopes: Scope[]): Scope {
  const all = (field: keyof Scope): string[] => [...new Set(scopes.flatMap((scope) => scope[field]))].sort();
  return { groupKinds: all("groupKinds"), namespaces: all("namespaces") };
}

/** The Secret that records a set's scope, in the ApplySet format that kubectl uses. */
export class ApplySetParent {
  readonly id: string;
  readonly ref: ObjectRef & { readonly namespace: string };
  readonly #connection: Connection;
  readonly #options: WriteOptions;
  readonly #owner: JsonObject | undefined;
  #stored: JsonObject | undefined;

  constructor(
    connection: Connection,
    name: string,
    namespace: string,
    owner: OwnerReference | undefined,
    options: WriteOptions,
  ) {
    this.id = `applyset-${hash("sha256", `${name}.${namespace}.Secret.`, "base64url")}-v1`;
    this.ref = { apiVersion: "v1", kind: "Secret", plural: "secrets", name, namespace };
    this.#connection = connection;
    this.#owner = owner && { ...owner };
    this.#options = options;
  }

  /** Reads the recorded scope, and refuses a parent that is not ours. */
  async read(): Promise<Scope> {
    const stored = (this.#stored = await this.#connection.objects.get(this.ref, this.#options.signal));
    if (!stored) return uniteScopes();
    const tool = this.#annotation(TOOLING).replace(/\/[^/]*$/, "");
    if (tool !== TOOL || member(member(stored.metadata, "labels"), ID) !== this.id) {
      const fault = tool === "" || tool === TOOL ? "is not this set's parent" : `belongs to ${printable(tool)}`;
      throw new InvalidConfigError("prune.applySet", `${describeObject(this.ref)} ${fault}. Choose another name.`);
    }
    if (this.#owner) checkController(this.ref, { metadata: { ownerReferences: [this.#owner] } }, stored);
    return this.#scope();
  }

  /** Records a scope that depends on the recorded one. Nothing is written if they are the same. */
  update(scopeFor: (recorded: Scope) => Scope): Promise<void> {
    const { objects } = this.#connection;
    return retryRaces(this.#options.signal, async (first) => {
      const recorded = first ? this.#scope() : await this.read();
      const { groupKinds, namespaces } = scopeFor(recorded);
      const annotations = {
        [TOOLING]: `${TOOL}/v1`,
        [GROUP_KINDS]: groupKinds.join(),
        [NAMESPACES]: namespaces.join(),
      };
      const ownerReferences = this.#newOwners();
      const same = Object.entries(annotations).every(([key, value]) => this.#annotation(key) === value);
      if (this.#options.dryRun || (same && !ownerReferences)) return;
      const metadata = { labels: { [ID]: this.id }, annotations, ...(ownerReferences && { ownerReferences }) };
      const resourceVersion = metaText(this.#stored, "resourceVersion");
      const created = { apiVersion: "v1", kind: "Secret", metadata: { name: this.ref.name, ...metadata } };
      const write =
        resourceVersion === undefined
          ? objects.create(this.ref, created, this.#options)
          : objects.mergePatch(this.ref, { metadata: { ...metadata, resourceVersion } }, this.#options);
      this.#stored = (await write).object;
    });
  }

  #newOwners(): Json[] | undefined {
    const references = metaList(this.#stored, "ownerReferences");
    const owner = this.#owner;
    return owner && !references.some((it) => member(it, "uid") === owner.uid) ? [...references, owner] : undefined;
  }

  #scope(): Scope {
    const list = (key: string): string[] => this.#annotation(key).split(",").filter(Boolean);
    return { groupKinds: list(GROUP_KINDS), namespaces: list(NAMESPACES) };
  }

  #annotation(key: string): string {
    const value = member(member(this.#stored?.metadata, "annotations"), key);
    return typeof value === "string" ? value : "";
  }
}
