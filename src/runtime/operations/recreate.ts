import type { JsonObject } from "../../base/json.js";
import { describeObject, groupKindOf, metaText } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import { hasStatus, isDenial, withAdvice } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import { UNOWNED_METADATA } from "../../merge/metadata.js";
import type { Kind } from "../../schema/kind.js";
import { checkController } from "../intent/owner-references.js";
import { withEntries } from "../ownership/entries.js";
import { refusesNull } from "../quirks/emptied-containers.js";
import { saysImmutable } from "../quirks/immutable-fields.js";
import { mergeOnClient } from "../strategy/merge-on-client.js";
import { readChecked } from "../strategy/preconditions.js";
import type { ApplyRequest } from "../strategy/strategy.js";
import type { Turn } from "../writer/turn.js";
import type { Parts } from "./parts.js";
import { waitForAll } from "./wait.js";

/** Deleting one of these destroys more than a config can bring back. */
const NEVER_RECREATED = [
  "Namespace",
  "CustomResourceDefinition.apiextensions.k8s.io",
  "PersistentVolume",
  "PersistentVolumeClaim",
];

/** Replaces an object whose apply was refused, if only an immutable field was in the way. Otherwise the refusal stands. */
export async function recreate(
  { strategy, tables, api }: Parts<"strategy" | "tables" | "api">,
  turn: Turn,
  request: ApplyRequest,
  refusal: unknown,
): Promise<Written & { readonly recreated?: true }> {
  const { intent } = request;
  if (!hasStatus(refusal, 422) || intent.subresource || refusal.causes.some(refusesNull)) throw refusal;
  const stored = await readChecked(turn, intent);
  if (!stored) throw refusal;
  checkController(turn.ref, intent.body, stored);
  const schema = (): Promise<Kind> => tables.require(intent, turn.signal);
  // Admission may refuse every update, as during a freeze, and deleting is no answer to that.
  const mayBeRule = !isDenial(refusal);
  const isImmutable =
    saysImmutable(refusal) || (mayBeRule && (await breaksTransitionRule(turn, request, stored, await schema())));
  if (!isImmutable) throw refusal;
  const name = describeObject(turn.ref);
  if (NEVER_RECREATED.includes(groupKindOf(turn.ref))) {
    throw withAdvice(refusal, `A ${turn.ref.kind} is never recreated, as its content would be lost.`);
  }
  const fault = await faultOfNew(turn, intent.body);
  if (fault) throw withAdvice(fault, `${name} was not deleted, since its replacement would be refused.`);
  try {
    // The refusal may have come from a CRD's earlier schema, or from an object that another process has since replaced.
    return await strategy.apply(turn, { ...request, live: stored });
  } catch (error) {
    if (!hasStatus(error, 422)) throw error;
  }
  if (turn.dryRun) {
    const { object, entries } = mergeOnClient(await schema(), stored, intent, turn.manager);
    return { object: withEntries(object, entries), created: true, recreated: true };
  }

  const uid = metaText(stored, "uid");
  await turn.delete({ uid });
  try {
    if (metaText(await turn.read(), "uid") === uid) {
      const failures = await waitForAll(api, [{ ref: turn.ref, until: "deleted", uid }], { signal: turn.signal });
      for (const failure of failures.values()) throw failure;
    }
    const replacement = { ...intent, preconditions: {}, extractedEmpty: false };
    const { object } = await strategy.apply(turn, { ...request, intent: replacement, live: undefined });
    return { object, created: true, recreated: true };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw withAdvice(error, `${name} is gone: it was deleted, and creating it anew failed. Apply it again.`);
  }
}

/** A CRD's rule can word immutability in any way. It shows in that the very same object would be valid if it were new. */
async function breaksTransitionRule(
  turn: Turn,
  { intent }: ApplyRequest,
  stored: JsonObject,
  kind: Kind,
): Promise<boolean> {
  if (!kind.custom) return false;
  const merged = mergeOnClient(kind, stored, intent, turn.manager).object;
  const owned = Object.entries(merged.metadata as JsonObject).filter(([field]) => !UNOWNED_METADATA.includes(field));
  const metadata = { ...(intent.body.metadata as JsonObject), ...Object.fromEntries(owned) };
  return (await faultOfNew(turn, { ...merged, metadata })) === undefined;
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
