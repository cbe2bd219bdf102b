import type { Clock } from "../../base/clock.js";
import type { JsonObject } from "../../base/json.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { isNewer } from "../../cluster/identity.js";
import { keyOf, nameIn, typed, untyped } from "../objects.js";
import type { ObjectName } from "../types.js";
import { ObjectIndex } from "./object-index.js";
import { frozenLike } from "./sharing.js";

/** What the watch has not borne out after this long is asked of the server. */
export const DOUBT_AFTER = 30_000;
const REMEMBERED_DELETIONS = 1000;

/** One of the two is undefined if the object came or went. */
export type OnChange = (before: ClusterObject | undefined, after: ClusterObject | undefined) => void;

type Metadata = ClusterObject["metadata"];

/** The store knows a state of an object, or that it is gone, which the watch has yet to report. */
interface Lead {
  readonly uid: string;
  readonly version: string;
  /** It was deleted, as opposed to no longer selected. */
  readonly deleted?: boolean;
  /** The last version that the watch reported meanwhile. */
  reported?: string | undefined;
  doubtAt: number;
}

/**
 * The objects of one kind as a watch reports them, overlaid with newer states from the replies to our own requests. It
 * keeps and freezes the very objects that it is given.
 */
export class Store {
  readonly #clock: Clock;
  readonly #onChange: OnChange;
  readonly #index = new ObjectIndex();
  readonly #leads = new Map<string, Lead>();
  /** From uid to last version. A reply can arrive after the watch has reported its object's deletion. */
  readonly #deletions = new Map<string, string>();

  #latest: ClusterObject | undefined;

  constructor(clock: Clock, onChange: OnChange) {
    this.#clock = clock;
    this.#onChange = onChange;
  }

  /** They are frozen. */
  get objects(): Pick<ObjectIndex, "get" | "all" | "labelled" | "select"> {
    return this.#index;
  }

  /** The watch reports a state. */
  reported(object: ClusterObject): void {
    const { metadata } = object;
    const key = keyOf(metadata);
    const lead = this.#leads.get(key);
    if (lead && predates(object, lead)) {
      lead.reported = metadata.resourceVersion;
      lead.doubtAt = Math.min(lead.doubtAt, this.#clock.now() + DOUBT_AFTER);
      if (lead.reported === lead.version && this.#entry(metadata)) this.#leads.delete(key);
      return;
    }
    this.#leads.delete(key);
    this.#put(object);
  }

  /** The watch reports that an object is gone, or no longer selected. */
  reportedGone({ metadata }: ClusterObject): void {
    if (this.#deletions.size >= REMEMBERED_DELETIONS) this.#deletions.clear();
    this.#deletions.set(metadata.uid, metadata.resourceVersion);
    const lead = this.#leads.get(keyOf(metadata));
    if (lead && lead.uid !== metadata.uid) return;
    this.#leads.delete(keyOf(metadata));
    this.#remove(metadata);
  }

  /** A reply shows a state, which the store's selector may not select. `toKeep` is called only if it is news. */
  learn(object: ClusterObject, selected: boolean, toKeep = (): ClusterObject => object): void {
    const { metadata } = object;
    const { uid, resourceVersion: version } = metadata;
    const entry = this.#entry(metadata);
    const lead = this.#leads.get(keyOf(metadata));
    const known = entry?.resourceVersion ?? this.#deletions.get(uid);
    if ((known !== undefined && !isNewer(version, known)) || (lead && predates(object, lead))) return;
    if (!selected) return entry && this.#forget(entry, { version });
    this.#lead(metadata, { uid, version });
    this.#put(toKeep());
  }

  /** A reply shows that the object of this uid is gone. */
  learnGone(name: ObjectName, uid: string): void {
    const entry = this.#entry(name);
    if (entry?.uid === uid) this.#forget(entry, { version: entry.resourceVersion, deleted: true });
  }

  /**
   * Asks the server about leads that have lasted. A watch that lists again after a gap never mentions an object that
   * came and went within it, and a server that was restored may never reach a version again.
   */
  async settleDoubts(fetch: (name: ObjectName) => Promise<ClusterObject | undefined>): Promise<void> {
    const now = this.#clock.now();
    for (const [key, lead] of [...this.#leads].filter(([, { doubtAt }]) => doubtAt <= now)) {
      if (this.#leads.get(key) !== lead) continue;
      const name = nameIn(key);
      const object = await fetch(name);
      if (this.#leads.get(key) !== lead) continue;
      if (!object) {
        this.#leads.set(key, { ...lead, doubtAt: Infinity });
        this.#remove(name);
        continue;
      }
      const { uid, resourceVersion: version } = object.metadata;
      if (version === lead.reported) this.#leads.delete(key);
      else this.#lead(name, { uid, version, reported: lead.reported });
      if (version !== this.#entry(name)?.resourceVersion) this.#put(object);
    }
  }

  #entry(name: ObjectName): Metadata | undefined {
    return this.#index.get(name)?.metadata;
  }

  #lead(name: ObjectName, lead: Omit<Lead, "doubtAt">): void {
    this.#leads.set(keyOf(name), { ...lead, doubtAt: this.#clock.now() + DOUBT_AFTER });
  }

  #forget(entry: Metadata, lead: Pick<Lead, "version" | "deleted">): void {
    this.#lead(entry, { uid: entry.uid, ...lead });
    this.#remove(entry);
  }

  #put(given: ClusterObject): void {
    const before = this.#index.get(given.metadata);
    // Not the earlier state, with which a new status would be shared by no other object.
    const like = this.#latest;
    const object = (this.#latest = typed(frozenLike(untyped(given), like && untyped(like)) as JsonObject));
    this.#index.put(object);
    this.#onChange(before, object);
  }

  #remove(name: ObjectName): void {
    const before = this.#index.get(name);
    if (!before) return;
    this.#index.remove(name);
    this.#onChange(before, undefined);
  }
}

/** An object that we deleted can only have a later state if something holds it, and then that state says so. */
function predates({ metadata }: ClusterObject, lead: Lead): boolean {
  if (!isNewer(metadata.resourceVersion, lead.version)) return true;
  return lead.deleted === true && metadata.uid === lead.uid && !metadata.deletionTimestamp;
}
