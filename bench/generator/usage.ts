import type { Project } from "../../test/support/project.js";
import { median } from "../suite.js";

export interface Usage {
  /** User and system time, of all threads. */
  readonly seconds: number;
  readonly megabytes: number;
}

const REPORTER = `process.on("exit", () =>
  require("node:fs").writeFileSync(__dirname + "/usage.json", JSON.stringify(process.resourceUsage())));`;

/** What a fresh Node process used from its start to its exit. */
export async function measure(project: Project, args: readonly string[], exitCode = 0): Promise<Usage> {
  project.write({ "usage.cjs": REPORTER });
  const { code, stdout, stderr } = await project.start(["--require", "./usage.cjs", ...args]).result;
  if (code !== exitCode) throw new Error(`${args[0]} ended with ${code}:\n${stdout}${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(project.read("usage.json"));
  return { seconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6 };
}

/** The median of each contestant. They take turns, so that a busy spell falls on all alike. */
export async function inTurns(rounds: number, ...contestants: (() => Promise<Usage>)[]): Promise<Usage[]> {
  const runs = contestants.map((): Usage[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, run] of contestants.entries()) runs[index]!.push(await run());
  }
  return runs.map((usages) => ({
    seconds: median(usages.map(({ seconds }) => seconds)),
    megabytes: median(usages.map(({ megabytes }) => megabytes)),
  }));
}

export function describe({ seconds, megabytes }: Usage): string {
  return `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`;
}
