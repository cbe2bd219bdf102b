import { member } from "../../base/json.js";
import { readLabelSelector, requiredValues } from "../../base/label-selector.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import type { ObjectName } from "../types.js";

/** Stays the same through an object's changes, so that the indexes need not change with them. */
interface Slot {
  object: ClusterObject;
}

/** By a label's value. Most values, such as an owner's uid, are on one object of a kind, which needs no list. */
type LabelIndex = Map<string, Slot | Slot[]>;

/** The objects of one kind, by name, namespace and label, so that a query costs what it returns. */
export class ObjectIndex {
  /** By namespace, then name. */
  readonly #slots = new Map<string, Map<string, Slot>>();
  /** By label, then value. A label is indexed from when it is first asked for. */
  readonly #labels = new Map<string, LabelIndex>();

  get({ name, namespace = "" }: ObjectName): ClusterObject | undefined {
    return this.#slots.get(namespace)?.get(name)?.object;
  }

  /** In no particular order. */
  all(namespace?: string): ClusterObject[] {
    return this.#slotsIn(namespace).map(({ object }) => object);
  }

  labelled(key: string, value: string): ClusterObject[] {
    return slotsAt(this.#byLabel(key), value).map(({ object }) => object);
  }

  /** By namespace and name, so that what is built from a list does not depend on the order of events. */
  select(namespace: string | undefined, selector: string): ClusterObject[] {
    let fewest = namespace === undefined ? Infinity : (this.#slots.get(namespace)?.size ?? 0);
    let groups: Slot[][] | undefined;
    for (const [key, values] of requiredValues(selector)) {
      const found = values.map((value) => slotsAt(this.#byLabel(key), value));
      const count = found.reduce((sum, { length }) => sum + length, 0);
      if (count < fewest) [fewest, groups] = [count, found];
    }
    const matches = readLabelSelector(selector);
    const isSelected = ({ metadata }: ClusterObject): boolean =>
      (namespace === undefined || metadata.namespace === namespace) && matches(metadata.labels ?? {});
    const candidates = groups?.flat() ?? this.#slotsIn(namespace);
    return candidates
      .map(({ object }) => object)
      .filter(isSelected)
      .sort(byPlace);
  }

  put(object: ClusterObject): void {
    const { name, namespace = "" } = object.metadata;
    const group = this.#slots.get(namespace) ?? new Map<string, Slot>();
    const slot = group.get(name);
    if (slot) {
      this.#relabel(slot, slot.object, object);
      slot.object = object;
      return;
    }
    const added = { object };
    this.#slots.set(namespace, group.set(name, added));
    this.#relabel(added, undefined, object);
  }

  remove({ name, namespace = "" }: ObjectName): void {
    const group = this.#slots.get(namespace);
    const slot = group?.get(name);
    if (!group || !slot) return;
    this.#relabel(slot, slot.object, undefined);
    group.delete(name);
    if (group.size === 0) this.#slots.delete(namespace);
  }

  #slotsIn(namespace: string | undefined): Slot[] {
    const groups = namespace === undefined ? [...this.#slots.values()] : [this.#slots.get(namespace)];
    return groups.flatMap((group) => [...(group?.values() ?? [])]);
  }

  #byLabel(key: string): LabelIndex {
    const known = this.#labels.get(key);
    if (known) return known;
    const index: LabelIndex = new Map();
    for (const slot of this.#slotsIn(undefined)) link(index, labelIn(slot.object, key), slot);
    this.#labels.set(key, index);
    return index;
  }

  #relabel(slot: Slot, before: ClusterObject | undefined, after: ClusterObject | undefined): void {
    for (const [key, index] of this.#labels) {
      const [from, to] = [labelIn(before, key), labelIn(after, key)];
      if (from === to) continue;
      unlink(index, from, slot);
      link(index, to, slot);
    }
  }
}

function labelIn(object: ClusterObject | undefined, key: string): string | undefined {
  return member(object?.metadata.labels, key) as string | undefined;
}

function slotsAt(index: LabelIndex, value: string): Slot[] {
  const found = index.get(value) ?? [];
  return Array.isArray(found) ? found : [found];
}

function link(index: LabelIndex, value: string | undefined, slot: Slot): void {
  if (value === undefined) return;
  const found = index.get(value);
  if (Array.isArray(found)) found.push(slot);
  else index.set(value, found ? [found, slot] : slot);
}

function unlink(index: LabelIndex, value: string | undefined, slot: Slot): void {
  if (value === undefined) return;
  const slots = slotsAt(index, value);
  slots.splice(slots.indexOf(slot), 1);
  if (slots.length === 0) index.delete(value);
}

function byPlace({ metadata: a }: ClusterObject, { metadata: b }: ClusterObject): number {
  if (a.namespace !== b.namespace) return `${a.namespace}/` < `${b.namespace}/` ? -1 : 1;
  return a.name < b.name ? -1 : 1;
}
