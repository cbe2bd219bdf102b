import { listMember, member, textMember, type JsonObject } from "../../../base/json.js";
import { printable } from "../../../base/printable.js";
import { describeObject, metaText, type TypeMeta } from "../../../cluster/identity.js";
import { absent, hasStatus } from "../../../cluster/refusals.js";
import { pause } from "../../../http/abort.js";
import { ApiError } from "../../../http/api-error.js";
import { identityOf } from "../../intent/live-object.js";
import type { Parts } from "../parts.js";

const CRDS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
};
const PATIENCE = 60_000;

/** The kind that a CRD defines. */
export interface Definition {
  /** As in `Website.example.com`. */
  readonly groupKind: string;
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Those that are served. */
  readonly apiVersions: readonly string[];
}

export function definedBy({ spec }: JsonObject): Definition {
  const group = textMember(spec, "group");
  const kind = textMember(member(spec, "names"), "kind");
  const served = listMember(spec, "versions").filter((version) => member(version, "served") === true);
  return {
    groupKind: `${kind}.${group}`,
    group,
    kind,
    plural: textMember(member(spec, "names"), "plural"),
    namespaced: member(spec, "scope") !== "Cluster",
    apiVersions: served.map((version) => `${group}/${textMember(version, "name")}`),
  };
}

export function defines({ kind, apiVersions }: Definition, type: TypeMeta): boolean {
  return kind === type.kind && apiVersions.includes(type.apiVersion);
}

/** Waits until objects of a CRD can be applied: it is established, and discovery shows it. */
export async function untilEstablished(
  { reader, discovery }: Parts<"reader" | "discovery">,
  applied: JsonObject,
  signal: AbortSignal | undefined,
): Promise<void> {
  const ref = { ...identityOf(applied), plural: CRDS.plural };
  const giveUpAt = performance.now() + PATIENCE;
  const failure = (why: string): string =>
    `${describeObject(ref)} was applied, but is not established: ${printable(why)}.`;
  let crd: JsonObject | undefined = applied;
  for (let wait = 20; crd; wait = Math.min(wait * 2, 500)) {
    const conditions = listMember(crd.status, "conditions");
    const established = conditions.find((condition) => member(condition, "type") === "Established");
    const accepted = conditions.find((condition) => member(condition, "type") === "NamesAccepted");
    if (member(established, "status") === "True") {
      const { kind, apiVersions } = definedBy(crd);
      const found = await Promise.all(apiVersions.map((apiVersion) => discovery.find({ apiVersion, kind }, signal)));
      if (found.every(Boolean)) return;
    }
    if (member(accepted, "status") === "False") {
      throw new ApiError(failure(textMember(accepted, "message")), { status: 409, reason: "Conflict" });
    }
    if (performance.now() > giveUpAt) {
      throw new ApiError(failure(`it took over ${PATIENCE / 1000} s`), {
        status: 0,
        reason: "TimedOut",
        retryable: true,
      });
    }
    await pause(wait, [signal]);
    crd = await reader.get(ref, signal);
  }
  throw absent(ref);
}

/** Whether a kind that no version serves may still have stored objects, because its CRD is there or cannot be seen. */
export async function mayHaveCrd(
  reader: Parts["reader"],
  groupKind: string,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  const group = groupKind.slice(groupKind.indexOf("."));
  try {
    for await (const item of reader.list(CRDS, { metadataOnly: true, signal })) {
      const name = metaText(item, "name") ?? "";
      const crd = name.slice(name.indexOf(".")) === group ? await reader.get({ ...CRDS, name }, signal) : undefined;
      if (crd && definedBy(crd).groupKind === groupKind) return true;
    }
    return false;
  } catch (error) {
    if (hasStatus(error, 403) || hasStatus(error, 404)) return error.status === 403;
    throw error;
  }
}
