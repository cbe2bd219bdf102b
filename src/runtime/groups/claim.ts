import { jsonEqual, type JsonObject } from "../../base/json.js";
import { labelOf } from "../../cluster/identity.js";
import { withMetadata, withPreconditions } from "../intent/intent.js";
import { adoptFields } from "../migration/adopt-fields.js";
import type { Claim } from "../operations/apply.js";
import { CREATE_ONLY } from "../ownership/deletion.js";
import { preconditionsOf } from "../writer/guard.js";
import type { Turn } from "../writer/turn.js";
import type { Group, GroupParts, Member } from "./group.js";
import { managersOfLabel, markedMetadata, type Marks } from "./marks.js";

/** How the apply of a member claims its object for the group. */
export function claimFor(
  parts: GroupParts,
  group: Group,
  member: Member,
): (stored: JsonObject | undefined) => Promise<Claim> {
  return async (stored) => {
    const { marks: own, ...claim } = await group.claim(member, stored);
    const marks = member.createOnly ? { ...own, annotations: { ...own.annotations, [CREATE_ONLY]: "true" } } : own;
    return {
      ...claim,
      metadata: markedMetadata(member.intent.body, marks),
      onExisting: (turn, existing) => markExisting(parts, turn, group, member, { existing, marks }),
    };
  };
}

/** An object that `createOnly` leaves alone still joins the group. Its marks are kept current, and nothing else is touched. */
async function markExisting(
  parts: GroupParts,
  turn: Turn,
  { label, managers }: Group,
  { intent }: Member,
  { existing, marks }: { readonly existing: JsonObject; readonly marks: Marks },
): Promise<JsonObject> {
  const marked = (object: JsonObject): JsonObject => withMetadata(object, markedMetadata(object, marks));
  // Only a label of ours makes a member, and a write owns only what it changes. So a copied one is removed first.
  const labellers = managersOfLabel(existing, label[0]);
  const isCopied =
    labelOf(existing, label[0]) === label[1] && labellers.length > 0 && !labellers.some((it) => managers.includes(it));
  const unlabel = withPreconditions({ metadata: { labels: { [label[0]]: null } } }, preconditionsOf(existing));
  const base = isCopied && !turn.dryRun ? (await turn.mergePatch(unlabel)).object : existing;
  const object = jsonEqual(marked(base).metadata, base.metadata) ? base : await turn.replace(base, marked(base));
  // No apply will ever adopt it, so once the former name is dropped from the options it could not be pruned.
  const from = managersOfLabel(object, label[0]).filter(
    (it) => it !== turn.manager && turn.formerManagers.includes(it),
  );
  if (from.length === 0 || parts.strategy.entriesOf(object).length === 0) return object;
  const kind = await parts.tables.require(intent, turn.signal);
  return (await adoptFields(parts, turn, object, { kind, from })).object;
}
