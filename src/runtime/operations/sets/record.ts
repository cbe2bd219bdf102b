import { hash } from "node:crypto";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { member, textMember, type JsonObject } from "../../../base/json.js";
import { printable } from "../../../base/printable.js";
import { describeObject, groupKindOf, metaText, type Identity } from "../../../cluster/identity.js";
import type { ObjectRef } from "../../../cluster/objects.js";
import { fieldStep } from "../../../fieldpath/path.js";
import { readEntries, writeEntries, type Entry } from "../../../merge/managed-fields.js";
import { checkController, ownerReferencesOf } from "../../intent/owner-references.js";
import { united } from "../../ownership/entries.js";
import { ownersAt } from "../../ownership/owners.js";
import { retryRaces } from "../../writer/races.js";
import type { Turn } from "../../writer/turn.js";
import type { PruneOptions } from "./types.js";

export const PART_OF = "applyset.kubernetes.io/part-of";
export const ID = "applyset.kubernetes.io/id";
const TOOLING = "applyset.kubernetes.io/tooling";
const GROUP_KINDS = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES = "applyset.kubernetes.io/additional-namespaces";
const TOOL = "gen-applyconfig";

/** Where a set's members may be. */
export interface Scope {
  /** As in `ConfigMap` and `Role.rbac.authorization.k8s.io`. */
  readonly groupKinds: readonly string[];
  /** Other than the record's. */
  readonly namespaces: readonly string[];
}

export function uniteScopes(...scopes: Scope[]): Scope {
  const all = (field: keyof Scope): string[] => [...new Set(scopes.flatMap((scope) => scope[field]))].sort();
  return { groupKinds: all("groupKinds"), namespaces: all("namespaces") };
}

export function labelOf(object: JsonObject | undefined, label: string): string {
  return textMember(member(object?.metadata, "labels"), label);
}

/** The managers that own a label. */
export function managersOfLabel(object: JsonObject, label: string): string[] {
  return ownersAt(readEntries(object), ["metadata", "labels", label].map(fieldStep)).map(({ manager }) => manager);
}

export function recordRef({ applySet, namespace }: PruneOptions): ObjectRef {
  return { apiVersion: "v1", kind: "Secret", plural: "secrets", name: applySet, namespace };
}

/** The Secret that records a set's scope, in the ApplySet format that kubectl uses. Its manager is the set's. */
export class SetRecord {
  readonly id: string;
  readonly ref: ObjectRef;
  readonly #turn: Turn;
  readonly #prune: PruneOptions;
  #stored: JsonObject | undefined;
  /** The managers from which the record passes to ours. */
  #formerManagers: readonly string[] = [];

  constructor(turn: Turn, prune: PruneOptions) {
    this.id = `applyset-${hash("sha256", `${prune.applySet}.${prune.namespace}.Secret.`, "base64url")}-v1`;
    this.ref = turn.ref;
    this.#turn = turn;
    this.#prune = prune;
  }

  get exists(): boolean {
    return this.#stored !== undefined;
  }

  get isKubectls(): boolean {
    return this.#tool === "kubectl";
  }

  /** Who made the record, unless that was this manager or cannot be told. */
  get otherManagers(): string[] {
    const managers = this.#stored ? managersOfLabel(this.#stored, ID) : [];
    return managers.includes(this.#turn.manager) ? [] : managers;
  }

  get scope(): Scope {
    const list = (key: string): string[] => this.#annotation(key).split(",").filter(Boolean);
    return { groupKinds: list(GROUP_KINDS), namespaces: list(NAMESPACES) };
  }

  scopeOf(identities: readonly Identity[]): Scope {
    const namespaces = identities.flatMap(({ namespace }) =>
      namespace && namespace !== this.ref.namespace ? [namespace] : [],
    );
    return uniteScopes({ groupKinds: identities.map(groupKindOf), namespaces });
  }

  /** Refuses a Secret that is not the record of a set of ours. */
  async read(): Promise<void> {
    const stored = (this.#stored = await this.#turn.read());
    if (!stored) return;
    const tool = this.#tool;
    const { owner, adopt } = this.#prune;
    if (tool === "kubectl" && !adopt)
      this.#refuse("belongs to kubectl. Choose another name, or take it over with adopt: true.");
    if (![TOOL, "kubectl", ""].includes(tool)) this.#refuse(`belongs to ${printable(tool)}. Choose another name.`);
    if (tool === "" || labelOf(stored, ID) !== this.id) this.#refuse("is not this set's parent. Choose another name.");
    if (member(member(stored.metadata, "annotations"), GROUP_KINDS) === undefined && tool === "kubectl") {
      this.#refuse("is in the format of kubectl 1.27. Apply the set once with a later kubectl.");
    }
    if (owner) checkController(this.ref, { metadata: { ownerReferences: [{ ...owner }] } }, stored);
  }

  /** Lets the next update make the record this manager's. */
  takeOver(): void {
    this.#formerManagers = this.otherManagers;
  }

  refuseOtherManager(): never {
    const manager = printable(JSON.stringify(this.otherManagers[0]));
    const cure = "Choose another name or, if that is an earlier name of yours, add it to migrateFrom.";
    this.#refuse(`records a set of the field manager ${manager}, and each would prune the other's objects. ${cure}`);
  }

  /**
   * Records a scope that depends on the recorded one. Nothing is written if they are the same. A record stays kubectl's
   * until a run has `finished`, so that the next run knows that the adoption is still under way.
   */
  update(scopeFor: (recorded: Scope) => Scope, { finished }: { readonly finished: boolean }): Promise<void> {
    return retryRaces(this.#turn.signal, async (first) => {
      if (!first) await this.read();
      const { otherManagers } = this;
      if (otherManagers.some((manager) => !this.#formerManagers.includes(manager))) this.refuseOtherManager();
      const { groupKinds, namespaces } = scopeFor(this.scope);
      const annotations = {
        [TOOLING]: this.isKubectls && !finished ? this.#annotation(TOOLING) : `${TOOL}/v1`,
        [GROUP_KINDS]: groupKinds.join(),
        [NAMESPACES]: namespaces.join(),
      };
      const changes = { ...this.#newOwners(), ...(otherManagers.length > 0 && this.#takenOver()) };
      const same = Object.entries(annotations).every(([key, value]) => this.#annotation(key) === value);
      if (same && Object.keys(changes).length === 0) return;
      const metadata = { labels: { [ID]: this.id }, annotations, ...changes };
      const resourceVersion = metaText(this.#stored, "resourceVersion");
      const write =
        resourceVersion === undefined
          ? this.#turn.create({ apiVersion: "v1", kind: "Secret", metadata: { name: this.ref.name, ...metadata } })
          : this.#turn.mergePatch({ metadata: { ...metadata, resourceVersion } });
      const { object } = await write;
      if (!this.#turn.dryRun) this.#stored = object;
    });
  }

  /** Fails if another run has widened the record since it was read, as that run's members would be orphaned. */
  async delete(): Promise<void> {
    const stored = this.#stored;
    await this.#turn.delete({ uid: metaText(stored, "uid"), resourceVersion: metaText(stored, "resourceVersion") });
  }

  #newOwners(): JsonObject {
    const references = ownerReferencesOf(this.#stored);
    const { owner } = this.#prune;
    return owner && !references.some(({ uid }) => uid === owner.uid)
      ? { ownerReferences: [...references, { ...owner }] }
      : {};
  }

  #takenOver(): JsonObject {
    const renamed = (entry: Entry): Entry =>
      this.#formerManagers.includes(entry.manager)
        ? { ...entry, manager: this.#turn.manager, operation: "Update" }
        : entry;
    return { managedFields: writeEntries(united(readEntries(this.#stored ?? {}).map(renamed))) };
  }

  get #tool(): string {
    return this.#annotation(TOOLING).replace(/\/[^/]*$/, "");
  }

  #annotation(key: string): string {
    return textMember(member(this.#stored?.metadata, "annotations"), key);
  }

  #refuse(problem: string): never {
    throw new InvalidConfigError("prune.applySet", `${describeObject(this.ref)} ${problem}`);
  }
}
