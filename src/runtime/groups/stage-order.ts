import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { firstFew } from "../../base/messages.js";
import { definedBy } from "../../cluster/crds.js";
import { describeObject, groupKindOf, isCrd, isNamespace, objectKey } from "../../cluster/identity.js";
import { unwrap } from "../intent/after.js";
import { namedBy } from "../intent/intent.js";
import type { Given, Member } from "./group.js";

/** The members that come after others, each with its prerequisites. */
export type StageOrder = ReadonlyMap<Member, ReadonlySet<Member>>;

type Order = Map<Member, Set<Member>>;

/** What `after` has asked for. `members` has the member of each that was given. It refuses what could never be applied. */
export function readStageOrder(given: readonly Given[], members: readonly Member[]): StageOrder {
  const order: Order = new Map();
  if (given.every(({ prerequisites }) => prerequisites.length === 0)) return order;

  // A prerequisite names an object, so it need not be the very builder that the call has.
  const byName = new Map<string, Member>();
  for (const [index, { config }] of given.entries()) {
    const member = members[index] as Member;
    if (!member.intent.subresource) byName.set(member.key, member).set(objectKey(namedBy(config).identity), member);
  }
  const found = new Map<unknown, Member[]>();
  const find = (entry: unknown, path: string): Member[] => {
    const known = found.get(entry);
    if (known) return known;
    const { config, prerequisites } = unwrap(entry);
    const earlier = prerequisites.flatMap((each) => find(each, path));
    // What follows a step that was left out still follows the steps before that.
    const meant = config ? [memberFor(config, byName, path)] : [...new Set(earlier)];
    if (config) follow(order, meant[0] as Member, earlier);
    found.set(entry, meant);
    return meant;
  };
  for (const [index, { prerequisites, path }] of given.entries()) {
    const earlier = prerequisites.flatMap((each) => find(each, path));
    follow(order, members[index] as Member, earlier);
  }
  holdContents(order, members);
  refuseCircle(order);
  return order;
}

function follow(order: Order, member: Member, prerequisites: Iterable<Member>): void {
  for (const each of prerequisites) order.set(member, (order.get(member) ?? new Set<Member>()).add(each));
}

function memberFor(config: unknown, byName: ReadonlyMap<string, Member>, path: string): Member {
  const { identity, subresource } = namedBy(config, `${path}.prerequisites`);
  const member = byName.get(objectKey(identity));
  if (member && !subresource) return member;
  const problem = subresource
    ? `the ${subresource} of ${describeObject(identity)}, which cannot be ready. Name the object's own config.`
    : `${describeObject(identity)}, which is not in this call. Add it to the list.`;
  throw new InvalidConfigError(path, `it comes after ${problem}`);
}

/** What needs an object that waits, waits with it: its status and scale, and what is in a Namespace or of a CRD. */
function holdContents(order: Order, members: readonly Member[]): void {
  const holders = new Map<string, Member>();
  for (const member of order.keys()) {
    const { identity, intent } = member;
    if (intent.subresource) continue;
    holders.set(member.key, member);
    if (isNamespace(identity)) holders.set(`in ${identity.name}`, member);
    if (isCrd(identity)) holders.set(`of ${definedBy(intent.body).groupKind}`, member);
  }
  for (const member of members) {
    const { key, identity } = member;
    for (const place of [key, `in ${identity.namespace ?? ""}`, `of ${groupKindOf(identity)}`]) {
      const holder = holders.get(place);
      if (holder && holder !== member) follow(order, member, order.get(holder) ?? []);
    }
  }
}

function refuseCircle(order: StageOrder): void {
  const cleared = new Set<Member>();
  const trail = new Set<Member>();
  const visit = (member: Member): void => {
    if (cleared.has(member)) return;
    if (trail.has(member)) {
      const circle = [...trail].slice([...trail].indexOf(member) + 1).concat(member);
      const steps = circle.map(({ identity }) => describeObject(identity));
      const problem = `${describeObject(member.identity)} comes after ${firstFew(steps, 10).join(", which comes after ")}`;
      throw new InvalidConfigError(member.path, `${problem}. Nothing in a circle could ever be applied.`);
    }
    trail.add(member);
    for (const each of order.get(member) ?? []) visit(each);
    trail.delete(member);
    cleared.add(member);
  };
  for (const member of order.keys()) visit(member);
}
