import { groupKindOf, isCrd, isNamespace, objectKey } from "../../../cluster/identity.js";
import { hasStatus } from "../../../cluster/refusals.js";
import { CACHE_LAG, mayBeOldSchema, missedName } from "../../quirks/lagging-caches.js";
import { definedBy, defines } from "./crds.js";
import type { Member } from "./members.js";

/** An earlier member that this run has written, or in a dry run would have. */
export interface Written {
  readonly member: Member;
  readonly at: number;
}

/** What a run has written so far. In a first install's dry run every member is refused, so nothing here is searched. */
export class Prerequisites {
  /** By the group and kind that they define. One that exists may gain a version, or a field. */
  readonly #crds = new Map<string, Written>();
  /** By their keys. */
  readonly #created = new Map<string, Written>();
  /** By namespace and name, as admission does not say the kind. */
  readonly #named = new Map<string, Written>();

  add(member: Member, created: boolean): void {
    const { intent, identity, key } = member;
    if (intent.subresource) return;
    const written = { member, at: performance.now() };
    if (isCrd(identity)) this.#crds.set(definedBy(intent.body).groupKind, written);
    if (!created) return;
    this.#created.set(key, written);
    if (!isNamespace(identity)) this.#named.set(`${identity.namespace ?? ""}/${identity.name}`, written);
  }

  /** The latest member whose absence would explain a refusal: a namespace, a CRD, or something that admission looks up. */
  explaining({ intent, identity, key }: Member, refusal: unknown): Written | undefined {
    const { namespace = "" } = identity;
    const candidates: (Written | undefined)[] = [];
    const crd = this.#crds.get(groupKindOf(identity));
    if (crd && mayBeOldSchema(refusal) && defines(definedBy(crd.member.intent.body), identity)) candidates.push(crd);
    if (hasStatus(refusal, 404)) {
      candidates.push(this.#created.get(objectKey({ apiVersion: "v1", kind: "Namespace", name: namespace })));
      if (intent.subresource) candidates.push(this.#created.get(key));
    }
    const name = missedName(refusal);
    if (name) candidates.push(this.#named.get(`${namespace}/${name}`), this.#named.get(`/${name}`));
    return candidates.filter((it) => it !== undefined).sort((a, b) => b.at - a.at)[0];
  }
}

/** Whether the server's caches may not have caught up with a write yet. */
export function isRecent({ at }: Written): boolean {
  return performance.now() - at < CACHE_LAG;
}
