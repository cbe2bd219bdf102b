// npm run test:convergence -- [NAME...]. It tries RUNS combinations in all, in rounds of which each has its own seed. To
// go on with a search that was cut short, set FIRST_SEED.
import { checkConvergence } from "gen-applyconfig/testing";
import { SCENARIOS } from "./scenarios.js";

const LARGEST_BATCH = 1000;

const wanted = Number(process.env.RUNS ?? 100_000);
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown) throw new Error(`There is no scenario "${unknown}", only: ${Object.keys(SCENARIOS).join("; ")}.`);

/** The count of runs, or undefined after a failure. */
async function check(name: string, seed: number, runs: number): Promise<number | undefined> {
  try {
    return await checkConvergence({ ...SCENARIOS[name]!, runs, seed });
  } catch (error) {
    console.error(`FAILED: ${name}, seed ${seed}: ${(error as Error).message}\n`);
    process.exitCode = 1;
    return undefined;
  }
}

/** For each scenario that has yet to fail, the runs with no fault or with one, which every round repeats. */
const plainRuns = new Map<string, number>();
for (const name of names) {
  const count = await check(name, 0, 0);
  if (count === undefined) continue;
  plainRuns.set(name, count);
  console.log(`${name}: ${count} runs with one fault or none`);
}

const batch = Math.min(Math.ceil(wanted / names.length), LARGEST_BATCH);
for (let seed = Number(process.env.FIRST_SEED ?? 1), total = 0; total < wanted && plainRuns.size > 0; seed++) {
  for (const [name, plain] of plainRuns) {
    const before = process.cpuUsage();
    const count = await check(name, seed, batch);
    if (count === undefined) {
      plainRuns.delete(name);
      continue;
    }
    const { user, system } = process.cpuUsage(before);
    const each = ((user + system) / 1000 / count).toFixed(0);
    total += count - plain;
    console.log(`${name}, seed ${seed}: ${count - plain} combinations of ${each} ms; ${total} so far`);
  }
}
