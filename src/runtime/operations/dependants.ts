// What the garbage collector would delete along with an object that is recreated. What holds data must outlive it.
import { groupBy } from "../../base/group-by.js";
import { inParallel } from "../../base/in-parallel.js";
import { member, type JsonObject } from "../../base/json.js";
import { describeObject, groupKindOf, metaText } from "../../cluster/identity.js";
import type { Collection, ObjectRef } from "../../cluster/objects.js";
import { hasStatus, isAbsent, isStale, withAdvice } from "../../cluster/refusals.js";
import { servedVersions, storedResources } from "../../cluster/served-resources.js";
import { ApiError } from "../../http/api-error.js";
import { withMetadata } from "../intent/intent.js";
import { identityOf } from "../intent/live-object.js";
import { controllerOf, ownerReferencesOf } from "../intent/owner-references.js";
import { guardedUpdate } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import type { Parts } from "./parts.js";

export type DependantParts = Parts<"api" | "reader" | "writer" | "warn">;

interface Listed {
  readonly ref: ObjectRef;
  /** Only its metadata. */
  readonly object: JsonObject;
}

/** An object's direct dependants. */
export interface Dependants {
  /** Those that hold data, own something that does, or have another owner too. */
  readonly kept: readonly Listed[];
  readonly rest: readonly Listed[];
}

const core = (kind: string): Collection => ({ apiVersion: "v1", kind, plural: `${kind.toLowerCase()}s` });
const CLAIMS = /*@__PURE__*/ core("PersistentVolumeClaim");
const CONCURRENCY = 16;

/** Undefined if no data depends on the object, so that the garbage collector may take all that does. */
export async function dependantsWithData(
  parts: DependantParts,
  turn: Turn,
  stored: JsonObject,
  custom: boolean,
): Promise<Dependants | undefined> {
  const { namespace } = turn.ref;
  const uid = metaText(stored, "uid") ?? "";
  const unlistable = new Map<string, ApiError>();
  const list = (collections: readonly Collection[]): Promise<Listed[]> => listAll(parts, turn, collections, unlistable);
  const refuseUnlisted = (groupKind: string): void => {
    const error = custom && unlistable.get(groupKind);
    const doubt = `${describeObject(turn.ref)} was not deleted, since it cannot be told whether a claim would go with it.`;
    if (error) throw withAdvice(error, doubt);
  };

  // An operator keeps the passwords that it generates in Secrets.
  const kinds = [CLAIMS, ...(custom ? [core("Secret")] : [])];
  if (namespace === undefined) kinds.push(core("PersistentVolume"), core("Namespace"));
  // A Pod's own claim is scratch space.
  const holders = (await list(kinds)).filter(({ object }) => ownerReferencesOf(object).some((it) => it.kind !== "Pod"));
  refuseUnlisted(CLAIMS.kind);
  const policy = isStatefulSet(turn) ? member(stored.spec, "persistentVolumeClaimRetentionPolicy") : undefined;
  const deletesClaims = member(policy, "whenDeleted") === "Delete";
  if (holders.length === 0 && !deletesClaims) return undefined;

  const all = await list(await collectionsWithin(parts, turn));
  const byUid = groupBy(all, ({ object }) => metaText(object, "uid"));
  const withData = new Set<string | undefined>();
  const mark = (object: JsonObject, isClaim: boolean): void => {
    if (withData.has(metaText(object, "uid"))) return;
    withData.add(metaText(object, "uid"));
    for (const owner of ownerReferencesOf(object)) {
      if (owner.uid === uid || owner.kind === "Pod") continue;
      if (isClaim) refuseUnlisted(groupKindOf(owner));
      for (const listed of byUid.get(owner.uid) ?? []) mark(listed.object, isClaim);
    }
  };
  for (const { object } of holders) mark(object, object.kind === CLAIMS.kind);

  const direct = all.filter(({ object }) => ownerReferencesOf(object).some((owner) => owner.uid === uid));
  const hasData = ({ object }: Listed): boolean => withData.has(metaText(object, "uid")) || object.kind === CLAIMS.kind;
  if (!deletesClaims && !direct.some(hasData)) return undefined;
  const kept = direct.filter((listed) => hasData(listed) || ownerReferencesOf(listed.object).length > 1);
  return { kept, rest: direct.filter((listed) => !kept.includes(listed)) };
}

/**
 * The garbage collector orphans only the dependants that its watches have shown it. One that it hears of after the
 * owner has gone is deleted, unless the reference is gone by then. This only backs it up, so a refusal is no news.
 */
export function orphanKept(parts: DependantParts, turn: Turn, { kept }: Dependants, uid: string): Promise<void> {
  return forEach(parts, turn, kept, undefined, (own, object) =>
    guardedUpdate(own, object, { known: undefined }, async (stored) => {
      const owners = ownerReferencesOf(stored);
      const ownerReferences = owners.filter((owner) => owner.uid !== uid);
      if (ownerReferences.length < owners.length) await own.replace(stored, withMetadata(stored, { ownerReferences }));
    }),
  );
}

/** Does the garbage collector's work for those that an orphaning deletion has spared without need. */
export function deleteRest(parts: DependantParts, turn: Turn, { rest }: Dependants): Promise<void> {
  return forEach(parts, turn, rest, "could not be deleted", (own, object) =>
    own.delete({ uid: metaText(object, "uid") }),
  );
}

/** Makes the replacement the owner of what was kept, so that all of that still goes when it is deleted. */
export async function handOver(
  parts: DependantParts,
  turn: Turn,
  { kept }: Dependants,
  formerUid: string | undefined,
  uid: string,
): Promise<void> {
  // Its controller adopts the claims, if the new policy says so.
  if (isStatefulSet(turn)) return;
  await forEach(parts, turn, kept, "could not be given its new owner", (own, object) =>
    guardedUpdate(own, object, { known: undefined }, async (stored) => {
      const former = ownerReferencesOf(object).find((owner) => owner.uid === formerUid);
      const owners = ownerReferencesOf(stored);
      if (!former || owners.some((owner) => owner.uid === uid) || (former.controller && controllerOf(stored))) return;
      const reference = { ...former, apiVersion: turn.ref.apiVersion, uid };
      await own.replace(stored, withMetadata(stored, { ownerReferences: [...owners, reference] }));
    }),
  );
}

function isStatefulSet({ ref }: Turn): boolean {
  return groupKindOf(ref) === "StatefulSet.apps";
}

/** The object itself is gone by now, so a dependant's refusal must not keep it from being made again. */
function forEach(
  { writer, warn }: DependantParts,
  turn: Turn,
  dependants: readonly Listed[],
  failure: string | undefined,
  task: (turn: Turn, object: JsonObject) => Promise<unknown>,
): Promise<void> {
  const settings = { fieldManager: turn.manager, force: true, migrateFrom: [], signal: turn.signal };
  return inParallel(dependants, CONCURRENCY, async ({ ref, object }) => {
    try {
      await writer.at(ref, settings, (own) => task(own, object));
    } catch (error) {
      if (isAbsent(error) || isStale(error)) return;
      if (!(error instanceof ApiError)) throw error;
      if (failure === undefined) return;
      warn(
        `${describeObject(ref)} outlived the recreated ${describeObject(turn.ref)}, and ${failure}. ${error.message}`,
      );
    }
  });
}

async function listAll(
  { reader }: DependantParts,
  { ref: { namespace }, signal }: Turn,
  collections: readonly Collection[],
  unlistable: Map<string, ApiError>,
): Promise<Listed[]> {
  // That a kind is deprecated is no news to someone who never used it.
  const query = { metadataOnly: true, signal, onWarning: (): void => undefined };
  const found: Listed[] = [];
  await inParallel(collections, CONCURRENCY, async ({ apiVersion, kind, plural }) => {
    try {
      for await (const object of reader.list({ apiVersion, kind, plural, namespace }, query)) {
        if (ownerReferencesOf(object).length > 0) found.push({ ref: { ...identityOf(object), plural }, object });
      }
    } catch (error) {
      if (hasStatus(error, 403)) unlistable.set(groupKindOf({ apiVersion, kind }), error);
      else if (!hasStatus(error, 404)) throw error;
    }
  });
  return found;
}

/** Each kind that could depend on the object, at its preferred version. */
async function collectionsWithin({ api }: DependantParts, { ref, signal }: Turn): Promise<Collection[]> {
  const stored = storedResources(await servedVersions(api, signal));
  return stored.filter(({ namespaced }) => namespaced || ref.namespace === undefined);
}
