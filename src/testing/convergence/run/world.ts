import { isPromise } from "../../../base/arguments.js";
import { ENVIRONMENT, type Environment } from "../../../base/environment.js";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { member, textMember, type JsonObject } from "../../../base/json.js";
import { messageOf } from "../../../base/messages.js";
import { describeObject, groupKindOf, isSecret, metaText, type TypeMeta } from "../../../cluster/identity.js";
import type { TransportRequest, TransportResponse } from "../../../http/transport.js";
import { metaList } from "../../../merge/metadata.js";
import type { WaitingObject } from "../../../runtime/groups/types.js";
import { buildFake, type Fake } from "../../fake/fake-cluster.js";
import type { Change as StoreChange } from "../../fake/store/store.js";
import { Halt } from "../problem.js";
import type { Scenario } from "../scenario.js";
import { seededRandom } from "../seeded-random.js";
import { ignoredIn, OUTSIDE } from "../state/ignored.js";
import type { Labels } from "../state/labels.js";
import type { Secrets } from "../state/secrets.js";
import { firstChange, objectTree, outsideTree, type Branch, type Tree } from "../state/tree.js";
import { describePlace } from "../state/wording.js";
import { Journal } from "./journal.js";
import { VirtualTime } from "./virtual-time.js";

const MOST_EFFORT = 100_000;
const FEW_CHANGES = 5;

/** A change of something that is compared. `key` is as in `Deployment prod/web`, or `outside`. */
export interface Change {
  readonly key: string;
  readonly before: Tree | undefined;
  readonly after: Tree | undefined;
  /** It was made for an owner that was going or gone. That race is nobody's fault, and its deletion is no loss. */
  readonly isStillborn: boolean;
}

export interface WorldOptions {
  readonly scenario: Scenario;
  /** Runs of different variants get different uids, versions and jitter. */
  readonly variant: number;
  /** The time of day at the start. */
  readonly epoch: number;
  readonly labels: Labels;
  readonly secrets: Secrets;
}

/** Asynchronous work of the user's, which takes real time. */
export interface RealWork {
  /** As in `The reconcile of Website prod/blog`. */
  readonly name: string;
  /** In real milliseconds. */
  waited: number;
}

/** All that outlives a crash: the cluster, the other systems and time; and the record of their changes. */
export class World {
  readonly options: WorldOptions;
  readonly dateNow = (): number => this.options.epoch + this.time.now;
  readonly time = new VirtualTime(this.dateNow);
  readonly leaseTime = new VirtualTime(this.dateNow);
  readonly environment: Environment;
  readonly fake: Fake;
  readonly journal = new Journal();
  readonly changes: Change[] = [];
  /** Calls of the model that have yet to end. Like requests that have left, they go on after a crash. */
  readonly outsideCalls = new Set<RealWork>();
  /** By key, each child that has waited for others, as it last did. */
  readonly heldBack = new Map<string, WaitingObject>();
  /** The kinds that were read through a context, and are not in its controller's `reads`. */
  readonly untrackedReads = new Set<string>();
  /** By kind, what its last reconcile has thrown, or undefined once any has returned. */
  readonly alwaysThrown = new Map<string, string | undefined>();
  /** Tells of the first call of a context that its reconcile did not wait for. */
  unawaited: string | undefined;
  outside: unknown;
  changedAt = 0;
  changesBeforeStep = 0;
  /** Requests that a fault has made fail. */
  setbacks = 0;
  /** The requests, reconciles and calls since the last step. */
  effort = 0;
  /** Ends the run at its next turn. It is set from within the operator's calls, where nothing can be thrown. */
  ending: Error | undefined;
  /** Is called when real work has moved on. */
  wake = (): void => undefined;
  readonly #state = new Map<string, Tree>();
  /** Uids, as is the next. */
  readonly #deleted = new Set<string>();
  readonly #stillborn = new Set<string>();
  readonly #kindNames = new Map<string, string>();

  constructor(options: WorldOptions) {
    const { scenario, variant } = options;
    this.options = options;
    this.environment = { clock: this.time.clock(), random: seededRandom(variant) };
    const fakeOptions = { kinds: scenario.kinds, crds: scenario.crds, [ENVIRONMENT]: this.environment };
    this.fake = buildFake(fakeOptions);
    this.fake.state.store.skipRevisions(variant * 1000);
    this.fake.state.store.onChange((change) => this.#observe(change));
  }

  snapshot(): Branch {
    this.noticeOutside();
    return new Map(this.#state);
  }

  /** The kind's group is named only if another group has the same kind. */
  kindName(type: TypeMeta): string {
    const groupKind = groupKindOf(type);
    const isRival = (other: TypeMeta): boolean => other.kind === type.kind && groupKindOf(other) !== groupKind;
    const name = this.#kindNames.get(groupKind) ?? (this.fake.state.catalog.all.some(isRival) ? groupKind : type.kind);
    this.#kindNames.set(groupKind, name);
    return name;
  }

  keyOf(type: TypeMeta, namespace: string | undefined, name: string): string {
    return describeObject({ kind: this.kindName(type), namespace: namespace || undefined, name });
  }

  /** Counts a request, a reconcile or a call. It says no to a loop that never lets time pass, and in a run that is over. */
  mayGoOn(): boolean {
    if (++this.effort > MOST_EFFORT) this.ending ??= this.unsettled();
    return !this.ending;
  }

  unsettled(): Halt {
    const latest = this.changes.slice(-6);
    const places = latest.map(({ key, before, after }) => [key, ...(firstChange(before, after) ?? [])]);
    const changing = [...new Set(places.map((path) => describePlace(path, this.options)))];
    const lines =
      this.changes.length - this.changesBeforeStep > FEW_CHANGES
        ? [`It never settles. This keeps changing: ${changing.join("; ")}.`, 'If that is meant, name it in "ignore".']
        : ["It never settles, though nothing changes any more."];
    return new Halt({ rule: "settle", lines });
  }

  /** Serves a write. It `matters` unless it changes nothing, or is a later, periodic change of what is not compared. */
  answer(request: TransportRequest): { response: TransportResponse; hasChanged: boolean; matters: boolean } {
    const count = this.changes.length;
    const { revision } = this.fake.state.store;
    const { response } = this.fake.answer(request, false);
    const hasChanged = this.fake.state.store.revision !== revision;
    if (hasChanged) this.checkInvariant();
    const matters = this.changes.length > count || (hasChanged && this.changedAt === this.time.now);
    return { response, hasChanged, matters };
  }

  /** Looks at the model of other systems, and says whether it has changed. */
  noticeOutside(): boolean {
    const { outside, ignore } = this.options.scenario;
    return outside !== undefined && this.#put(OUTSIDE, outsideTree(this.outside, ignoredIn(ignore, OUTSIDE)));
  }

  checkInvariant(): void {
    const { scenario, secrets } = this.options;
    if (!scenario.always || this.ending) return;
    try {
      const result = scenario.always(this.fake.cluster, this.outside);
      if (typeof result === "boolean") {
        this.ending = new InvalidConfigError(
          "always",
          "it returns a boolean, which nothing reads. Throw, as assert does.",
        );
      }
      if (!isPromise(result)) return;
      (result as Promise<unknown>).catch(() => undefined);
      this.ending = new InvalidConfigError("always", "must not be async, since the run does not wait for it.");
    } catch (error) {
      this.ending = new Halt({ rule: "always", lines: [`always threw: ${secrets.mask(messageOf(error))}`] });
    }
  }

  #observe({ address: { kind, namespace, name }, before, after }: StoreChange): void {
    if (isSecret(kind)) this.options.secrets.add(after?.object);
    const isStillborn = this.#noteLife(before?.object, after?.object);
    if (isHousekeeping(kind, (after ?? before)?.object) || isWitness(kind, name)) return;
    const ignored = ignoredIn(this.options.scenario.ignore, this.kindName(kind));
    if (ignored.some((path) => path.length === 0)) return;
    this.#put(this.keyOf(kind, namespace, name), after && objectTree(kind, after, ignored), isStillborn);
  }

  /** Says whether the object was made for an owner whose deletion had begun. */
  #noteLife(before: JsonObject | undefined, after: JsonObject | undefined): boolean {
    const uid = metaText(after ?? before, "uid") ?? "";
    if (!after || metaText(after, "deletionTimestamp")) this.#deleted.add(uid);
    const owners = !before && after ? metaList(after, "ownerReferences") : [];
    if (owners.some((owner) => this.#deleted.has(textMember(owner, "uid")))) this.#stillborn.add(uid);
    return this.#stillborn.has(uid);
  }

  #put(key: string, after: Tree | undefined, isStillborn = false): boolean {
    const before = this.#state.get(key);
    if (!firstChange(before, after)) return false;
    if (after === undefined) this.#state.delete(key);
    else this.#state.set(key, after);
    this.changes.push({ key, before, after, isStillborn });
    this.changedAt = this.time.now;
    return true;
  }
}

/** Events and the leader's Lease, which are neither compared nor worth a fault. */
export function isHousekeeping(type: TypeMeta, object: JsonObject | undefined): boolean {
  if (/^Event(\.events\.k8s\.io)?$/.test(groupKindOf(type))) return true;
  return isLease(type) && member(object?.spec, "holderIdentity") !== undefined;
}

/** It stays beside an owner that has ever had a child in another namespace. */
function isWitness(type: TypeMeta, name: string): boolean {
  return isLease(type) && /^owner-.+-[0-9a-f]{16}$/.test(name);
}

export function isLease({ apiVersion, kind }: TypeMeta): boolean {
  return kind === "Lease" && apiVersion.startsWith("coordination.k8s.io/");
}
