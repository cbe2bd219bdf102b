import { describeObject } from "../cluster/identity.js";
import { ApiError } from "../http/api-error.js";
import { InputError, type Problem } from "../reader/input-error.js";
import { readManifests } from "../reader/manifests.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { reportData, reportOwners, type Report } from "../tools/owners/report.js";
import { reportText } from "../tools/owners/report-text.js";
import { shippedKind } from "../tools/shipped-kinds.js";
import { readTarget, withTarget, type TargetFlags } from "./cluster-target.js";
import { colorsFor, EXIT, printJson, warn, write } from "./terminal.js";

export interface OwnersFlags extends TargetFlags {
  readonly file?: string;
  readonly json?: boolean;
}

const USAGE = "Name one object, as in deploy/web, or give a file with -f.";

/** Resolves with the exit code. */
export async function ownersCommand(target: string | undefined, flags: OwnersFlags): Promise<number> {
  let reports: Report[];
  if (target === undefined && flags.file !== undefined) reports = await fromFile(flags.file);
  else if (target?.includes("/") && flags.file === undefined) reports = [await fromCluster(target, flags)];
  else throw new InputError(USAGE);

  for (const { identity } of reports.filter(({ managers }) => managers.length === 0)) {
    warn(`${describeObject(identity)} has no managedFields, so nobody owns its fields until its first apply.`);
  }
  if (flags.json) printJson({ objects: reports.map(reportData) });
  else write(reports.map((report) => reportText(report, colorsFor(process.stdout))).join("---\n"));
  return EXIT.done;
}

function fromCluster(text: string, flags: OwnersFlags): Promise<Report> {
  return withTarget(text, flags, async (target) => {
    const object = await readTarget(target);
    const { apiVersion, kind } = target.resource;
    // The schema only sharpens the report, so a cluster that withholds it does not stop the command.
    const table = await target.connection.schemas.require({ apiVersion, kind }, undefined).catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
    });
    return reportOwners(object, table?.schema);
  });
}

async function fromFile(file: string): Promise<Report[]> {
  const problems: Problem[] = [];
  const reports: Report[] = [];
  const manifests = await readManifests([file], problems);
  for (const manifest of manifests) {
    try {
      reports.push(reportOwners(manifest.object, (await shippedKind(manifest))?.schema));
    } catch (error) {
      if (!(error instanceof InvalidConfigError)) throw error;
      problems.push({ ...manifest.locate(error.path.match(/\w+/g) ?? []), message: error.message });
    }
  }
  if (problems.length === 0 && reports.every(({ managers }) => managers.length === 0)) {
    const message = "there are no managedFields here. kubectl get leaves them out unless it has --show-managed-fields.";
    problems.push({ ...manifests[0]?.locate(["metadata"]), message });
  }
  if (problems.length > 0) throw new InputError(problems);
  return reports;
}
