import { beforeAll, expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { builtInSubjects, treacherousSubjects } from "./built-in-subjects.js";
import { customSubjects } from "./custom-subjects.js";
import { runSequence, type Outcome } from "./run-sequence.js";
import type { Subject } from "./subject.js";

/** A failure names its seed. `FIRST_SEED=seed SEQUENCES=1` repeats it. */
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 0);
const SEQUENCES = Number(process.env.SEQUENCES ?? (process.env.MODE === "long" ? 10_000 : 300));
const CONCURRENCY = 16;

const custom = customSubjects(12);
const compared = [...custom, ...builtInSubjects, ...builtInSubjects];
const apiServerArgs = ["--enable-priority-and-fairness=false", "--watch-cache=false"];

describeOnCluster("random sequences of writes", { apiServerArgs }, (cluster) => {
  beforeAll(() => cluster().installCrds(custom.map(({ crd }) => crd!)));

  async function run(prefix: string, subjects: readonly Subject[], sequences: number): Promise<Outcome["counts"]> {
    const totals = { compared: 0, conflicts: 0, notModelled: 0, longLivedSkips: 0, freshSkips: 0 };
    const failures: unknown[] = [];
    const seeds = Array.from({ length: sequences }, (_, index) => FIRST_SEED + index).values();
    const work = async () => {
      for (const seed of seeds) {
        const subject = subjects[seed % subjects.length]!;
        const { counts, failure } = await runSequence(subject, cluster().request, seed, `${prefix}-${seed}`);
        for (const [name, count] of Object.entries(counts)) totals[name as keyof typeof totals] += count;
        if (!failure) continue;
        failures.push(seed);
        const report = [`Seed ${seed}, ${subject.constructor.kind}:`, ...failure.history, String(failure.error)];
        process.stderr.write(`${report.join("\n")}\n\n`);
      }
    };
    await Promise.all(Array.from({ length: CONCURRENCY }, work));
    process.stdout.write(`${JSON.stringify({ sequences, ...totals, failures: failures.length })}\n`);
    expect(failures, "the seeds that failed").toEqual([]);
    return totals;
  }

  const timeout = 120_000 + SEQUENCES * 2000;

  test("give the same objects, owners and refusals on the fake, and no wrong skip", { timeout }, async () => {
    const counts = await run("both", compared, SEQUENCES);
    if (SEQUENCES < 100) return;
    expect(counts.compared).toBeGreaterThan(SEQUENCES * 6);
    expect(counts.conflicts).toBeGreaterThan(SEQUENCES / 5);
    expect(counts.notModelled).toBeLessThan(counts.compared / 20);
    expect(Math.min(counts.longLivedSkips, counts.freshSkips)).toBeGreaterThan(SEQUENCES);
  });

  test("give no wrong skip on values that built-in kinds default, drop or respell", { timeout }, async () => {
    const sequences = Math.ceil(SEQUENCES / 5);
    const counts = await run("real", treacherousSubjects, sequences);
    if (SEQUENCES < 100) return;
    expect(Math.min(counts.longLivedSkips, counts.freshSkips)).toBeGreaterThan(sequences / 4);
  });
});
