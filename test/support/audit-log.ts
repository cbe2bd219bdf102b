import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** A request as the server recorded it. */
export interface AuditedRequest {
  /** As in `get`, `list`, `watch`, `create`, `patch` and `delete`. An apply is a `patch`. */
  readonly verb: string;
  /** With its query. */
  readonly path: string;
  /** Whom it counted as, which for an impersonation is not who sent it. */
  readonly user: string;
  readonly userAgent: string;
  /** The plural. Undefined for discovery and OpenAPI. */
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** Undefined until the server has recorded its reply, which may be just after the client has it. */
  readonly status?: number;
}

const POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  rules: [{ level: "None", users: ["system:apiserver", "system:kube-controller-manager"] }, { level: "Metadata" }],
};

/** The flags that make a server record, in `folder`, every request but its own and its controllers'. */
export function auditArgs(folder: string): string[] {
  writeFileSync(join(folder, "policy.json"), JSON.stringify(POLICY));
  return [`--audit-policy-file=${join(folder, "policy.json")}`, `--audit-log-path=${join(folder, "audit.log")}`];
}

/** Oldest first. A request is recorded before it is handled, so none that has been answered is missing. */
export function readAuditLog(folder: string): AuditedRequest[] {
  if (!existsSync(join(folder, "policy.json"))) throw new Error("Start the cluster with audit: true.");
  const requests = new Map<string, AuditedRequest>();
  for (const line of readFileSync(join(folder, "audit.log"), "utf8").split("\n").slice(0, -1)) {
    const { auditID, verb, requestURI, userAgent, objectRef = {}, responseStatus, ...event } = JSON.parse(line);
    const { resource, subresource, namespace, name } = objectRef;
    const target = { resource, subresource, namespace, name };
    requests.set(auditID, {
      verb,
      path: requestURI,
      user: (event.impersonatedUser ?? event.user).username,
      userAgent,
      ...target,
      status: responseStatus?.code,
    });
  }
  return [...requests.values()];
}
