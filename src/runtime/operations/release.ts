import type { JsonObject } from "../../base/json.js";
import { at, difference, under, unionOf } from "../../fieldpath/field-set.js";
import type { Entry } from "../../merge/managed-fields.js";
import { ownablePath } from "../../merge/ownable-path.js";
import type { Kind } from "../../schema/kind.js";
import { sideManager } from "../intent/field-manager.js";
import { identityOf } from "../intent/live-object.js";
import type { WriteSettings } from "../intent/options.js";
import { keepEntriesCurrent } from "../migration/move-entries.js";
import { rewriteEntries, startTracking } from "../migration/rewrite-entries.js";
import { isOfObjectOrStatus } from "../ownership/adoption.js";
import type { Turn } from "../writer/turn.js";
import type { Parts } from "./parts.js";

/**
 * Hands fields to a holder that never writes. Left with no owner they would go with their container; the holder keeps
 * them until another manager changes them.
 */
export function release(
  parts: Parts<"writer" | "strategy" | "done" | "warn">,
  kind: Kind,
  known: JsonObject,
  paths: readonly string[],
  settings: WriteSettings,
): Promise<JsonObject> {
  const released = paths.map((text) => ownablePath(kind.schema, text));
  const handOver = ({ manager, formerManagers }: Turn, entry: Entry): Entry[] => {
    // What a later migration would adopt is released too, or the apply after it would remove that.
    if (![manager, ...formerManagers].includes(entry.manager) || !isOfObjectOrStatus(entry)) return [entry];
    const fields = unionOf(released.map((path) => under(path, at(entry.fields, path))));
    const holder: Entry = { ...entry, manager: sideManager(manager, "released"), operation: "Apply", fields };
    return [{ ...entry, fields: difference(entry.fields, fields) }, holder];
  };
  return parts.writer.inTurn(identityOf(known), kind, settings, async (turn) => {
    await parts.strategy.require("release", turn.signal);
    // The paths are those of this version.
    const current = await keepEntriesCurrent(parts, turn, await turn.refreshed(known));
    const copy = await startTracking(turn, current, turn.formerManagers);
    return (await rewriteEntries(turn, copy, (entries) => entries.flatMap((entry) => handOver(turn, entry)))).object;
  });
}
