import { groupBy } from "../../base/group-by.js";
import type { Identity } from "../../cluster/identity.js";
import { unionOf } from "../../fieldpath/field-set.js";
import { identityOf, readLive } from "../../runtime/intent/live-object.js";
import { isAdopted } from "../../runtime/ownership/adoption.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import { BEFORE_FIRST_APPLY, ownerOf, readEntries, type Owner } from "../../merge/managed-fields.js";
import { compareText } from "../../generator/model/names.js";
import type { Json, JsonObject } from "../../base/json.js";
import type { Schema } from "../../schema/schema.js";
import { ownedTree, type OwnedNode, type OwnedTree } from "./owned-tree.js";

/** The names under which kubectl writes a whole manifest without server-side apply. */
const CLIENT_SIDE = ["kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace"];

export interface Manager extends Owner {
  /** Of its last change. */
  readonly time?: string | undefined;
  readonly leftover: boolean;
}

/** Who owns what in one object. */
export interface Report extends OwnedTree<Manager> {
  readonly identity: Identity;
  readonly managers: readonly Manager[];
}

/** Throws an `InvalidConfigError` if the object has no name, or managed fields that are not understood. */
export function reportOwners(live: JsonObject, schema: Schema | undefined): Report {
  const object = readLive(live);
  // A server orders them by time, which would reshuffle the report after each write.
  const entries = readEntries(object).sort((a, b) => compareText(a.manager, b.manager));
  // A manager has an Update entry for each version at which it wrote.
  const claims = [...groupBy(entries, (entry) => JSON.stringify(ownerOf(entry))).values()].map((own) => {
    const times = own.flatMap(({ time }) => time ?? []);
    const manager: Manager = { ...ownerOf(own[0]), time: times.sort().at(-1), leftover: isLeftover(own[0], entries) };
    return [manager, unionOf(own.map(({ fields }) => fields))] as const;
  });
  const managers = claims.map(([manager]) => manager);
  return { identity: identityOf(object), managers, ...ownedTree(object, claims, schema) };
}

/**
 * Whether an owner dates from before the object came under server-side apply, so that what it holds stays when an
 * apply drops it. A controller's former name cannot be told from another controller, so it does not count.
 */
function isLeftover(owner: Owner, all: readonly Owner[]): boolean {
  const appliers = all.filter(
    ({ operation, subresource }) => operation === "Apply" && subresource === owner.subresource,
  );
  const from = [
    BEFORE_FIRST_APPLY,
    ...appliers.map(({ manager }) => manager),
    ...(appliers.length > 0 ? CLIENT_SIDE : []),
  ];
  // Asked as the owner itself, so that no Apply entry counts.
  return isAdopted(owner, { fieldManager: owner.manager, from });
}

/** Whether a node has anything to say about ownership. A collection that only holds owned parts has not. */
export function isNoted({ tracked, owners, children }: OwnedNode<Manager>): boolean {
  return owners.length > 0 || (tracked && children.length === 0);
}

/** A report as `--json` prints it. A value that is owned whole is one field. */
export function reportData({ identity, managers, root, absent }: Report): object {
  const field = (path: Path, owners: readonly Manager[]): object => ({
    path: formatPath(path),
    owners: owners.map(ownerOf),
    shared: owners.length > 1,
    unowned: owners.length === 0,
    leftover: owners.some(({ leftover }) => leftover),
  });
  const fieldsOf = (node: OwnedNode<Manager>): object[] => {
    const whole = node.children.every(({ inherited }) => inherited);
    const own = isNoted(node) ? [{ ...field(node.path, node.owners), ...(whole && { value: valueOf(node) }) }] : [];
    return whole ? own : [...own, ...node.children.flatMap(fieldsOf)];
  };
  const unstored = absent.map(({ path, owners }) => ({ ...field(path, owners), absent: true }));
  return { ...identity, managers, fields: [...fieldsOf(root), ...unstored] };
}

export function isItem({ path }: OwnedNode<Manager>): boolean {
  return path.at(-1)?.[0] !== "f";
}

export function keyOf({ path }: OwnedNode<Manager>): string {
  return path.at(-1)?.slice(2) ?? "";
}

function valueOf({ value, children }: OwnedNode<Manager>): Json {
  if (value !== undefined) return value;
  if (children.some(isItem)) return children.map(valueOf);
  return Object.fromEntries(children.map((child) => [keyOf(child), valueOf(child)]));
}
