import type { Applicable, KindConstructor } from "../../builder/resource-types.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { apply } from "../apply/apply.js";
import { objectKey, type Connection } from "../connection.js";
import type { UnstructuredObject } from "../helpers/unstructured.js";
import { asLive, identityOf, metaText, mismatch } from "../live-object.js";
import { needsOwnership } from "../options.js";
import { hasStatus, isAbsent } from "../../cluster/refusals.js";
import { abortable } from "../../cluster/shared-lookup.js";
import { ApplySet } from "./apply-set.js";
import { isCrd, untilEstablished } from "./established.js";
import { foresee } from "./foresee.js";
import { inParallel } from "../../base/in-parallel.js";
import { inStages, readMembers, type Member } from "./members.js";
import type { ApplyAllOptions, ApplyAllResult, ConfigResult } from "./types.js";

export async function applyAll(
  connection: Connection,
  configs: Iterable<Applicable<unknown>>,
  options: ApplyAllOptions,
): Promise<ApplyAllResult> {
  const { concurrency = 16, prune, signal } = options;
  if (!Number.isSafeInteger(concurrency) || concurrency < 1) {
    throw new InvalidConfigError("concurrency", "must be a whole number, at least 1.");
  }
  if (connection.settings.threeWay && options.force === false) throw needsOwnership("force");
  const writeOptions = connection.writeOptions(options);
  const all = [...configs];
  const run = async (): Promise<ApplyAllResult> => {
    const members = await readMembers(connection, all, signal);
    const set = prune && new ApplySet(connection, members, prune, writeOptions);
    if (!connection.settings.threeWay) await connection.support.require(undefined, signal);
    const known = [...(options.live ?? []), ...((await set?.survey(concurrency)) ?? [])];
    if (set) await widen(connection, set, options);
    const results = await applyMembers(connection, members, set, byKey(known), { ...options, concurrency });
    const errors = results.flatMap(({ error }) => error ?? []);
    const uids = new Set(results.map(({ object }) => metaText(object, "uid")));
    const pruning = set && errors.length === 0 ? await set.prune(uids, concurrency) : { pruned: [], errors };
    return withLookup({ results, ...pruning });
  };
  // Two runs over one set would each prune what the other has just applied.
  return prune ? abortable(connection.queue.run(`set ${prune.namespace} ${prune.applySet}`, run), signal) : run();
}

/** The method is not enumerable, so that the result prints and compares as data. */
function withLookup(data: Omit<ApplyAllResult, "get">): ApplyAllResult {
  const get = ({ apiVersion, kind }: KindConstructor, name: string, namespace?: string): unknown =>
    data.results.findLast(
      ({ object }) => object && !mismatch(object as unknown as JsonObject, { apiVersion, kind, name, namespace }),
    )?.object;
  return Object.defineProperty(data, "get", { value: get }) as ApplyAllResult;
}

async function widen(connection: Connection, set: ApplySet, options: ApplyAllOptions): Promise<void> {
  try {
    await set.widen();
  } catch (error) {
    // The parent needs its namespace. That one member comes first, without the label until the parent exists.
    if (!isAbsent(error) || !set.home) throw error;
    await apply(connection, set.home.intent, { ...options, live: undefined });
    await set.widen();
  }
}

/** An object without its type cannot be matched, and so proves nothing. */
function byKey(objects: readonly unknown[]): Map<string, JsonObject> {
  const typed = objects
    .map(asLive)
    .filter((object): object is JsonObject => Boolean(object?.apiVersion && object.kind));
  return new Map(typed.map((object) => [objectKey(identityOf(object)), object]));
}

async function applyMembers(
  connection: Connection,
  members: readonly Member[],
  set: ApplySet | undefined,
  known: ReadonlyMap<string, JsonObject>,
  { concurrency, force, dryRun, fieldManager, signal }: ApplyAllOptions & { concurrency: number },
): Promise<ConfigResult[]> {
  const results = new Map<Member, ConfigResult>();
  const applyOne = async (member: Member): Promise<void> => {
    const { config, intent, identity } = member;
    try {
      const options = { force, dryRun, fieldManager, signal, live: known.get(objectKey(identity)) };
      const { object, outcome } = await apply(connection, set?.labelled(intent) ?? intent, options);
      if (isCrd(identity) && !dryRun) await untilEstablished(connection, object, signal);
      results.set(member, { config, outcome, object: object as unknown as UnstructuredObject });
    } catch (error) {
      signal?.throwIfAborted();
      const foreseen = dryRun && hasStatus(error, 404) ? foresee(member, results) : undefined;
      results.set(member, foreseen ?? { config, outcome: "failed", error: error as Error });
    }
  };
  for (const stage of inStages(members)) await inParallel(stage, concurrency, applyOne);
  return members.flatMap((member) => results.get(member) ?? []);
}
