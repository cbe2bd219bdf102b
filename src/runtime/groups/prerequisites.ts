import type { Clock } from "../../base/clock.js";
import { definedBy, defines } from "../../cluster/crds.js";
import { groupKindOf, isCrd, isNamespace, objectKey } from "../../cluster/identity.js";
import { hasStatus } from "../../cluster/refusals.js";
import { mayBeOldSchema, missedName } from "../quirks/lagging-caches.js";
import type { Member } from "./group.js";

/** An earlier member that this run has written, or in a dry run would have. */
interface Written {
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
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(member: Member, created: boolean): void {
    const { intent, identity, key } = member;
    if (intent.subresource) return;
    const written = { member, at: this.#clock.now() };
    if (isCrd(identity)) this.#crds.set(definedBy(intent.body).groupKind, written);
    if (!created) return;
    this.#created.set(key, written);
    if (!isNamespace(identity)) this.#named.set(`${identity.namespace ?? ""}/${identity.name}`, written);
  }

  /** Whether this run has created a member's namespace or its CRD. */
  isInNewContainer({ identity }: Member): boolean {
    const crd = this.#crds.get(groupKindOf(identity));
    if (crd && this.#created.has(crd.member.key)) return true;
    return this.#createdNamespace(identity.namespace ?? "") !== undefined;
  }

  /** The latest member whose absence would explain a refusal: a namespace, a CRD, or something that admission looks up. */
  explaining({ intent, identity, key }: Member, refusal: unknown): Written | undefined {
    const { namespace = "" } = identity;
    const candidates: (Written | undefined)[] = [];
    const crd = this.#crds.get(groupKindOf(identity));
    if (crd && mayBeOldSchema(refusal) && defines(definedBy(crd.member.intent.body), identity)) candidates.push(crd);
    if (hasStatus(refusal, 404)) {
      candidates.push(this.#createdNamespace(namespace));
      if (intent.subresource) candidates.push(this.#created.get(key));
    }
    const name = missedName(refusal);
    if (name) candidates.push(this.#named.get(`${namespace}/${name}`), this.#named.get(`/${name}`));
    return candidates.filter((it) => it !== undefined).sort((a, b) => b.at - a.at)[0];
  }

  #createdNamespace(name: string): Written | undefined {
    return this.#created.get(objectKey({ apiVersion: "v1", kind: "Namespace", name }));
  }
}
