import { isSkip, type Plan } from "./faults.js";
import { tryPlan } from "./judge.js";
import { BadReference, Reference } from "./reference.js";
import type { Run } from "./run/run.js";
import { UserFailure } from "./run/users.js";

/** Leaves out each fault, and then each step, without which the same rule is still broken. */
export async function shrink(reference: Reference, failed: Run): Promise<Run> {
  let shortest = failed;
  const attempt = async (against: Reference, plan: Plan): Promise<boolean> => {
    const run = await tryPlan(against, plan);
    if (!run || run.problem?.rule !== failed.problem?.rule) return false;
    shortest = run;
    return true;
  };

  for (let isShorter = true; isShorter;) {
    isShorter = false;
    for (const fault of shortest.plan) {
      const rest = shortest.plan.filter((other) => other !== fault);
      if (rest.length > 0 && (await attempt(reference, rest))) isShorter = true;
    }
  }
  for (let step = 1; step < shortest.world.journal.step; step++) {
    if (shortest.plan.some((fault) => fault.step === step)) continue;
    const plan: Plan = [...shortest.plan, { step, type: "skip" }];
    try {
      const without = await Reference.of(reference.setting, plan.filter(isSkip));
      await without.widen();
      await attempt(without, plan);
    } catch (error) {
      // The later steps need this one.
      if (!(error instanceof BadReference || error instanceof UserFailure)) throw error;
    }
  }
  return shortest;
}
