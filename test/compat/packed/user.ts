import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, inject } from "vitest";
import type { Cluster } from "../../support/cluster.js";
import { ROOMY_HEAP } from "../../support/project.js";
import { outputOf } from "../../support/run-program.js";
import { STRICT_OPTIONS } from "../../support/strict-options.js";
import { frozen } from "../frozen.js";
import { runIn, userEnvironment } from "./consumer.js";

export const root = inject("root");
export const tarball = inject("tarball");
export const tools = join(root, "tools");
/** A project after a plain `npm install` of the package. */
export const plain = join(root, "plain");

export const WITH_GADGETS = { crds: [frozen("program/gadgets.yaml")] };
export const COMMAND = ["--no", "--", "gen-applyconfig"];

export function environmentOf(cluster: Cluster): NodeJS.ProcessEnv {
  return userEnvironment({ KUBECONFIG: cluster.kubeConfigFile, XDG_CACHE_HOME: join(root, "cache") });
}

/** Runs a program as a user whose kubeconfig names the cluster. */
export function runOn(cluster: Cluster, cwd: string, program: string, ...args: string[]): Promise<string> {
  return outputOf(program, args, { cwd, env: environmentOf(cluster), timeout: 300_000 });
}

export function writeFiles(folder: string, files: Record<string, string>): string {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Copies the user's program into a folder of its own, with the frozen output or with none. */
export function copyProgram(folder: string, output: "frozen" | "none"): string {
  cpSync(frozen("program"), folder, { recursive: true });
  if (output === "none") rmSync(join(folder, "generated"), { recursive: true });
  return folder;
}

export async function compile(folder: string, version: string, options: object = {}): Promise<void> {
  const compilerOptions = { ...STRICT_OPTIONS, rootDir: ".", outDir: "out", ...options };
  writeFiles(folder, { "tsconfig.json": JSON.stringify({ compilerOptions }) });
  const tsc = join(tools, "node_modules", `typescript-${version}`, "bin", "tsc");
  expect(await runIn(folder, process.execPath, tsc, "--version")).toContain(`Version ${version}.`);
  await runIn(folder, process.execPath, ...ROOMY_HEAP, tsc);
}

/** Runs the compiled program, and looks on the server for what it applied. */
export async function expectMainJob(cluster: Cluster, folder: string, name: string, node = [process.execPath]) {
  const source = `import("./out/main-job.js").then(({ run }) => run("${name}"))`;
  const printed = await runOn(cluster, folder, node[0]!, ...node.slice(1), "--eval", source);
  expect(printed).toBe("9007199254740993n 1 NotFound true\n");
  const { stdout } = await cluster.kubectl(["get", "gadget,deployment", name, "--output=name"]);
  expect(stdout).toBe(`gadget.compat.example.com/${name}\ndeployment.apps/${name}\n`);
}
