import { inParallel } from "../../base/in-parallel.js";
import { jsonEqual, type JsonObject } from "../../base/json.js";
import { describeObject, labelOf, metaText, objectKey, type Identity } from "../../cluster/identity.js";
import { isAbsent } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import { controllerOf } from "../intent/owner-references.js";
import { waitForAll } from "../operations/wait.js";
import { isContainer } from "../ownership/deletion.js";
import { guarded, preconditionsOf } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import { heldBy } from "./contents.js";
import { keepingOf, type Keeping, type Leaver, type Pruning } from "./departure.js";
import { report, type Found, type Group, type GroupParts, type GroupSettings } from "./group.js";
import { freedMetadata, goesWithOwners, releasedMetadata, stayingMetadata, withdraw } from "./keep.js";
import { inDeletingOrder } from "./order.js";
import type { DeleteSetResult, KeptObject, PrunedObject } from "./types.js";

export interface Pruned extends DeleteSetResult {
  /** They were kept, and are still members. */
  readonly staying: readonly Found[];
}

type Write = (turn: Turn, stored: JsonObject) => Promise<boolean>;

/**
 * Deletes what has left a group, as far as the rule for deleting allows, in the reverse of the order of applying. What
 * is kept is dealt with first, so that the garbage collector cannot take it along. `wanted` is undefined if all must go.
 * `owned` are the wanted members that have owners.
 */
export async function prune(
  parts: GroupParts,
  group: Group,
  leaving: readonly Leaver[],
  wanted: readonly Identity[] | undefined,
  settings: GroupSettings,
  owned: readonly Found[] = [],
): Promise<Pruned> {
  const members = leaving.filter(({ object }) => group.isMember(object) !== false);
  const accepted = members.filter(({ keep }) => keep).map(({ ref }) => ref);
  const going = !wanted && group.parentObject ? [group.parentObject] : [];
  const pruner = new Pruner({ parts, group, settings, wanted, accepted, spared: [], going }, owned);
  const containers = members.filter(({ ref }) => isContainer(ref));
  await pruner.remove(
    members.filter(({ ref }) => !isContainer(ref)),
    containers,
  );
  // These are searched at the last moment. Deleting the record's own namespace takes the record, so that is the very last.
  const last = containers.filter((container) => heldBy(container, [group.parent]));
  await pruner.remove(
    containers.filter((container) => !last.includes(container)),
    last,
  );
  await pruner.remove(last, []);
  return pruner.result();
}

class Pruner {
  readonly #pruning: Pruning;
  readonly #owned: readonly Found[];
  readonly #giveUpAt: number;
  readonly #pruned: PrunedObject[] = [];
  readonly #kept: KeptObject[] = [];
  readonly #staying: Found[] = [];
  readonly #errors: Error[] = [];

  constructor(pruning: Pruning, owned: readonly Found[]) {
    this.#pruning = pruning;
    this.#owned = owned;
    this.#giveUpAt = pruning.parts.api.clock.now() + (pruning.settings.wait?.timeout ?? 0);
  }

  result(): Pruned {
    const byKey = (a: Identity, b: Identity): number => (objectKey(a) < objectKey(b) ? -1 : 1);
    return {
      pruned: this.#pruned.sort(byKey),
      kept: this.#kept.sort(byKey),
      errors: this.#errors,
      staying: this.#staying,
    };
  }

  /** `later` may be deleted afterwards. After a failure it does nothing. */
  async remove(leavers: readonly Leaver[], later: readonly Leaver[]): Promise<void> {
    const { group, settings, spared, going } = this.#pruning;
    if (leavers.length === 0 || this.#errors.length > 0) return;
    const keepings = new Map<Leaver, Keeping>();
    for (const leaver of leavers) {
      const keeping = await keepingOf(leaver, this.#pruning);
      if (keeping) keepings.set(leaver, keeping);
      if (keeping) spared.push(leaver.ref);
      else going.push(leaver.object);
    }
    const doomed = new Set([...going, ...later.map(({ object }) => object)].map((object) => metaText(object, "uid")));
    const released = [...keepings].flatMap(([leaver, { action }]) => (action === "stay" ? [] : leaver));
    if (!settings.dryRun) await group.beforeReleasing?.(released);
    await inParallel([...keepings], settings.concurrency, ([leaver, keeping]) => this.#keep(leaver, keeping, doomed));
    if (!settings.dryRun) await this.#freeWanted();
    if (this.#errors.length > 0) return;
    for (const stage of inDeletingOrder(leavers.filter((leaver) => !keepings.has(leaver)))) {
      await inParallel(stage, settings.concurrency, (found) => this.#delete(found));
      if (!settings.wait || settings.dryRun) continue;
      if (this.#errors.length === 0) await this.#untilGone(stage);
      if (this.#errors.length > 0) return;
    }
  }

  async #keep(leaver: Leaver, { action, reason }: Keeping, doomed: ReadonlySet<unknown>): Promise<void> {
    const { parts, group, settings } = this.#pruning;
    const write: Write = async (turn, stored) => {
      const object = action === "withdraw" ? await withdraw(parts, turn, stored) : stored;
      const metadata =
        action === "stay" ? stayingMetadata(group, leaver, object, doomed) : releasedMetadata(group, object, doomed);
      if (!jsonEqual(metadata, object.metadata)) await turn.replace(object, { ...object, metadata });
      return true;
    };
    const isUnknown = group.isMember(leaver.object) === undefined;
    if (!isUnknown && !(await this.#whileMember(leaver, write))) return;
    if (action === "stay") this.#staying.push(leaver);
    else group.released?.(leaver);
    this.#kept.push({ ...identityIn(leaver), reason });
    report(settings, "kept", leaver.ref, { reason });
  }

  /** A controller may have made a member its dependant, as a StatefulSet does a claim. */
  async #freeWanted(): Promise<void> {
    const { settings, going } = this.#pruning;
    const doomed = new Set(going.map((object) => metaText(object, "uid")));
    const write: Write = async (turn, stored) => {
      if (!goesWithOwners(stored, doomed)) return false;
      await turn.replace(stored, { ...stored, metadata: freedMetadata(stored, doomed) });
      return true;
    };
    const endangered = this.#owned.filter(({ object }) => goesWithOwners(object, doomed));
    await inParallel(endangered, settings.concurrency, async (found) => void (await this.#whileMember(found, write)));
  }

  async #delete(found: Found): Promise<void> {
    const { group, settings } = this.#pruning;
    const write: Write = async (turn, stored) => {
      // It may have gained a controller since it was judged.
      if (controllerOf(stored)?.uid !== controllerOf(found.object)?.uid) throw changedWhilePruning(found.ref);
      return turn.delete(preconditionsOf(stored));
    };
    if (!group.isMember(found.object) || !(await this.#whileMember(found, write))) return;
    this.#pruned.push(identityIn(found));
    report(settings, "pruned", found.ref);
  }

  /** Writes only to the object as it was seen, so neither a new one of its name nor one that has since left is hit. */
  async #whileMember({ ref, object: seen }: Found, write: Write): Promise<boolean> {
    const { parts, group, settings } = this.#pruning;
    try {
      // Other managers' fields must not be adopted only to be withdrawn.
      return await parts.writer.at(ref, { ...settings, migrateFrom: [] }, (turn) =>
        guarded(turn, { known: seen, isRace: isAbsent }, async (stored) => {
          const isMember = stored && metaText(stored, "uid") === metaText(seen, "uid") && group.isMember(stored);
          return isMember && !metaText(stored, "deletionTimestamp") ? write(turn, stored) : false;
        }),
      );
    } catch (error) {
      settings.signal?.throwIfAborted();
      this.#fail(ref, error as Error);
      return false;
    }
  }

  async #untilGone(stage: readonly Found[]): Promise<void> {
    const { parts, group, settings } = this.#pruning;
    const targets = stage.map(({ ref, object }) => ({ ref, until: "deleted" as const, uid: metaText(object, "uid") }));
    const timeout = Math.max(this.#giveUpAt - parts.api.clock.now(), 1);
    const allLabelled = stage.every(({ object }) => labelOf(object, group.label[0]));
    const labelSelector = allLabelled ? group.label.join("=") : undefined;
    const failures = await waitForAll(parts.api, targets, { timeout, signal: settings.signal, labelSelector });
    for (const [{ ref }, error] of failures) this.#fail(ref, error);
  }

  #fail(ref: Identity, error: Error): void {
    this.#errors.push(error);
    report(this.#pruning.settings, "failed", ref, { error });
  }
}

function changedWhilePruning(ref: Identity): ApiError {
  const message = `${describeObject(ref)} changed its controller while it was being pruned, so it was not deleted.`;
  return new ApiError(message, { status: 409, reason: "Conflict" });
}

export function identityIn({ ref: { apiVersion, kind, name, namespace } }: Found): PrunedObject {
  return { apiVersion, kind, name, namespace };
}
