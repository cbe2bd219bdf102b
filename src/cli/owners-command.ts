import { describeObject } from "../cluster/identity.js";
import { InputError } from "../reader/input-error.js";
import type { TargetOptions } from "../tools/cluster-target.js";
import { ownersInCluster, ownersInFile } from "../tools/owners/owners.js";
import { reportData, type Report } from "../tools/owners/report.js";
import { reportText } from "../tools/owners/report-text.js";
import { colorsFor, EXIT, printJson, warn, write } from "./terminal.js";

export interface OwnersFlags extends Omit<TargetOptions, "onWarning"> {
  readonly file?: string;
  readonly json?: boolean;
}

/** Resolves with the exit code. */
export async function ownersCommand(target: string | undefined, flags: OwnersFlags): Promise<number> {
  const reports = await readReports(target, flags);
  for (const { identity } of reports.filter(({ managers }) => managers.length === 0)) {
    warn(`${describeObject(identity)} has no managedFields, so nobody owns its fields until its first apply.`);
  }
  if (flags.json) printJson({ objects: reports.map(reportData) });
  else write(reports.map((report) => reportText(report, colorsFor(process.stdout))).join("---\n"));
  return EXIT.done;
}

async function readReports(target: string | undefined, { file, ...flags }: OwnersFlags): Promise<Report[]> {
  if (target === undefined && file !== undefined) return ownersInFile(file);
  if (target?.includes("/") && file === undefined)
    return [await ownersInCluster(target, { ...flags, onWarning: warn })];
  throw new InputError("Name one object, as in deploy/web, or give a file with -f.");
}
