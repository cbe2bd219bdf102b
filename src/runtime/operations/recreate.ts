import type { JsonObject } from "../../base/json.js";
import { describeObject, metaText } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import { hasStatus, isDenial, withAdvice } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import { objectionToDeleting } from "../ownership/deletion.js";
import { withEntries } from "../ownership/entries.js";
import { refusesNull } from "../quirks/emptied-containers.js";
import { readChecked } from "../strategy/read-stored.js";
import { mergeOnClient } from "../strategy/server-side/repair.js";
import type { ApplyRequest } from "../strategy/strategy.js";
import { preconditionsOf } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import { deleteRest, dependantsWithData, handOver, orphanKept, type DependantParts } from "./dependants.js";
import { mutabilityOf } from "./immutability.js";
import type { Parts } from "./parts.js";
import { waitForOne } from "./wait.js";

export type RecreateParts = Parts<"strategy" | "tables" | "schemas"> & DependantParts;

/** Replaces an object whose apply was refused, if only an immutable field was in the way. Otherwise the refusal stands. */
export async function recreate(
  parts: RecreateParts,
  turn: Turn,
  request: ApplyRequest,
  refusal: unknown,
): Promise<Written & { readonly recreated?: true }> {
  const { intent } = request;
  const { strategy, tables, api } = parts;
  if (!mayBeOverImmutable(refusal) || intent.subresource || refusal.causes.some(refusesNull)) throw refusal;
  const stored = await readChecked(turn, intent);
  // A deletion that was under way, such as that of an interrupted run, has ended since the refusal.
  if (!stored) return strategy.apply(turn, { ...request, live: undefined });
  const kind = await tables.require(intent, turn.signal);
  const name = describeObject(turn.ref);
  const mutability = await mutabilityOf(parts, kind, refusal, turn.signal);
  if (mutability === undefined && !isDenial(refusal)) throw refusal;
  if (mutability !== "never") {
    throw withAdvice(
      refusal,
      `${name} was not recreated, since the refusal does not show that the field can never change.`,
    );
  }
  const objection = await objectionToDeleting(stored, {
    managers: [turn.manager, ...turn.formerManagers],
    shared: request.shared === true,
    dataMayGo: false,
    findContent: () => Promise.resolve("its content"),
  });
  if (objection) throw withAdvice(refusal, `${name} is never recreated. ${objection.reason}`);
  const fault = await faultOfNew(turn, intent.body);
  if (fault) throw withAdvice(fault, `${name} was not deleted, since its replacement would be refused.`);
  try {
    // The refusal may have come from a CRD's earlier schema, or from an object that another process has since replaced.
    return await strategy.apply(turn, { ...request, live: stored });
  } catch (error) {
    if (!mayBeOverImmutable(error) || (await mutabilityOf(parts, kind, error, turn.signal)) !== "never") throw error;
  }
  const dependants = await dependantsWithData(parts, turn, stored, kind.custom === true);
  if (turn.dryRun) {
    const { object, entries } = mergeOnClient(kind, stored, intent, turn.manager);
    return { object: withEntries(object, entries), created: true, recreated: true };
  }

  const uid = metaText(stored, "uid") ?? "";
  // Orphaning outlasts a crash. References that were removed before the deletion could be put back by a controller. A
  // second deletion would call off the orphaning that an interrupted run has begun.
  const propagationPolicy = dependants ? "Orphan" : "Background";
  if (!metaText(stored, "deletionTimestamp")) {
    await turn.delete({ uid, propagationPolicy });
    if (dependants) await orphanKept(parts, turn, dependants, uid);
  }
  try {
    if (metaText(await turn.read(), "uid") === uid) {
      await waitForOne(api, { ref: turn.ref, until: "deleted", uid }, { signal: turn.signal });
    }
    if (dependants) await deleteRest(parts, turn, dependants);
    const replacement = { ...intent, preconditions: preconditionsOf(undefined), extractedEmpty: false };
    const { object } = await strategy.apply(turn, { ...request, intent: replacement, live: undefined });
    if (dependants) await handOver(parts, turn, dependants, uid, metaText(object, "uid") ?? "");
    return { object, created: true, recreated: true };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw withAdvice(error, `${name} is gone: it was deleted, and creating it anew failed. Apply it again.`);
  }
}

function mayBeOverImmutable(error: unknown): error is ApiError {
  return hasStatus(error, 422) || (error instanceof ApiError && [400, 403].includes(error.status) && isDenial(error));
}

/** A server validates and admits a new object before it looks whether the name is taken. */
async function faultOfNew(turn: Turn, object: JsonObject): Promise<ApiError | undefined> {
  try {
    await turn.create(object, { dryRun: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.reason === "AlreadyExists" ? undefined : error;
  }
}
