import { backoffDelay, pause, type Backoff, type Clock } from "../base/clock.js";
import { listMember, member, textMember, type JsonObject } from "../base/json.js";
import { printable } from "../base/printable.js";
import { ApiError, type ApiErrorData } from "../http/api-error.js";
import type { Discovery } from "./discovery.js";
import { describeObject, metaText, type TypeMeta } from "./identity.js";
import type { Objects } from "./objects.js";
import { absent } from "./refusals.js";

export const CRDS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
};
const TIMEOUT = 60_000;
const POLLING: Backoff = { first: 20, longest: 500 };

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
  { reader, discovery, clock }: { reader: Pick<Objects, "get">; discovery: Discovery; clock: Clock },
  applied: JsonObject,
  signal: AbortSignal | undefined,
): Promise<void> {
  const ref = { ...CRDS, apiVersion: textMember(applied, "apiVersion"), name: metaText(applied, "name") ?? "" };
  const giveUpAt = clock.now() + TIMEOUT;
  const failure = (why: string, data: ApiErrorData): ApiError =>
    new ApiError(`${describeObject(ref)} was applied, but is not established: ${printable(why)}.`, data);
  let crd: JsonObject | undefined = applied;
  for (let polls = 0; crd; polls++) {
    const conditions = listMember(crd.status, "conditions");
    const established = conditions.find((condition) => member(condition, "type") === "Established");
    const accepted = conditions.find((condition) => member(condition, "type") === "NamesAccepted");
    if (member(established, "status") === "True") {
      const { kind, apiVersions } = definedBy(crd);
      const found = await Promise.all(apiVersions.map((apiVersion) => discovery.find({ apiVersion, kind }, signal)));
      if (found.every(Boolean)) return;
    }
    if (member(accepted, "status") === "False") {
      throw failure(textMember(accepted, "message"), { status: 409, reason: "Conflict" });
    }
    if (clock.now() > giveUpAt) {
      throw failure(`it took over ${TIMEOUT / 1000} s`, { status: 0, reason: "TimedOut", retryable: true });
    }
    await pause(clock, backoffDelay(POLLING, polls), signal);
    crd = await reader.get(ref, signal);
  }
  throw absent(ref);
}
