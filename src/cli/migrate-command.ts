import { checkFieldManager } from "../runtime/intent/field-manager.js";
import { InputError } from "../reader/input-error.js";
import { collectionPath } from "../http/resource-path.js";
import { member } from "../base/json.js";
import { migrateObjects } from "../tools/migrate/migrate-objects.js";
import { readTarget, withTarget, type Target, type TargetFlags } from "./cluster-target.js";
import { MigrateReport } from "./migrate-report.js";
import { EXIT } from "./terminal.js";

export interface MigrateFlags extends TargetFlags {
  readonly from: readonly string[];
  readonly to: string;
  readonly selector?: string;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

/** Resolves with the exit code. */
export function migrateCommand(text: string, flags: MigrateFlags): Promise<number> {
  const { from, to, selector, dryRun } = flags;
  if (text.includes("/") && (flags.allNamespaces || selector !== undefined)) {
    throw new InputError("-A and -l choose among the objects of a kind, so they cannot go with a name.");
  }
  return withTarget(text, flags, async (target) => {
    const { connection, resource, name, namespace } = target;
    for (const manager of from) checkFieldManager(manager, "--from");
    const options = { migrateFrom: from, force: true, dryRun, fieldManager: checkFieldManager(to, "--to") };
    await connection.support.require(undefined, undefined);
    const kind = await connection.schemas.require(resource, undefined);
    const objects =
      name === undefined
        ? connection.reader.list({ ...resource, namespace }, { labelSelector: selector })
        : [await readTarget(target)];
    const report = new MigrateReport(target, flags, name === undefined ? await estimateCount(target, selector) : 1);
    try {
      for await (const outcome of migrateObjects(connection, kind, objects, options)) report.add(outcome);
    } catch (error) {
      report.finish(false);
      throw error;
    }
    report.finish(true);
    return report.failed ? EXIT.badInput : EXIT.done;
  });
}

/** For the progress only. A server does not count what a selector matches. */
async function estimateCount({ connection, resource, namespace }: Target, labelSelector?: string): Promise<number> {
  const path = collectionPath({ ...resource, namespace });
  const { body } = await connection.api.send({ method: "GET", path, query: { limit: "1", labelSelector } });
  return Number(member(member(body, "metadata"), "remainingItemCount")) + 1;
}
