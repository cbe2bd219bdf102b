import { pause } from "../../http/abort.js";
import { ApiError } from "../../http/api-error.js";
import { listMember, member, type Json, type JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import type { Connection } from "../connection.js";
import { describeObject, identityOf } from "../live-object.js";
import { reread } from "../server/races.js";

const PATIENCE = 60_000;

export function isCrd({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return kind === "CustomResourceDefinition" && apiVersion.startsWith("apiextensions.k8s.io/");
}

/** The kind that a CRD defines, and the API versions at which it is served. */
export function definedBy(crd: JsonObject): {
  group: string;
  kind: string;
  namespaced: boolean;
  apiVersions: string[];
} {
  const group = member(crd.spec, "group") as string;
  const served = listMember(crd.spec, "versions").filter((version) => member(version, "served") === true);
  return {
    group,
    kind: member(member(crd.spec, "names"), "kind") as string,
    namespaced: member(crd.spec, "scope") !== "Cluster",
    apiVersions: served.map((version) => `${group}/${member(version, "name") as string}`),
  };
}

/** Waits until objects of a CRD can be applied: it is established, and discovery shows it. */
export async function untilEstablished(
  connection: Connection,
  applied: JsonObject,
  signal?: AbortSignal,
): Promise<void> {
  const ref = { ...identityOf(applied), plural: "customresourcedefinitions" };
  const giveUpAt = performance.now() + PATIENCE;
  for (let crd = applied, wait = 20; ; wait = Math.min(wait * 2, 500)) {
    const condition = (type: string): Json | undefined =>
      listMember(crd.status, "conditions").find((item) => member(item, "type") === type);
    const { kind, apiVersions } = definedBy(crd);
    if (member(condition("Established"), "status") === "True") {
      const found = await Promise.all(
        apiVersions.map((version) => connection.discovery.find({ apiVersion: version, kind }, signal)),
      );
      if (found.every(Boolean)) return;
    }
    const refused = member(condition("NamesAccepted"), "status") === "False";
    if (refused || performance.now() > giveUpAt) {
      const why = refused
        ? (member(condition("NamesAccepted"), "message") as string)
        : `it took over ${PATIENCE / 1000} s`;
      const data = refused ? { status: 409, reason: "Conflict" } : { status: 0, reason: "TimedOut", retryable: true };
      throw new ApiError(`${describeObject(ref)} was applied, but is not established: ${printable(why)}.`, data);
    }
    await pause(wait, [signal]);
    crd = await reread(connection.objects, ref, applied, signal);
  }
}
