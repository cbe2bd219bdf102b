import type { JsonObject } from "../../base/json.js";
import type { Connection } from "../connection.js";
import { identityOf } from "../live-object.js";
import type { Resource } from "../../cluster/discovery.js";
import type { ObjectRef } from "../../cluster/objects.js";
import { hasStatus, withAdvice } from "../../cluster/refusals.js";
import { groupKindOf, PART_OF, type ApplySetParent, type Scope } from "./apply-set-parent.js";
import { inParallel } from "../../base/in-parallel.js";
import type { Member } from "./members.js";

/** A stored object that has a set's label. */
export interface Found {
  readonly ref: ObjectRef;
  readonly object: JsonObject;
}

interface Search {
  readonly parent: ApplySetParent;
  readonly scope: Scope;
  readonly members: readonly Member[];
  readonly concurrency: number;
  readonly signal: AbortSignal | undefined;
}

/** Lists the objects in a scope that have the set's label. */
export async function survey(connection: Connection, search: Search): Promise<Found[]> {
  const { parent, scope, concurrency, signal } = search;
  const selector = `${PART_OF}=${parent.id}`;
  const found: Found[] = [];
  try {
    await inParallel(scope.groupKinds, concurrency, async (groupKind) => {
      const resource = await resourceOf(connection, groupKind, search);
      if (!resource) return;
      for (const namespace of resource.namespaced ? [parent.ref.namespace, ...scope.namespaces] : [undefined]) {
        for await (const object of connection.objects.list(
          { ...resource, namespace },
          { labelSelector: selector, signal },
        )) {
          found.push({ ref: { ...identityOf(object), plural: resource.plural }, object });
        }
      }
    });
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    throw withAdvice(
      error,
      "Pruning must list each of the set's kinds in each of its namespaces. Nothing was written.",
    );
  }
  return found;
}

/** Read at the version that is applied, a member can prove its apply needless. */
async function resourceOf(
  { discovery }: Connection,
  groupKind: string,
  { members, signal }: Search,
): Promise<Resource | undefined> {
  const [kind = "", ...group] = groupKind.split(".");
  const applied = members.find(({ identity, resource }) => resource && groupKindOf(identity) === groupKind);
  const served = applied && (await discovery.find(applied.identity, signal));
  return served ?? discovery.findInGroup(group.join("."), kind, signal);
}
