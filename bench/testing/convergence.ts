import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { median, type Suite } from "../suite.js";

const ROUNDS = 3;
const CHILDREN = [2, 4, 8, 16];

export interface Check {
  readonly runs: number;
  readonly seconds: number;
}

/** In a fresh process, as a user's test is. */
async function checks(...subjects: (string | number)[]): Promise<Check[]> {
  const child = fork(join(import.meta.dirname, "checker.ts"), subjects.map(String));
  const [result] = await Promise.race([once(child, "message"), once(child, "close")]);
  if (!Array.isArray(result)) throw new Error("The check has failed.");
  return result;
}

export const convergence: Suite = async function* () {
  const rounds: Check[] = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push(...(await checks("example")));
  yield {
    name: "checkConvergence, the example operator with three steps and every single fault: seconds of CPU",
    detail: `${rounds[0]!.runs} runs; ${rounds.map(({ seconds }) => seconds.toFixed(2)).join(", ")} s`,
    value: median(rounds.map(({ seconds }) => seconds)),
  };

  // The first only warms the process up.
  const [, ...sizes] = await checks(4, ...CHILDREN);
  yield {
    name: "checkConvergence, with 16 children over with 8: CPU",
    detail: `${sizes.map(({ runs, seconds }, index) => `${CHILDREN[index]}: ${runs} runs, ${seconds.toFixed(2)} s`).join("; ")}; a quadratic cost would give 4`,
    value: sizes.at(-1)!.seconds / sizes.at(-2)!.seconds,
  };
};
