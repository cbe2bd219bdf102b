import { inParallel } from "../../../base/in-parallel.js";
import type { JsonObject } from "../../../base/json.js";
import type { Resource } from "../../../cluster/discovery.js";
import { groupKindOf, type TypeMeta } from "../../../cluster/identity.js";
import type { ObjectRef } from "../../../cluster/objects.js";
import { hasStatus, withAdvice } from "../../../cluster/refusals.js";
import { identityOf } from "../../intent/live-object.js";
import type { Parts } from "../parts.js";
import { PART_OF, type Scope, type SetRecord } from "./record.js";

/** A stored object that has a set's label. */
export interface Found {
  readonly ref: ObjectRef;
  readonly object: JsonObject;
}

export interface Survey {
  readonly scope: Scope;
  readonly found: readonly Found[];
  /** By group and kind. One that is missing is served at no version, so it could not be searched. */
  readonly resources: ReadonlyMap<string, Resource>;
}

export interface Pace {
  readonly concurrency: number;
  readonly signal?: AbortSignal | undefined;
}

/** Lists the objects in a scope that have the set's label. Read at the version that is `applied`, one can prove a skip. */
export async function survey(
  { discovery, reader }: Parts<"discovery" | "reader">,
  record: SetRecord,
  scope: Scope,
  applied: readonly TypeMeta[],
  { concurrency, signal }: Pace,
): Promise<Survey> {
  const types = new Map(applied.map((type) => [groupKindOf(type), type]));
  const resources = new Map<string, Resource>();
  const lists: Found[][] = [];

  const search = async (resource: Resource | undefined): Promise<void> => {
    if (!resource) return;
    const found: Found[] = [];
    const query = { labelSelector: `${PART_OF}=${record.id}`, signal };
    for (const namespace of resource.namespaced ? [record.ref.namespace, ...scope.namespaces] : [undefined]) {
      for await (const object of reader.list({ ...resource, namespace }, query)) {
        found.push({ ref: { ...identityOf(object), plural: resource.plural }, object });
      }
    }
    lists.push(found);
    resources.set(groupKindOf(resource), resource);
  };
  const searchKind = async (groupKind: string): Promise<void> => {
    const [kind = "", ...group] = groupKind.split(".");
    const atAnyVersion = (): Promise<Resource | undefined> => discovery.findInGroup(group.join("."), kind, signal);
    const type = types.get(groupKind);
    try {
      await search((type && (await discovery.find(type, signal))) ?? (await atAnyVersion()));
    } catch (error) {
      // Discovery had kept a version that is no longer served.
      if (!hasStatus(error, 404)) throw error;
      await search(await atAnyVersion());
    }
  };

  try {
    await inParallel(scope.groupKinds, concurrency, searchKind);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    throw withAdvice(
      error,
      "Pruning must list each of the set's kinds in each of its namespaces. Nothing was written.",
    );
  }
  return { scope, found: lists.flat(), resources };
}
