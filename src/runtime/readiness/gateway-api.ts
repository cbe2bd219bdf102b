// Gateway API has no `Ready`. A refusal counts as progressing, since another object, such as a backend, often cures it.
import { listMember, member, textMember, type Json } from "../../base/json.js";
import { byCondition, condition, conditionIf, describeCondition, lagging, NO_REPORT } from "./status.js";
import { progressing, ready, type Observed, type Readiness, type Rule } from "./status.js";

const GROUP = "gateway.networking.k8s.io";
const EXPERIMENTAL = "gateway.networking.x-k8s.io";

/** By kind and group. */
export const GATEWAY_API_RULES: ReadonlyMap<string, Rule> = /*@__PURE__*/ new Map<string, Rule>([
  [
    `GatewayClass.${GROUP}`,
    ({ metadata, status }) => unmet(metadata, status, ["Accepted"]) ?? ready("It is accepted."),
  ],
  [`Gateway.${GROUP}`, gateway],
  [`ListenerSet.${GROUP}`, gateway],
  [`XListenerSet.${EXPERIMENTAL}`, gateway],
  [`HTTPRoute.${GROUP}`, route],
  [`GRPCRoute.${GROUP}`, route],
  [`TLSRoute.${GROUP}`, route],
  [`TCPRoute.${GROUP}`, route],
  [`UDPRoute.${GROUP}`, route],
  [`BackendTLSPolicy.${GROUP}`, byAncestors],
  [`XBackendTrafficPolicy.${EXPERIMENTAL}`, byAncestors],
]);

function gateway({ metadata, status }: Observed): Readiness {
  const own = unmet(metadata, status, ["Accepted", "Programmed"]);
  if (own) return own;
  for (const listener of listMember(status, "listeners")) {
    const fault = unmet(metadata, listener, []);
    if (fault) return progressing(`Listener "${textMember(listener, "name")}": ${fault.message}`);
  }
  return ready("It is accepted and programmed.");
}

/** By the parents that the spec names, since the status may keep one that has been dropped. */
function route({ metadata, spec, status }: Observed): Readiness {
  const parents = listMember(spec, "parentRefs");
  const namespace = textMember(metadata, "namespace");
  for (const parent of parents) {
    const reports = listMember(status, "parents").filter((each) =>
      isAbout(member(each, "parentRef"), parent, namespace),
    );
    if (reports.length === 0) return progressing(`${describeParent(parent)}: ${NO_REPORT}`);
    const fault = reports.map((each) => unmet(metadata, each, ["Accepted"])).find(Boolean);
    if (fault) return progressing(`${describeParent(parent)}: ${fault.message}`);
  }
  return ready(parents.length > 0 ? "Every parent has accepted it." : "It names no parent.");
}

/** A policy reports once for each Gateway that it bears on. */
export function byAncestors({ metadata, status }: Observed): Readiness {
  const ancestors = listMember(status, "ancestors");
  for (const ancestor of ancestors) {
    const fault = unmet(metadata, ancestor, ["Accepted"]);
    if (fault) return progressing(`${describeParent(member(ancestor, "ancestorRef"))}: ${fault.message}`);
  }
  return ancestors.length > 0 ? ready("Every ancestor has accepted it.") : progressing(NO_REPORT);
}

/** What is wrong in one list of conditions. The `required` must be there, and the others count if they are. */
function unmet(metadata: Json | undefined, report: Json | undefined, required: string[]): Readiness | undefined {
  const types = ["Accepted", "Programmed", "ResolvedRefs"].filter(
    (type) => required.includes(type) || condition(report, type),
  );
  const conflict = conditionIf(report, "Conflicted", "True");
  return (
    lagging(
      metadata,
      types.map((type) => condition(report, type)),
    ) ??
    types.map((type) => byCondition(report, type)).find(({ status }) => status !== "ready") ??
    (conflict ? progressing(describeCondition(conflict)) : undefined)
  );
}

/** A controller may fill in the defaults of a reference, or report on a whole Gateway and not on one section. */
function isAbout(reported: Json | undefined, parent: Json, namespace: string): boolean {
  const same = (key: string, fallback?: Json): boolean =>
    (member(reported, key) ?? fallback) === (member(parent, key) ?? fallback);
  const covers = (key: string): boolean =>
    member(reported, key) === undefined || member(parent, key) === undefined || same(key);
  return (
    same("name") && same("kind", "Gateway") && same("namespace", namespace) && covers("sectionName") && covers("port")
  );
}

function describeParent(reference: Json | undefined): string {
  return `${textMember(reference, "kind") || "Gateway"} "${textMember(reference, "name")}"`;
}
