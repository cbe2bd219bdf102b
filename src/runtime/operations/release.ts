import type { JsonObject } from "../../base/json.js";
import { at, difference, under, unionOf } from "../../fieldpath/field-set.js";
import type { Entry } from "../../merge/managed-fields.js";
import { ownablePath } from "../../merge/ownable-path.js";
import type { Kind } from "../../schema/kind.js";
import { sideManager } from "../intent/field-manager.js";
import { identityOf } from "../intent/live-object.js";
import type { WriteSettings } from "../intent/options.js";
import { isOfObjectOrStatus } from "../ownership/adoption.js";
import { rewriteEntries, startTracking } from "../strategy/rewrite-entries.js";
import type { Parts } from "./parts.js";

/**
 * Hands fields to a holder that never writes. Left with no owner they would go with their container; the holder keeps
 * them until another manager changes them.
 */
export function release(
  { writer, strategy }: Parts<"writer" | "strategy">,
  kind: Kind,
  known: JsonObject,
  paths: readonly string[],
  settings: WriteSettings,
): Promise<JsonObject> {
  const { fieldManager, migrateFrom } = settings;
  const released = paths.map((text) => ownablePath(kind.schema, text));
  // What a later migration would adopt is released too, or the apply after it would remove that.
  const ours = [fieldManager, ...migrateFrom];
  const handOver = (entry: Entry): Entry[] => {
    if (!ours.includes(entry.manager) || !isOfObjectOrStatus(entry)) return [entry];
    const fields = unionOf(released.map((path) => under(path, at(entry.fields, path))));
    const holder: Entry = { ...entry, manager: sideManager(fieldManager, "released"), operation: "Apply", fields };
    return [{ ...entry, fields: difference(entry.fields, fields) }, holder];
  };
  return writer.inTurn(identityOf(known), kind, settings, async (turn) => {
    await strategy.requireOwnership("release", turn.signal);
    const copy = await startTracking(turn, await turn.refreshed(known), migrateFrom);
    return (await rewriteEntries(turn, copy, (entries) => entries.flatMap(handOver))).object;
  });
}
