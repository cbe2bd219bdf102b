import { isCrd, isNamespace } from "../../../cluster/identity.js";
import { hasStatus } from "../../../cluster/refusals.js";
import { CACHE_LAG, mayBeOldSchema, missesObject } from "../../quirks/lagging-caches.js";
import { definedBy, defines } from "./crds.js";
import type { Member } from "./members.js";

/** An earlier member that this run has written, or in a dry run would have. */
export interface Written {
  readonly member: Member;
  readonly created: boolean;
  readonly at: number;
}

/** The earlier member whose absence would explain a refusal: a namespace, a CRD, or something that admission looks up. */
export function prerequisiteOf(member: Member, refusal: unknown, earlier: readonly Written[]): Written | undefined {
  const { intent, identity, key } = member;
  return earlier.findLast(({ member: other, created }) => {
    if (other.intent.subresource) return false;
    // A CRD that exists may gain the version, or a field.
    if (isCrd(other.identity)) return defines(definedBy(other.intent.body), identity) && mayBeOldSchema(refusal);
    if (!created) return false;
    if (intent.subresource && other.key === key) return hasStatus(refusal, 404);
    if (isNamespace(other.identity)) return other.identity.name === identity.namespace && hasStatus(refusal, 404);
    const inReach = other.identity.namespace === undefined || other.identity.namespace === identity.namespace;
    return inReach && missesObject(refusal, other.identity.name);
  });
}

/** Whether the server's caches may not have caught up with a write yet. */
export function isRecent({ at }: Written): boolean {
  return performance.now() - at < CACHE_LAG;
}
