import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { Discovery } from "../../cluster/discovery.js";
import { Schemas } from "../../cluster/schemas.js";
import { ApiError } from "../../http/api-error.js";
import { InputError, type Problem } from "../../reader/input-error.js";
import { problemIn, readManifests } from "../../reader/manifests.js";
import { readTarget, withTarget, type TargetOptions } from "../cluster-target.js";
import { shippedKind } from "../shipped-kinds.js";
import { reportOwners, type Report } from "./report.js";

/** Who owns what in the object that `KIND/NAME` names. */
export function ownersInCluster(text: string, options: TargetOptions): Promise<Report> {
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
export async function ownersInFile(file: string): Promise<Report[]> {
  const problems: Problem[] = [];
  const reports: Report[] = [];
  const manifests = await readManifests([file], problems);
  for (const manifest of manifests) {
    try {
      reports.push(reportOwners(manifest.object, (await shippedKind(manifest))?.schema));
    } catch (error) {
      if (!(error instanceof InvalidConfigError)) throw error;
      problems.push(problemIn(manifest, error));
    }
  }
  if (problems.length === 0 && reports.every(({ managers }) => managers.length === 0)) {
    const message = "there are no managedFields here. kubectl get leaves them out unless it has --show-managed-fields.";
    problems.push({ ...manifests[0]?.locate(["metadata"]), message });
  }
  if (problems.length > 0) throw new InputError(problems);
  return reports;
}
