import { jsonEqual, listMember, member, textMember, type Json, type JsonObject } from "../../../base/json.js";
import { metaList } from "../../../merge/metadata.js";
import type { Kind } from "../../../schema/kind.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { isDeleting, metaText, secondOf, timestamp, withManagedFields, withMetadata } from "../objects/metadata.js";
import { failedPrecondition, forbidden, invalid, notFound, subjectOf } from "../refusal.js";
import type { Address, Contents, Store, Stored } from "../store/store.js";
import type { Call } from "./call.js";
import { PERMANENT_NAMESPACES } from "./namespaces.js";

export type PropagationPolicy = "Background" | "Foreground" | "Orphan";

/** The finalizers that the controllers of a cluster act on. */
export const FOREGROUND_FINALIZER = "foregroundDeletion";
export const ORPHAN_FINALIZER = "orphan";
export const CRD_FINALIZER = "customresourcecleanup.apiextensions.k8s.io";

const PRECONDITIONS = [
  ["uid", "UID", "deleted and then recreated"],
  ["resourceVersion", "ResourceVersion", "modified"],
] as const;

/** The reply is a `Status`, or the object if finalizers hold it. */
export function answerDelete(store: Store, call: Call): JsonObject {
  const policy = readPolicy(call);
  if (isBuiltIn(call.kind, "Namespace") && PERMANENT_NAMESPACES.includes(call.name)) {
    throw forbidden(subjectOf(call.kind, call.name), "this namespace may not be deleted");
  }
  const live = store.get(call);
  if (!live) throw notFound(subjectOf(call.kind, call.name));
  checkPreconditions(call, live.object);
  const marked = markDeleted(store, call.kind, live, policy, readGracePeriod(call));
  const isUnchanged = jsonEqual(marked.object, live.object) && !isFinalized(call.kind, marked.object);
  const result = call.dryRun || isUnchanged ? marked : putOrRemove(store, call, marked);
  if (!isFinalized(call.kind, marked.object)) return withManagedFields(result);
  const details = { ...subjectOf(call.kind, call.name), uid: metaText(live.object, "uid") };
  return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", details };
}

/** A controller's delete, which has no preconditions and no reply. */
export function deleteStored(store: Store, stored: Stored, policy: PropagationPolicy): void {
  putOrRemove(store, stored, markDeleted(store, stored.kind, stored, policy));
}

/** Stores an object, or removes it if it is being deleted and nothing holds it any longer. */
export function putOrRemove(store: Store, address: Address, contents: Contents): Contents {
  if (!isFinalized(address.kind, contents.object)) return store.put(address, contents);
  store.remove(address);
  return contents;
}

function isFinalized(kind: Kind, object: JsonObject): boolean {
  if (!isDeleting(object) || metaList(object, "finalizers").length > 0) return false;
  if (gracePeriodOf(object) > 0) return false;
  return !isBuiltIn(kind, "Namespace") || listMember(object.spec, "finalizers").length === 0;
}

/** The policy that an object's finalizers ask for. */
export function policyOf(object: JsonObject): PropagationPolicy | undefined {
  const finalizers = metaList(object, "finalizers");
  if (finalizers.includes(ORPHAN_FINALIZER)) return "Orphan";
  return finalizers.includes(FOREGROUND_FINALIZER) ? "Foreground" : undefined;
}

function readPolicy({ body, query }: Call): PropagationPolicy | undefined {
  const policy = body === undefined ? query.get("propagationPolicy") : textMember(body, "propagationPolicy");
  if (!policy) return undefined;
  if (policy === "Background" || policy === "Foreground" || policy === "Orphan") return policy;
  const message = `Unsupported value: ${JSON.stringify(policy)}: supported values: "Foreground", "Background", "Orphan", "nil"`;
  const cause = { reason: "FieldValueNotSupported", message, field: "propagationPolicy" };
  throw invalid({ group: "meta.k8s.io", kind: "DeleteOptions" }, [cause]);
}

function readGracePeriod({ body, query }: Call): number | undefined {
  const seconds = (body === undefined ? query.get("gracePeriodSeconds") : member(body, "gracePeriodSeconds")) ?? NaN;
  if (!Number.isInteger(Number(seconds))) return undefined;
  return Number(seconds) < 0 ? 1 : Number(seconds);
}

function gracePeriodOf(object: JsonObject): number {
  return Number(member(object.metadata, "deletionGracePeriodSeconds") ?? 0);
}

/** Only a Pod that may be running is given time to stop. */
function firstGracePeriod(kind: Kind, { spec, status }: JsonObject, requested: number | undefined): number {
  const hasEnded = ["Succeeded", "Failed"].includes(textMember(status, "phase"));
  if (!isBuiltIn(kind, "Pod") || !member(spec, "nodeName") || hasEnded) return 0;
  return requested ?? Number(member(spec, "terminationGracePeriodSeconds"));
}

/** A later delete can only shorten a grace period. */
function withGracePeriod(object: JsonObject, seconds = Infinity): JsonObject {
  const saved = gracePeriodOf(object) - seconds;
  if (saved <= 0) return object;
  const deletionTimestamp = secondOf(Date.parse(metaText(object, "deletionTimestamp")) - saved * 1000);
  return withMetadata(object, { deletionTimestamp, deletionGracePeriodSeconds: seconds });
}

function checkPreconditions({ kind, name, body }: Call, live: JsonObject): void {
  for (const [key, label, fate] of PRECONDITIONS) {
    const [expected, actual] = [member(member(body, "preconditions"), key), metaText(live, key)];
    if (typeof expected !== "string" || expected === actual) continue;
    const mismatch = `the ${label} in the precondition (${expected}) does not match the ${label} in record (${actual})`;
    throw failedPrecondition(subjectOf(kind, name, "kind"), `${mismatch}. The object might have been ${fate}`);
  }
}

function markDeleted(
  store: Store,
  kind: Kind,
  { object, entries }: Contents,
  policy?: PropagationPolicy,
  requestedGrace?: number,
): Contents {
  // For the sake of old clients, these two kinds orphan their Pods unless told otherwise.
  const byDefault = isBuiltIn(kind, "Job", "ReplicationController") ? "Orphan" : "Background";
  const finalizers = finalizersFor(object, policy ?? policyOf(object) ?? byDefault);
  const isFirst = !isDeleting(object);
  if (isFirst && isBuiltIn(kind, "CustomResourceDefinition")) finalizers.push(CRD_FINALIZER);
  const grace = firstGracePeriod(kind, object, requestedGrace);
  const marked = withMetadata(object, {
    ...(isFirst && { deletionTimestamp: timestamp(store.environment, grace) }),
    finalizers: finalizers.length > 0 ? finalizers : undefined,
  });
  if (!isFirst) return { object: withGracePeriod(marked, requestedGrace), entries };
  if (isBuiltIn(kind, "Namespace")) return { object: { ...marked, status: { phase: "Terminating" } }, entries };
  const former = member(object.metadata, "generation");
  const generation = typeof former === "number" ? former + 1 : undefined;
  return { object: withMetadata(marked, { deletionGracePeriodSeconds: grace, generation }), entries };
}

function finalizersFor(object: JsonObject, policy: PropagationPolicy): Json[] {
  const wanted = { Foreground: FOREGROUND_FINALIZER, Orphan: ORPHAN_FINALIZER, Background: undefined }[policy];
  const kept = metaList(object, "finalizers").filter(
    (name) => name === wanted || (name !== FOREGROUND_FINALIZER && name !== ORPHAN_FINALIZER),
  );
  return wanted === undefined || kept.includes(wanted) ? kept : [...kept, wanted];
}
