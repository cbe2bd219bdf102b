import { at, difference, under, unionOf } from "../../fieldpath/field-set.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { Entry } from "../../merge/managed-fields.js";
import { ownablePath } from "../../merge/ownable-path.js";
import type { JsonObject } from "../../base/json.js";
import type { Kind } from "../../schema/kind.js";
import type { Connection } from "../connection.js";
import { sideManager } from "../field-manager.js";
import { identityOf, readLiveAs } from "../live-object.js";
import { needsOwnership, type ManagerOptions } from "../options.js";
import { rewriteEntries } from "./rewrite-entries.js";
import { trackedForMigration } from "./start-tracking.js";

/**
 * Hands fields to a holder that never writes. Left with no owner they would go with their container; the holder keeps
 * them until another manager changes them.
 */
export function release(
  connection: Connection,
  kind: Kind,
  live: unknown,
  paths: readonly string[],
  options: ManagerOptions,
): Promise<JsonObject> {
  const known = readLiveAs(live, kind);
  if (!Array.isArray(paths)) throw new InvalidConfigError("paths", 'expected an array, as in ["spec.replicas"].');
  const released = paths.map((text: string) => ownablePath(kind.schema, text));
  const writeOptions = connection.writeOptions(options);
  const { fieldManager, dryRun, signal } = writeOptions;

  // What a later migration would adopt is released too, or the apply after it would remove that.
  const ours = [fieldManager, ...connection.settings.migrateFrom];
  const handOver = (entry: Entry): Entry[] => {
    if (!ours.includes(entry.manager) || (entry.subresource ?? "status") !== "status") return [entry];
    const fields = unionOf(released.map((path) => under(path, at(entry.fields, path))));
    const holder: Entry = { ...entry, manager: sideManager(fieldManager, "released"), operation: "Apply", fields };
    return [{ ...entry, fields: difference(entry.fields, fields) }, holder];
  };
  return connection.inTurn(identityOf(known), kind, signal, async (ref) => {
    await connection.support.require(undefined, signal);
    if (connection.settings.threeWay) throw needsOwnership("release");
    const rewrite = { entries: (entries: Entry[]) => entries.flatMap(handOver) };
    const copy = await trackedForMigration(
      connection,
      ref,
      await connection.refreshed(ref, known, signal),
      writeOptions,
    );
    return (await connection.tracked(ref, dryRun, () => rewriteEntries(connection, ref, copy, rewrite, writeOptions)))
      .object;
  });
}
