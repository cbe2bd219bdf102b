import { hash } from "node:crypto";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { isEmpty, member, textMember, type JsonObject } from "../../../base/json.js";
import { printable } from "../../../base/printable.js";
import { annotationOf, describeObject, groupKindOf, labelOf, type Identity } from "../../../cluster/identity.js";
import type { ObjectRef } from "../../../cluster/objects.js";
import { isAbsent } from "../../../cluster/refusals.js";
import { ApiError } from "../../../http/api-error.js";
import { readEntries, writeEntries, type Entry } from "../../../merge/managed-fields.js";
import { withPreconditions } from "../../intent/intent.js";
import { checkController, ownerReferencesOf } from "../../intent/owner-references.js";
import { united } from "../../ownership/entries.js";
import { guarded, preconditionsOf } from "../../writer/guard.js";
import type { Turn } from "../../writer/turn.js";
import { managersOfLabel, SET_ID } from "../marks.js";
import type { PruneOptions } from "../types.js";
import { Inventory } from "./inventory.js";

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

export function recordRef({ applySet, namespace }: PruneOptions): ObjectRef {
  return { apiVersion: "v1", kind: "Secret", plural: "secrets", name: applySet, namespace };
}

/** Another run has written the record since this one read it. */
export class OvertakenError extends ApiError {
  constructor(ref: ObjectRef) {
    const message = `Another run has taken over the set in ${describeObject(ref)}, so this one has stopped. Run it again.`;
    super(message, { status: 409, reason: "Conflict" });
  }
}

/** What a run wants recorded. */
export interface Recorded {
  readonly scope: Scope;
  /** Of the lock. */
  readonly state?: string;
  /** A record stays kubectl's until a run has finished, so that the next knows that the adoption is still under way. */
  readonly finished?: boolean;
}

/**
 * The Secret that records a set, in the ApplySet format that kubectl uses. Its manager is the set's. Its data holds what
 * that format lacks: `members`, the inventory, and `run`, the lock. These are stored, so they must never change.
 */
export class SetRecord {
  readonly id: string;
  readonly ref: ObjectRef;
  /** As this run knows it, which may be ahead of what is stored. */
  inventory = new Inventory();
  readonly #turn: Turn;
  readonly #prune: PruneOptions;
  readonly #runId: string;
  #stored: JsonObject | undefined;
  /** The lock and the inventory, as this run found them. */
  #found = { run: "", inventory: "" };
  /** The managers from which the record passes to ours. */
  #formerManagers: readonly string[] = [];

  constructor(turn: Turn, prune: PruneOptions) {
    this.id = `applyset-${hash("sha256", `${prune.applySet}.${prune.namespace}.Secret.`, "base64url")}-v1`;
    this.ref = turn.ref;
    this.#turn = turn;
    this.#prune = prune;
    this.#runId = turn.environment.random.uuid();
  }

  get stored(): JsonObject | undefined {
    return this.#stored;
  }

  /** The id of the last run that wrote, and the state of its lock. Empty if only an earlier release has written. */
  get run(): string {
    return Buffer.from(textMember(this.#stored?.data, "run"), "base64").toString();
  }

  get isKubectls(): boolean {
    return this.#tool === "kubectl";
  }

  /** Who made the record, unless that was this manager or cannot be told. */
  get otherManagers(): string[] {
    const managers = this.#stored ? managersOfLabel(this.#stored, SET_ID) : [];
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
  async read(turn = this.#turn): Promise<JsonObject | undefined> {
    const stored = (this.#stored = await turn.read());
    if (!stored) return undefined;
    const tool = this.#tool;
    const { owner, adopt } = this.#prune;
    if (tool === "kubectl" && !adopt)
      this.#refuse("belongs to kubectl. Choose another name, or take it over with adopt: true.");
    if (![TOOL, "kubectl", ""].includes(tool)) this.#refuse(`belongs to ${printable(tool)}. Choose another name.`);
    if (tool === "" || labelOf(stored, SET_ID) !== this.id)
      this.#refuse("is not this set's parent. Choose another name.");
    if (member(member(stored.metadata, "annotations"), GROUP_KINDS) === undefined && tool === "kubectl") {
      this.#refuse("is in the format of kubectl 1.27. Apply the set once with a later kubectl.");
    }
    if (owner) checkController(this.ref, { metadata: { ownerReferences: [{ ...owner }] } }, stored);
    return stored;
  }

  /** Starts this run from the record as it was last read. */
  begin(): void {
    try {
      this.inventory = new Inventory(textMember(this.#stored?.data, "members"));
    } catch {
      this.#refuse('has a list of members that cannot be read. Remove the key "members", and it is made anew.');
    }
    this.#found = { run: this.run, inventory: this.inventory.text };
  }

  /** Lets the next write make the record this manager's. */
  takeOver(): void {
    this.#formerManagers = this.otherManagers;
  }

  refuseOtherManager(): never {
    const manager = printable(JSON.stringify(this.otherManagers[0]));
    const cure = "Choose another name or, if that is an earlier name of yours, add it to migrateFrom.";
    this.#refuse(`records a set of the field manager ${manager}, and each would prune the other's objects. ${cure}`);
  }

  differsFrom(recorded: Recorded): boolean {
    const annotations = Object.entries(this.#annotationsFor(recorded));
    if (annotations.some(([key, value]) => this.#annotation(key) !== value)) return true;
    if (recorded.state === "done" && this.inventory.text !== this.#found.inventory) return true;
    return this.otherManagers.length > 0 || !isEmpty(this.#newOwners());
  }

  /** With a signal, that takes the place of the call's. */
  write(recorded: Recorded, signal?: AbortSignal): Promise<void> {
    const turn = signal ? this.#turn.withSignal(signal) : this.#turn;
    const run = Buffer.from(`${this.#runId} ${recorded.state}`).toString("base64");
    const data = { run, members: this.inventory.stored };
    return this.#whileOurs(turn, async (stored) => {
      const { otherManagers } = this;
      if (otherManagers.some((manager) => !this.#formerManagers.includes(manager))) this.refuseOtherManager();
      const changes = { ...this.#newOwners(), ...(otherManagers.length > 0 && this.#takenOver()) };
      const metadata = { labels: { [SET_ID]: this.id }, annotations: this.#annotationsFor(recorded), ...changes };
      const { object } = await (stored
        ? turn.mergePatch(withPreconditions({ metadata, data }, preconditionsOf(stored)))
        : turn.create({ apiVersion: "v1", kind: "Secret", metadata: { name: this.ref.name, ...metadata }, data }));
      if (turn.dryRun) return;
      this.#stored = object;
      // From now on, a record that is absent has been deleted by another run.
      this.#found = { ...this.#found, run: this.run };
    });
  }

  async delete(): Promise<void> {
    // Its own namespace may have taken it along.
    if (!(await this.read())) return;
    await this.#whileOurs(this.#turn, async (stored) => void (await this.#turn.delete(preconditionsOf(stored))));
    this.#stored = undefined;
  }

  #whileOurs(turn: Turn, write: (stored: JsonObject | undefined) => Promise<void>): Promise<void> {
    return guarded(
      turn,
      {
        known: this.#stored ?? null,
        read: () => this.read(turn),
        isRace: (error) => this.#stored !== undefined && isAbsent(error),
      },
      (stored) => {
        if (this.run !== this.#found.run && !this.run.startsWith(this.#runId)) throw new OvertakenError(this.ref);
        return write(stored);
      },
    );
  }

  #annotationsFor({ scope, finished }: Recorded): Record<string, string> {
    return {
      [TOOLING]: this.isKubectls && !finished ? this.#annotation(TOOLING) : `${TOOL}/v1`,
      [GROUP_KINDS]: scope.groupKinds.join(),
      [NAMESPACES]: scope.namespaces.join(),
    };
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
    return annotationOf(this.#stored, key);
  }

  #refuse(problem: string): never {
    throw new InvalidConfigError("prune.applySet", `${describeObject(this.ref)} ${problem}`);
  }
}
