// The step of an apply that makes ours what a server would leave behind, so that the apply removes it.
import { canonicalJson, member, type JsonObject } from "../../../base/json.js";
import { describeObject, metaText } from "../../../cluster/identity.js";
import type { Objects } from "../../../cluster/objects.js";
import { at, difference, EMPTY, isEmptySet, union, unionOf, type FieldSet } from "../../../fieldpath/field-set.js";
import { encodeFieldsV1 } from "../../../fieldpath/fields-v1.js";
import { formatPath } from "../../../fieldpath/path.js";
import { valueAt } from "../../../fieldpath/value-at.js";
import { ApiError } from "../../../http/api-error.js";
import { fieldsOf } from "../../../merge/fields-of.js";
import { isOwner, readEntries, type Entry } from "../../../merge/managed-fields.js";
import { splitApiVersion } from "../../../schema/kind.js";
import { nameDigest } from "../../intent/field-manager.js";
import type { Intent } from "../../intent/intent.js";
import type { Tables } from "../../intent/tables.js";
import type { MoveParts } from "../../migration/move-entries.js";
import { withEntries } from "../../ownership/entries.js";
import { hasUnnamedAccount, isWhole, leftoverAccount, leftoverItems, type Leftover } from "../../quirks/leftovers.js";
import { guardedUpdate, preconditionsOf } from "../../writer/guard.js";
import type { Turn } from "../../writer/turn.js";
import type { ApplyRequest } from "../strategy.js";

export interface LeftoverParts extends MoveParts {
  readonly tables: Tables;
  readonly reader: Pick<Objects, "list">;
}

function split(turn: Turn, { subresource }: Intent, object: JsonObject): { ours: Entry | undefined; others: Entry[] } {
  const entries = readEntries(object);
  const ours = entries.find((entry) => isOwner(entry, { manager: turn.manager, operation: "Apply", subresource }));
  return { ours, others: entries.filter((entry) => entry !== ours) };
}

/** Those of the leftovers that come from our own apply, going by a state from before they lost their owner. */
function oursAmong(leftovers: readonly Leftover[], turn: Turn, intent: Intent, before: JsonObject): FieldSet {
  if (leftovers.length === 0) return EMPTY;
  const owned = split(turn, intent, before).ours?.fields ?? EMPTY;
  const existed = leftovers.filter(({ path }) => isWhole(at(owned, path)) && valueAt(before, path) !== undefined);
  return unionOf(existed.map(({ fields }) => fields));
}

/** What applying to `stored` would leave behind, as far as the schema at hand shows. */
export function leftoversAhead({ tables }: LeftoverParts, turn: Turn, intent: Intent, stored: JsonObject): FieldSet {
  const kind = tables.known(intent);
  if (!kind?.custom) return accountAhead(turn, intent, stored);
  return leftBehind(turn, intent, stored, (others) =>
    leftoverItems(stored, fieldsOf(kind.schema, intent.body), others, kind.schema),
  );
}

/** The service account that applying to `stored` would leave behind. */
export function accountAhead(turn: Turn, intent: Intent, stored: JsonObject): FieldSet {
  if (intent.subresource || !hasUnnamedAccount(stored, intent.body)) return EMPTY;
  return leftBehind(turn, intent, stored, (others) => leftoverAccount(intent.body, others));
}

/** What only we own is not left behind: the apply removes it. */
function leftBehind(turn: Turn, intent: Intent, stored: JsonObject, find: (others: Entry[]) => Leftover[]): FieldSet {
  const { ours, others } = split(turn, intent, stored);
  if (!ours) return EMPTY;
  const fields = oursAmong(find(others), turn, intent, stored);
  const oursAlone = difference(ours.fields, unionOf(others.map((entry) => entry.fields)));
  return difference(fields, oursAlone);
}

/** What an apply has left behind, as its reply shows. A webhook's additions have no owner either, and are not ours. */
export async function leftoversAfter(
  parts: LeftoverParts,
  turn: Turn,
  { intent, live }: ApplyRequest,
  reply: JsonObject,
): Promise<FieldSet> {
  const leftovers = await leftoversIn(parts, turn, intent, reply);
  if (leftovers.length === 0) return EMPTY;
  if (live && member(live.metadata, "managedFields")) return oursAmong(leftovers, turn, intent, live);
  if (turn.dryRun) return oursAmong(leftovers, turn, intent, (await turn.read()) ?? {});

  const all = unionOf(leftovers.map(({ fields }) => fields));
  const lookUp = `leftovers ${metaText(reply, "uid") ?? ""} ${turn.manager} ${nameDigest(canonicalJson(encodeFieldsV1(all)))}`;
  if (parts.done.get(lookUp)) return EMPTY;
  const before = await stateBefore(parts, turn, reply).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.retryable) throw error;
    if (error.status !== 403) return undefined;
    parts.warn(
      `Nobody owns part of ${leftovers.map(({ path }) => formatPath(path)).join(", ")} on ${describeObject(turn.ref)}. ` +
        "If an apply dropped that, remove it by hand: the applier can tell only if it is given `live`, or may list the kind.",
    );
    return undefined;
  });
  const fields = before ? oursAmong(leftovers, turn, intent, before) : EMPTY;
  if (isEmptySet(fields)) parts.done.set(lookUp, true);
  return fields;
}

async function leftoversIn(
  { tables }: LeftoverParts,
  turn: Turn,
  intent: Intent,
  reply: JsonObject,
): Promise<Leftover[]> {
  if (!intent.subresource && hasUnnamedAccount(reply, intent.body)) {
    return leftoverAccount(intent.body, split(turn, intent, reply).others);
  }
  // The group of a CRD has a dot.
  if (!(intent.kind ? intent.kind.custom : splitApiVersion(turn.ref.apiVersion).group.includes("."))) return [];
  const { ours, others } = split(turn, intent, reply);
  const found = ours ? leftoverItems(reply, ours.fields, others, intent.kind?.schema) : [];
  if (!ours || intent.kind || found.length === 0) return found;
  // Defaults have no owner either.
  const kind = await tables.forProof(intent, turn.signal);
  return kind && !kind.custom ? [] : leftoverItems(reply, ours.fields, others, kind?.schema);
}

/** A server keeps some minutes of history, so an apply need not read first for what is so rare. */
async function stateBefore({ reader }: LeftoverParts, turn: Turn, reply: JsonObject): Promise<JsonObject | undefined> {
  const version = metaText(reply, "resourceVersion") ?? "";
  if (!/^\d+$/.test(version)) return undefined;
  const { name, ...collection } = turn.ref;
  const query = {
    fieldSelector: `metadata.name=${name}`,
    atVersion: String(BigInt(version) - 1n),
    signal: turn.signal,
  };
  for await (const item of reader.list(collection, query)) {
    if (metaText(item, "uid") === metaText(reply, "uid")) return item;
  }
  return undefined;
}

/** Makes the fields ours alone, unless somebody has taken them since `known` was read. */
export function claim(turn: Turn, intent: Intent, known: JsonObject, fields: FieldSet): Promise<JsonObject> {
  const pinned = intent.preconditions.resourceVersion !== undefined;
  const othersOf = (object: JsonObject): FieldSet => unionOf(split(turn, intent, object).others.map((it) => it.fields));
  return guardedUpdate(turn, known, { preconditions: pinned ? preconditionsOf(known) : {} }, async (stored) => {
    const free = difference(fields, difference(othersOf(stored), othersOf(known)));
    const { ours, others } = split(turn, intent, stored);
    const owner = { manager: turn.manager, operation: "Apply", subresource: intent.subresource } as const;
    const entries = [
      ...others.map((entry) => ({ ...entry, fields: difference(entry.fields, free) })),
      { ...owner, apiVersion: turn.ref.apiVersion, ...ours, fields: union(ours?.fields ?? EMPTY, free) },
    ];
    return turn.replace(stored, withEntries(stored, entries));
  });
}
