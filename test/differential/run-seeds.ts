import { expect } from "vitest";

/** A failure names its seed. `FIRST_SEED=seed SEQUENCES=1` repeats it. */
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 0);

export const API_SERVER_ARGS = ["--enable-priority-and-fairness=false", "--watch-cache=false"];

export function sequenceCount(quick: number, long: number): number {
  return Number(process.env.SEQUENCES ?? (process.env.MODE === "long" ? long : quick));
}

/** One random sequence. A step throws at a disagreement, a wrong skip or a wrong delete. */
export interface Run {
  /** What has happened so far, to show how a failure came about. */
  readonly history: readonly string[];
  readonly counts: Readonly<Record<string, number>>;
  step(): Promise<void>;
  /** Comes after the last step, and throws as a step does. */
  finish?(): Promise<void>;
  /** Comes last, after a failure too. */
  close?(): Promise<void>;
}

/** Sequences that run side by side, since what happens half way, such as an upgrade of their CRD, happens to them all. */
export interface Batch {
  readonly title: string;
  start(seed: number): Run | Promise<Run>;
  halfWay?(): Promise<void>;
  end?(): Promise<void>;
}

export interface Plan {
  readonly sequences: number;
  readonly steps: number;
  readonly batchSize: number;
  /** Seeds from `index * batchSize` on belong to this batch. */
  batch(index: number): Batch | Promise<Batch>;
}

/** Fails if any sequence did, and otherwise gives the sums of their counts. */
export async function runSeeds({ sequences, steps, batchSize, batch: batchOf }: Plan): Promise<Record<string, number>> {
  const totals: Record<string, number> = {};
  /** What went wrong, by seed. */
  const failed = new Map<number, string>();
  const end = FIRST_SEED + sequences;
  for (let index = Math.floor(FIRST_SEED / batchSize); index * batchSize < end; index++) {
    const batch = await batchOf(index);
    const all = Array.from({ length: batchSize }, (_, offset) => index * batchSize + offset);
    const seeds = all.filter((seed) => seed >= FIRST_SEED && seed < end);
    const runs = await Promise.all(seeds.map(async (seed) => ({ seed, run: await batch.start(seed) })));
    const advance = (count: number, isLast = false) =>
      Promise.all(
        runs.map(async ({ seed, run }) => {
          try {
            for (let step = 0; step < count && !failed.has(seed); step++) await run.step();
            if (isLast && !failed.has(seed)) await run.finish?.();
          } catch (error) {
            failed.set(seed, String(error));
            process.stderr.write(`${[`Seed ${seed}, ${batch.title}:`, ...run.history, error].join("\n")}\n\n`);
          }
        }),
      );
    await advance(Math.floor(steps / 2));
    await batch.halfWay?.();
    await advance(Math.ceil(steps / 2), true);
    for (const { run } of runs) await run.close?.();
    await batch.end?.();
    for (const [name, count] of runs.flatMap(({ run }) => Object.entries(run.counts))) {
      totals[name] = (totals[name] ?? 0) + count;
    }
  }
  process.stdout.write(`${JSON.stringify({ sequences, ...totals, failures: failed.size })}\n`);
  expect(Object.fromEntries(failed), "the seeds that failed").toEqual({});
  return totals;
}
