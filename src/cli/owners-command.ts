import { Discovery } from "../cluster/discovery.js";
import { describeObject } from "../cluster/identity.js";
import { Schemas } from "../cluster/schemas.js";
import { ApiError } from "../http/api-error.js";
import { findSources } from "../reader/find-sources.js";
import { InputError, type Problem } from "../reader/input-error.js";
import { checkEach, readManifests } from "../reader/manifests.js";
import { readTarget, withTarget, type TargetOptions } from "../tools/cluster-target.js";
import { reportData, reportOwners, type Report } from "../tools/owners/report.js";
import { reportText } from "../tools/owners/report-text.js";
import { shippedKind } from "../tools/shipped-kinds.js";
import { colorsFor, EXIT, printJson, warn, write } from "./terminal.js";

interface OwnersFlags extends Omit<TargetOptions, "onWarning"> {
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

/** Who owns what in the object that `KIND/NAME` names. */
function ownersInCluster(text: string, options: TargetOptions): Promise<Report> {
  return withTarget(text, options, async (target) => {
    const { api, resource } = target;
    const object = await readTarget(target);
    // The schema only sharpens the report, so a cluster that withholds it does not stop the command.
    const kind = await new Schemas(api, new Discovery(api)).find(resource, undefined).catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
    });
    return reportOwners(object, kind?.schema);
  });
}

/** The same for each object that was saved to a file. */
async function ownersInFile(file: string): Promise<Report[]> {
  const problems: Problem[] = [];
  const manifests = await readManifests(findSources([file], {}, problems), problems);
  const known = await Promise.all(manifests.map(async (each) => ({ ...each, table: await shippedKind(each) })));
  const reports = checkEach(known, problems, ({ object, table }) => reportOwners(object, table?.schema));
  if (reports.some(({ managers }) => managers.length > 0)) return reports;
  const message = "there are no managedFields here. kubectl get leaves them out unless it has --show-managed-fields.";
  throw new InputError([{ ...manifests[0]?.locate(["metadata"]), message }]);
}
