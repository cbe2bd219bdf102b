// A check must not pass because the work that it is meant to try never happens.
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { describeObject } from "../../cluster/identity.js";
import type { Run } from "./run/run.js";
import { ignoredIn, OUTSIDE } from "./state/ignored.js";
import { showsNoData } from "./state/tree.js";

/** Throws if a run with no fault has left the operator, or a part of its work, untried. */
export function refuseBlindSpots({ world, subject }: Run): void {
  const { labels, secrets, scenario } = world.options;
  if (subject === undefined) {
    const advice = "Let one make an object that it controls, within its namespaces and labelSelector.";
    throw new InvalidConfigError("steps", `the operator reconciles nothing, so there is nothing to check. ${advice}`);
  }
  if (world.unawaited) throw new InvalidConfigError("operator", `${world.unawaited} Await each call.`);
  const isIgnored = (name: string): boolean => ignoredIn(scenario.ignore, name).some((path) => path.length === 0);
  for (const [kind, error] of world.alwaysThrown) {
    if (error === undefined) continue;
    const problem = `every reconcile of ${kind} throws, so the rest of it is not checked: ${secrets.mask(error)}`;
    throw new InvalidConfigError("steps", `${problem}\nAdd a step that gives it what it lacks.`);
  }
  if (showsNoData(world.outside) && !isIgnored(OUTSIDE)) {
    const problem = "the model has no public data, so nothing that the operator does to it is compared.";
    const advice = `Keep its state in a property, or give it toJSON. If it has none, name "${OUTSIDE}" in "ignore".`;
    throw new InvalidConfigError(OUTSIDE, `${problem} ${advice}`);
  }
  for (const [key, child] of world.heldBack) {
    if (isIgnored(world.kindName(child)) || world.changes.some((change) => change.key === key)) continue;
    const reasons = child.prerequisites.map((it) => `It waits for ${describeObject(it)}: ${secrets.mask(it.message)}`);
    const advice = `Write the status that it waits for. If it is meant to wait, name "${world.kindName(child)}" in "ignore".`;
    const problem = `${labels(key)} is never applied, so it is not checked.`;
    throw new InvalidConfigError("react", [problem, ...reasons, advice].join(" "));
  }
}
