import { firstFew } from "../../base/messages.js";
import { isSkip, type Plan } from "./faults.js";
import { Halt, type Problem } from "./problem.js";
import { NOT_RESET, stillFailing, type Checkpoint, type Reference } from "./reference.js";
import { HORIZON, Run } from "./run/run.js";
import { differences } from "./state/template.js";
import { describeDifference, describePlace } from "./state/wording.js";
import { counterpartOf } from "./story.js";
import { tally } from "./tally.js";

const LINES_SHOWN = 5;

/** Plays a plan, and holds it to the runs with no fault. The result is undefined if it cannot happen. */
export async function tryPlan(reference: Reference, plan: Plan): Promise<Run | undefined> {
  const run: Run = new Run(reference.worldOptions(), plan, {
    begin({ world }) {
      const [leftOver] = differences(reference.fresh, world.snapshot());
      if (!leftOver) return;
      const lines = [
        `At the start of a run, ${describePlace(leftOver.path, world.options)} is not as at first.`,
        NOT_RESET,
      ];
      throw new Halt({ rule: "repeat", lines });
    },
    mayComeEarly: (step) => reference.mayComeEarly(step),
    // What a fault leaves behind for later steps is found by the short plans, so longer ones end sooner.
    lastStep: plan.filter((fault) => !isSkip(fault)).length > 2 ? Math.max(...plan.map(({ step }) => step)) : Infinity,
    settled: () => judge(run, reference),
  });
  return (await run.play(reference.setting.calendar)) ? run : undefined;
}

/** Most runs are right as soon as they fall quiet. One that is not gets as much time as a run with no fault has had. */
async function judge(run: Run, reference: Reference): Promise<void> {
  const { world } = run;
  for (let began = world.time.now, isPatient = true; ;) {
    const { step } = world.journal;
    const checkpoint = reference.checkpoints.get(step) as Checkpoint;
    const excess = excessIn(run, reference, checkpoint);
    const problem = wrongState(run, reference, checkpoint);
    if (!problem && !excess) break;
    if (!problem || !isPatient) throw new Halt(problem ?? excess);
    const count = world.changes.length;
    const quiet = Math.max(checkpoint.time - began, HORIZON);
    isPatient = !(await run.settle({ quiet, until: () => world.changes.length > count }));
    if (isPatient) await run.settleBriefly();
    began = world.time.now;
  }
  // With nothing to compare it with, this still shows that the operator has missed no change.
  if (run.hasHurried && !reference.setting.scenario.history) await run.restart("restart");
}

function wrongState(run: Run, reference: Reference, { template, isFailing, kept }: Checkpoint): Problem | undefined {
  const failure = isFailing ? undefined : stillFailing(run);
  // What is left when a spec cannot be met depends on the spec before it.
  const dependsOnHistory = isFailing || !reference.setting.scenario.history;
  if (failure || (isFailing && !run.isAtEnd) || (dependsOnHistory && run.hasHurried)) return failure;
  // A claim that is kept after its config has gone exists only if the operator ever saw that config.
  const found = differences(template, run.world.snapshot()).filter(
    ({ path: [key = ""] }) => !run.hasHurried || !kept.includes(key),
  );
  if (found.length === 0) return undefined;
  const lines = found.map((difference) => describeDifference(difference, counterpartOf(run.plan), run.world.options));
  return { rule: "state", lines: firstFew(lines, LINES_SHOWN) };
}

function excessIn({ world, plan }: Run, { labels, generated }: Reference, checkpoint: Checkpoint): Problem | undefined {
  const excess = [...tally([world.changes], labels, generated)].flatMap(([id, { path, count }]) => {
    const allowed = checkpoint.tally.get(id)?.count ?? 0;
    return count > allowed ? { path, count, allowed } : [];
  });
  if (excess.length === 0) return undefined;
  const deletions = excess.filter(({ path }) => path.length === 1);
  const [rule, verb] =
    deletions.length > 0 ? (["deletion", "is deleted"] as const) : (["rewrite", "is replaced"] as const);
  const lines = (deletions.length > 0 ? deletions : excess).map(
    ({ path, count, allowed }) =>
      `${describePlace(path, world.options)} ${verb} ${times(count)}, and ${times(allowed)} ${counterpartOf(plan)}.`,
  );
  return { rule, lines: firstFew(lines, LINES_SHOWN) };
}

function times(count: number): string {
  return ["never", "once", "twice"][count] ?? `${count} times`;
}
