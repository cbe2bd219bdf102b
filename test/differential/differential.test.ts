import { expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { withCachedDocuments } from "./appliers.js";
import { builtInSubjects, treacherousSubjects } from "./built-in-subjects.js";
import { customSubjects } from "./custom-subjects.js";
import { API_SERVER_ARGS, runSeeds, sequenceCount } from "./run-seeds.js";
import { Sequence } from "./sequence.js";
import type { Subject } from "./subject.js";

const SEQUENCES = sequenceCount(300, 10_000);

const custom = customSubjects(12);
const compared = [...custom, ...builtInSubjects, ...builtInSubjects];
const options = { apiServerArgs: API_SERVER_ARGS, crds: custom.map(({ crd }) => crd!) };

describeOnCluster("random sequences of writes", options, (cluster) => {
  function run(prefix: string, subjects: readonly Subject[], sequences: number) {
    const real = withCachedDocuments(cluster().request);
    const start = (seed: number) => new Sequence(subjects[seed % subjects.length]!, real, seed, `${prefix}-${seed}`);
    return runSeeds({ sequences, steps: 7, batchSize: 25, batch: () => ({ title: prefix, start }) });
  }

  const timeout = 120_000 + SEQUENCES * 2000;

  test("give the same objects, owners and refusals on the fake, and no wrong skip", { timeout }, async () => {
    const counts = await run("both", compared, SEQUENCES);
    if (SEQUENCES < 100) return;
    expect(counts.compared).toBeGreaterThan(SEQUENCES * 6);
    expect(counts.conflicts).toBeGreaterThan(SEQUENCES / 5);
    expect(Math.min(counts.longLivedSkips, counts.freshSkips)).toBeGreaterThan(SEQUENCES);
  });

  test("give no wrong skip on values that built-in kinds default, drop or respell", { timeout }, async () => {
    const sequences = Math.ceil(SEQUENCES / 5);
    const counts = await run("real", treacherousSubjects, sequences);
    if (SEQUENCES < 100) return;
    expect(Math.min(counts.longLivedSkips, counts.freshSkips)).toBeGreaterThan(sequences / 4);
  });
});
