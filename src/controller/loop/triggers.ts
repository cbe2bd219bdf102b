import type { ClusterObject } from "../../builder/resource-types.js";
import { groupKindOf } from "../../cluster/identity.js";
import type { Change, Interest } from "../cache/cache.js";
import { affectedObjects } from "../checks.js";
import { childSelector, markedOwner, operatorIds } from "../children/marks.js";
import { keyOf, type AnyKind } from "../objects.js";
import type { ControlLoop, LoopParts } from "./control-loop.js";
import { FROM_OUTSIDE } from "./loops.js";

/** A call of `watches`. */
export interface Watched {
  readonly kind: AnyKind;
  readonly selector: string;
  readonly affected: (object: ClusterObject, controlled: (namespace?: string) => ClusterObject[]) => unknown;
}

/** Has the cache hold the controlled objects and their children, and wake the loop for them. */
export function watchOwnersAndChildren({ cache, core, loops }: LoopParts, loop: ControlLoop): void {
  const groupKind = groupKindOf(loop.kind);
  const onOwner: Interest["onChange"] = (before, after, change) => {
    const owner = after ?? before;
    if (!owner) return;
    if (before && before.metadata.uid !== after?.metadata.uid) loop.bereft.delete(before.metadata.uid);
    // A fight or a loop slows down the operator, not what the user asks for.
    const isEdit = before?.metadata.generation !== after?.metadata.generation;
    if (isEdit && loops.originOf(change) === FROM_OUTSIDE) loop.queue.release(keyOf(owner.metadata));
    loop.changed(keyOf(owner.metadata), change);
  };
  // By name, not uid: an owner that was made again waits for the earlier one's children to go.
  const onChild: Interest["onChange"] = (before, after, change) => {
    for (const child of [before, after]) {
      const owner = child && markedOwner(child);
      if (owner?.groupKind !== groupKind) continue;
      if (!after && cache.get(loop.kind, owner)?.metadata.uid === owner.uid) loop.bereft.add(owner.uid);
      loop.changed(keyOf(owner), change);
    }
  };
  cache.add({ kind: loop.kind, selector: loop.selector, onChange: onOwner });
  const selector = childSelector(operatorIds(core.options));
  for (const kind of loop.owns) cache.add({ kind, selector, onChange: onChild });
}

/** Has the cache hold another kind, and wake the owners that the user's function names. */
export function watchOther(
  { cache, isLeading }: LoopParts,
  loop: ControlLoop,
  { kind, selector, affected }: Watched,
): void {
  const { namespaced } = loop.kind;
  const controlled = (namespace?: string): ClusterObject[] =>
    cache.list(loop.kind, namespaced ? namespace : undefined, loop.selector) ?? [];
  const wakeFor = (object: ClusterObject, change: Change): void => {
    try {
      for (const { name, namespace } of affectedObjects(affected(object, controlled), "affected()")) {
        loop.changed(
          keyOf({ name, namespace: namespaced ? (namespace ?? object.metadata.namespace) : undefined }),
          change,
        );
      }
    } catch (error) {
      loop.report(error, object);
    }
  };
  const onChange: Interest["onChange"] = (before, after, change) => {
    if (isLeading()) for (const object of [before, after]) if (object) wakeFor(object, change);
  };
  loop.watches.push(kind);
  cache.add({ kind, selector, onChange });
}
