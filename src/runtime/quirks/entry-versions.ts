// Symptom: every apply to a custom resource gets 500. The server converts the object to the version of each entry in its
// `managedFields`, which fails if the CRD has dropped that version or, with no conversion webhook, if the object has a
// field which that version lacks. All versions. kubernetes/kubernetes#111937.
import { hasStatus } from "../../cluster/refusals.js";

export type VersionFault = "version dropped" | "field undeclared";

export function versionFaultOf(error: unknown): VersionFault | undefined {
  if (!hasStatus(error, 500)) return undefined;
  if (error.message.includes("request to convert CR to an invalid group/version")) return "version dropped";
  const inTheConfig = error.message.includes("failed to create typed");
  return !inTheConfig && error.message.includes("field not declared in schema") ? "field undeclared" : undefined;
}
