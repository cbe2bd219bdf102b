// The rule for deleting, as a model. It knows whose an object is from who was seen to create it, never from its marks.
import type { Manifest } from "../intents.js";
import { isClaim, isContainer, isPassword, valueIn, type Slot } from "./slots.js";

export const PART_OF = "applyset.kubernetes.io/part-of";
export const STRANGER = "stranger";
/** A set writes this ahead of the apply that adopts an object. By itself, it changes nobody's standing. */
const ADOPTED = "gen-applyconfig/adopted";

/** What one call asks of a group. */
export interface Wish {
  /** A set's name, or an owner's uid. */
  readonly group: string;
  /** With their values. */
  readonly configs: ReadonlyMap<Slot, string | undefined>;
  /** The whole group goes. */
  readonly ends?: boolean;
  readonly adopt?: boolean;
  readonly deleteData?: readonly Slot[];
  readonly keep?: Slot | undefined;
}

/** What is known of one uid. */
export interface Entry {
  object: Manifest;
  group?: string | undefined;
  /** Its group created or adopted it. */
  own?: boolean;
  createOnly?: boolean;
  /** Someone else has made itself its controller. */
  controlled?: boolean;
  /** Its value is a stranger's. */
  valueIsTheirs?: boolean;
  /** The last config that its group applied had a value, so a stranger's edit of that is drift. */
  valueWasApplied?: boolean;
  /** A run of its set has ended well since it joined or was adopted. */
  recorded?: boolean;
  /** The set whose label was removed by hand, until a run of that set has seen so. */
  takenOutOf?: string | undefined;
  /** It, or a container of it, has rightly been deleted. */
  doomed?: boolean;
}

/** Throws at a loss, an overwrite or a leak. */
export class Ledger {
  readonly entries = new Map<Slot, Entry>();
  readonly counts = { deletes: 0, containersDeleted: 0, dataKept: 0, containersKept: 0, sharedLeft: 0, adoptions: 0 };
  /** The wishes of owners that have been deleted. */
  readonly ended = new Map<string, Wish>();

  living(slot: Slot): Entry | undefined {
    const entry = this.entries.get(slot);
    return entry?.object.metadata.deletionTimestamp ? undefined : entry;
  }

  /** An object as it is after a change that is not the product's. */
  note(slot: Slot, object: Manifest | undefined): Entry | undefined {
    const entry = this.entries.get(slot);
    if (!object) return void this.entries.delete(slot);
    if (entry?.object.metadata.uid === object.metadata.uid) return Object.assign(entry!, { object });
    return this.entries.set(slot, { object }).get(slot);
  }

  /** An object as it is after a write by the product, or by the garbage collector. Without a wish, it is finalizing. */
  judge(slot: Slot, object: Manifest | undefined, given: Wish | undefined): void {
    const entry = this.living(slot);
    const wish = given ?? this.ended.get(entry?.group ?? "");
    if (!entry || entry.doomed) {
      const isNew = object && object.metadata.uid !== this.entries.get(slot)?.object.metadata.uid;
      const made = this.note(slot, object);
      if (isNew) Object.assign(made!, { group: wish?.group, own: true, createOnly: isPassword(slot) });
      if (isNew) made!.valueWasApplied = valueIn(object) !== undefined;
      return;
    }
    if (object?.metadata.uid !== entry.object.metadata.uid || object.metadata.deletionTimestamp) {
      const objection = wish ? this.#protection(slot, entry, wish) : "no call asked for that";
      if (objection) throw new Error(`Loss: ${slot.title} was deleted, although ${objection}.`);
      this.doom(slot);
      this.counts.deletes++;
      if (isContainer(slot)) this.counts.containersDeleted++;
    } else if (object.metadata.resourceVersion !== entry.object.metadata.resourceVersion) {
      this.#judgeChange(slot, entry, object, wish);
    }
    this.note(slot, object);
  }

  doom(slot: Slot): void {
    for (const [other, entry] of this.entries) entry.doomed ||= other === slot || other.containers.includes(slot);
  }

  /** What a call that has ended well should have deleted or cleared. */
  leakAfter(wish: Wish, { containers = true } = {}): string | undefined {
    for (const [slot, entry] of this.#leavers(wish)) {
      const isDue = !isContainer(slot) || (containers && this.#contentOf(slot).length === 0) || this.#picks(slot, wish);
      if (isDue && !this.#protection(slot, entry, wish)) return `Leak: ${slot.title} was left behind.`;
      const { labels, annotations } = entry.object.metadata;
      if ((entry.controlled || slot === wish.keep) && labels?.[PART_OF])
        return `Leak: ${slot.title} still has the set's label.`;
      if (!entry.own && slot !== wish.keep && (labels?.[PART_OF] || annotations?.[wish.group])) {
        return `Leak: ${slot.title}, which existed before, still has the set's fields.`;
      }
    }
    return undefined;
  }

  /** A run of a set has ended well. Some objects join or leave with no write. */
  complete(wish: Wish): void {
    for (const slot of wish.configs.keys()) {
      const entry = this.living(slot);
      if (entry) this.#join(slot, entry, wish);
    }
    for (const [slot, entry] of this.#leavers(wish)) this.#leave(slot, entry, wish);
    for (const entry of this.entries.values()) {
      entry.recorded ||= entry.group === wish.group;
      if (entry.takenOutOf === wish.group) entry.takenOutOf = undefined;
    }
  }

  /** A run of a set has failed, perhaps half way through letting a member go. */
  interrupt(wish: Wish): void {
    for (const [slot, entry] of this.#leavers(wish))
      if (!entry.own || entry.controlled || slot === wish.keep) entry.recorded = false;
  }

  /** So that a search which never meets the rule does not pass for one that does. */
  countKept(wish: Wish): void {
    for (const [slot, { own }] of this.#leavers(wish)) {
      if (own && (isClaim(slot) || isPassword(slot))) this.counts.dataKept++;
      if (own && isContainer(slot)) this.counts.containersKept++;
    }
  }

  /** Whether each config is for a free name or for the group's own object, in a place that exists or comes with it. */
  mustSucceed({ group, configs }: Wish): boolean {
    return [...configs.keys()].every((slot) => {
      const entry = this.entries.get(slot);
      const isFree = !entry || (entry.group === group && entry.own && !entry.doomed);
      return isFree && slot.containers.every((container) => configs.has(container) || this.living(container));
    });
  }

  /** Why an object must not be deleted. */
  #protection(slot: Slot, entry: Entry, wish: Wish): string | undefined {
    if (entry.group !== wish.group) return entry.group ? "it is another group's" : "it is no group's";
    if (wish.configs.has(slot)) return "it has a config";
    if (!entry.own) return "it existed before";
    if (entry.controlled) return "another controls it";
    if (slot === wish.keep) return "keep accepts it";
    const isPicked = this.#picks(slot, wish);
    if (!isPicked && !wish.ends && isClaim(slot)) return "it is a claim";
    if (!isPicked && !wish.ends && entry.createOnly) return "it is a password";
    for (const [inner, held] of this.#contentOf(slot)) {
      const staying = !held.doomed && this.#protection(inner, held, this.ended.get(held.group ?? "") ?? wish);
      if (wish.configs.has(inner) || (staying && !isPicked)) return `it holds ${inner.title}, which must stay`;
    }
    return undefined;
  }

  #judgeChange(slot: Slot, entry: Entry, object: Manifest, wish: Wish | undefined): void {
    const fail = (problem: string): never => {
      throw new Error(`Overwrite: ${slot.title} ${problem}.`);
    };
    // The server writes a CRD's status at any time.
    const [was, is] = [entry.object, object].map(({ data, metadata: { labels, annotations, ownerReferences } }) =>
      JSON.stringify([data, labels, { ...annotations, ...(wish?.adopt && { [ADOPTED]: undefined }) }, ownerReferences]),
    );
    if (was === is) return void (entry.recorded &&= !wish?.adopt);
    if (!wish) return fail("was changed, although no call asked for that");
    const isWanted = wish.configs.has(slot);
    const isOthers = entry.group !== undefined && entry.group !== wish.group && !this.ended.has(entry.group);
    if (isOthers && !(isWanted && wish.adopt)) fail("was changed, although it is another group's");
    if (!isWanted && entry.group !== wish.group) fail("was changed, although it has no config and is no member");
    if (entry.object.metadata.annotations?.[STRANGER] && !object.metadata.annotations?.[STRANGER]) {
      fail("has lost a stranger's annotation");
    }
    if (valueIn(object) !== valueIn(entry.object)) {
      if (isPassword(slot) && (isWanted || entry.own || entry.valueIsTheirs)) fail("has lost its password");
      const mayForce = isWanted && (wish.adopt || (entry.group && (entry.own || entry.valueWasApplied)));
      if (entry.valueIsTheirs && !mayForce) fail("has lost a stranger's value");
      entry.valueIsTheirs = false;
    }
    if (isWanted) this.#join(slot, entry, wish);
    else this.#leave(slot, entry, wish);
  }

  #join(slot: Slot, entry: Entry, { group, adopt, configs }: Wish): void {
    // An owner may take over what has outlived another.
    const own = Boolean(adopt || (entry.own && (entry.group === group || this.ended.has(entry.group ?? ""))));
    if (entry.group !== group || own !== entry.own) entry.recorded = false;
    if (adopt && !entry.recorded) this.counts.adoptions++;
    const valueWasApplied = configs.get(slot) !== undefined;
    Object.assign(entry, { group, own, createOnly: isPassword(slot), valueWasApplied });
  }

  #leave(slot: Slot, entry: Entry, wish: Wish): void {
    if (!entry.own) this.counts.sharedLeft++;
    if (!entry.own || entry.controlled || slot === wish.keep) entry.group = undefined;
  }

  #picks(slot: Slot, { deleteData }: Wish): boolean {
    return deleteData?.includes(slot) ?? false;
  }

  #leavers({ group, configs }: Wish): [Slot, Entry][] {
    return [...this.entries].filter(([slot, entry]) => entry.group === group && !configs.has(slot) && !entry.doomed);
  }

  #contentOf(container: Slot): [Slot, Entry][] {
    return [...this.entries].filter(([slot]) => slot.containers.includes(container) && this.living(slot));
  }
}
