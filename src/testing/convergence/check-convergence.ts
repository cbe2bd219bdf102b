import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isSecret } from "../../cluster/identity.js";
import { refuseBlindSpots } from "./blind-spots.js";
import { formatPlan, isAtWrite, isSkip, parsePlan, type Plan } from "./faults.js";
import { withGlobals } from "./globals.js";
import { tryPlan } from "./judge.js";
import { combinations, singleFaults } from "./plans.js";
import { BadReference, Reference, type Setting } from "./reference.js";
import type { Run } from "./run/run.js";
import { manifestOf } from "./run/users.js";
import { readScenario, type Scenario } from "./scenario.js";
import { shrink } from "./shrink.js";
import { Secrets } from "./state/secrets.js";
import { errorOf } from "./story.js";
import type { ConvergenceOptions } from "./types.js";

/**
 * Runs an operator through some steps on a fake cluster: with no fault, with each single crash, lost reply, refusal, lag
 * and race, and with combinations of them. It resolves to the count of its runs if all end alike, and otherwise rejects
 * with a `ConvergenceError` that tells the shortest story that it could find.
 *
 * @example
 * await checkConvergence({
 *   kinds: [Website, Deployment],
 *   operator: (options) => websiteOperator(options),
 *   steps: [site("a"), site("b"), (cluster) => cluster.delete(site("b"))],
 * });
 */
export async function checkConvergence<Outside = undefined>(options: ConvergenceOptions<Outside>): Promise<number> {
  const scenario = readScenario(options);
  const plan = scenario.replay === undefined ? undefined : parsePlan(scenario.replay, scenario.steps.length);
  return withGlobals(async (calendar) => {
    // In whole seconds, as a server's timestamps are, so that a replay rounds them in the same way.
    const epoch = Math.floor(Date.now() / 1000) * 1000;
    const setting = { scenario, calendar, epoch, secrets: secretsIn(scenario) };
    try {
      return await (plan ? replay(setting, plan) : explore(setting));
    } catch (error) {
      throw error instanceof BadReference ? errorOf(error.run) : error;
    }
  });
}

async function explore(setting: Setting): Promise<number> {
  const reference = await Reference.of(setting, []);
  refuseBlindSpots(reference.run);
  const singles = singleFaults(reference);
  let count = 0;
  for (const plans of [singles, combinations(reference, singles)]) {
    for (const plan of plans) {
      const run = await confirmed(reference, plan);
      if (run?.problem) throw errorOf(isWorthShrinking(run) ? await shrink(reference, run) : run);
      if (run) count++;
    }
  }
  return reference.runCount + count;
}

async function replay(setting: Setting, plan: Plan): Promise<number> {
  const reference = await Reference.of(setting, plan.filter(isSkip));
  const run = await confirmed(reference, plan);
  if (run?.problem) throw errorOf(run);
  const missed = run ? plan.filter((fault) => isAtWrite(fault) && !run.network.struck.has(fault)) : plan;
  if (missed.length === 0) return reference.runCount + 1;
  throw new InvalidConfigError("replay", `${formatPlan(missed)} no longer happens. Check again without "replay".`);
}

/** A run that goes wrong is believed only once more runs with no fault have shown that they agree. */
async function confirmed(reference: Reference, plan: Plan): Promise<Run | undefined> {
  const run = await tryPlan(reference, plan);
  return run?.problem && isWorthShrinking(run) && (await reference.widen()) ? tryPlan(reference, plan) : run;
}

function isWorthShrinking({ problem }: Run): boolean {
  return problem?.rule !== "hang" && problem?.rule !== "repeat";
}

function secretsIn({ steps }: Scenario): Secrets {
  const secrets = new Secrets();
  const manifests = steps.flatMap((step) => (typeof step === "function" ? [] : step.map(manifestOf)));
  for (const manifest of manifests.filter(isSecret)) secrets.add(manifest);
  return secrets;
}
