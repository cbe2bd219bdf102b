import type { ClusterObject } from "../index.js";
import type { Clock } from "./clock.js";
import { OWNER_LABEL } from "./marks.js";
import { keyOf, nameIn } from "./objects.js";
import { Packer } from "./packer.js";
import type { ObjectName } from "./types.js";

/** What the watch has not borne out after this long is asked of the server. */
export const DOUBT_AFTER = 30_000;
const REMEMBERED_DELETIONS = 1000;

/** One of the two is undefined if the object came or went. */
export type OnChange = (before: ClusterObject | undefined, after: ClusterObject | undefined) => void;

interface Entry extends ObjectName {
  readonly uid: string;
  readonly owner: string | undefined;
  version: string;
  /** This takes far less memory than objects do, and no reader can change it. */
  packed: string;
}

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

/** The objects of one kind as a watch reports them, overlaid with newer states from the replies to our own requests. */
export class Store {
  readonly #clock: Clock;
  readonly #onChange: OnChange;
  readonly #packer = new Packer();
  /** By namespace, then name. */
  readonly #entries = new Map<string, Map<string, Entry>>();
  readonly #byOwner = new Map<string, Entry[]>();
  readonly #leads = new Map<string, Lead>();
  /** From uid to last version. A reply can arrive after the watch has reported its object's deletion. */
  readonly #deletions = new Map<string, string>();

  constructor(clock: Clock, onChange: OnChange) {
    this.#clock = clock;
    this.#onChange = onChange;
  }

  get(name: ObjectName): ClusterObject | undefined {
    const entry = this.#entry(name);
    return entry && this.#packer.unpack(entry.packed);
  }

  names(namespace?: string): ObjectName[] {
    const groups = namespace === undefined ? [...this.#entries.values()] : [this.#entries.get(namespace)];
    return groups.flatMap((group) => [...(group?.values() ?? [])]);
  }

  /** The objects that are labelled with an owner's uid. */
  labelledFor(owner: string): readonly ObjectName[] {
    return this.#byOwner.get(owner) ?? [];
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

  /** A reply shows a state, which the store's selector may not select. */
  learn(object: ClusterObject, selected: boolean): void {
    const { metadata } = object;
    const { uid, resourceVersion: version } = metadata;
    const entry = this.#entry(metadata);
    const lead = this.#leads.get(keyOf(metadata));
    const known = entry?.version ?? this.#deletions.get(uid);
    if ((known !== undefined && !isNewer(version, known)) || (lead && predates(object, lead))) return;
    if (!selected) return entry && this.#forget(entry, { version });
    this.#lead(metadata, { uid, version });
    this.#put(object);
  }

  /** A reply shows that the object of this uid is gone. */
  learnGone(name: ObjectName, uid: string): void {
    const entry = this.#entry(name);
    if (entry?.uid === uid) this.#forget(entry, { version: entry.version, deleted: true });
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
      if (version !== this.#entry(name)?.version) this.#put(object);
    }
  }

  #entry({ name, namespace = "" }: ObjectName): Entry | undefined {
    return this.#entries.get(namespace)?.get(name);
  }

  #lead(name: ObjectName, lead: Omit<Lead, "doubtAt">): void {
    this.#leads.set(keyOf(name), { ...lead, doubtAt: this.#clock.now() + DOUBT_AFTER });
  }

  #forget(entry: Entry, lead: Pick<Lead, "version" | "deleted">): void {
    this.#lead(entry, { uid: entry.uid, ...lead });
    this.#remove(entry);
  }

  #put(object: ClusterObject): void {
    const { name, namespace, uid, resourceVersion: version, labels } = object.metadata;
    const owner = labels?.[OWNER_LABEL];
    const packed = this.#packer.pack(object);
    const old = this.#entry(object.metadata);
    const before = old && this.#packer.unpack(old.packed);
    if (old?.uid === uid && old.owner === owner) {
      old.version = version;
      old.packed = packed;
    } else {
      if (old) this.#unlink(old);
      this.#link({ name, namespace, uid, owner, version, packed });
    }
    this.#onChange(before, object);
  }

  #remove(name: ObjectName): void {
    const entry = this.#entry(name);
    if (!entry) return;
    this.#unlink(entry);
    this.#onChange(this.#packer.unpack(entry.packed), undefined);
  }

  #link(entry: Entry): void {
    const { name, namespace = "", owner } = entry;
    this.#entries.set(namespace, (this.#entries.get(namespace) ?? new Map<string, Entry>()).set(name, entry));
    if (owner === undefined) return;
    const siblings = this.#byOwner.get(owner);
    if (siblings) siblings.push(entry);
    else this.#byOwner.set(owner, [entry]);
  }

  #unlink(entry: Entry): void {
    const { name, namespace = "", owner } = entry;
    const group = this.#entries.get(namespace);
    group?.delete(name);
    if (group?.size === 0) this.#entries.delete(namespace);
    if (owner === undefined) return;
    const siblings = this.#byOwner.get(owner) ?? [];
    siblings.splice(siblings.indexOf(entry), 1);
    if (siblings.length === 0) this.#byOwner.delete(owner);
  }
}

/** An object that we deleted can only have a later state if something holds it, and then that state says so. */
function predates({ metadata }: ClusterObject, lead: Lead): boolean {
  if (!isNewer(metadata.resourceVersion, lead.version)) return true;
  return lead.deleted === true && metadata.uid === lead.uid && !metadata.deletionTimestamp;
}

/** Versions count up on every server that uses etcd. Where they are not numbers, the later to arrive is believed. */
function isNewer(version: string, than: string): boolean {
  return /^\d+$/.test(version + than) ? BigInt(version) > BigInt(than) : version !== than;
}
