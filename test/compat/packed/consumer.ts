import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { cachePath, findInstaller, install } from "../../../src/testing/real/programs.js";
import { outputOf, PROJECT_ROOT } from "../../support/run-program.js";

export const TYPESCRIPT = { "5.9": "~5.9", "6.0": "~6.0", "7": "7" };

/** Without what `npm run` adds, which would lead a nested npm back to this checkout and its tools. */
export function userEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const own = /^(npm_(package_|lifecycle_|command$|config_local_prefix$)|NODE_PATH$|INIT_CWD$|GIT_)/;
  const path = (process.env.PATH ?? "").split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const inherited = Object.entries(process.env).filter(([name]) => !own.test(name));
  return {
    ...Object.fromEntries(inherited),
    PATH: path.join(delimiter),
    ...extra,
  };
}

export function runIn(cwd: string, program: string, ...args: string[]): Promise<string> {
  return outputOf(program, args, { cwd, env: userEnvironment() });
}

/** Commits the working tree, as it is now, to a new repository. The checkout and its `dist` are left alone. */
export async function snapshot(folder: string): Promise<void> {
  const listed = await runIn(PROJECT_ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of listed.split("\0").filter((file) => file && existsSync(join(PROJECT_ROOT, file)))) {
    cpSync(join(PROJECT_ROOT, file), join(folder, file));
  }
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"].flatMap((pair) => [
    "-c",
    pair,
  ]);
  await runIn(folder, "git", "init", "--quiet");
  await runIn(folder, "git", "add", "--all");
  await runIn(folder, "git", ...settings, "commit", "--quiet", "--no-verify", "--message=Snapshot");
}

/** Builds and packs a snapshot, and resolves with the tarball's path. */
export async function pack(folder: string): Promise<string> {
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(folder, "node_modules"));
  try {
    const output = await runIn(folder, "npm", "pack", "--silent", "--pack-destination", dirname(folder));
    return join(dirname(folder), output.trim().split("\n").at(-1)!);
  } finally {
    // With the tools gone, nothing in the package can lean on them.
    rmSync(join(folder, "node_modules"));
  }
}

/** A new user's project with these packages installed. */
export async function createProject(folder: string, ...packages: string[]): Promise<string> {
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await runIn(folder, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...packages);
  return folder;
}

/** The path of `node` at a major version: this process's own, or conda-forge's. */
export async function findNode(major: number): Promise<string> {
  if (process.versions.node.startsWith(`${major}.`)) return process.execPath;
  const prefix = cachePath(`node-${major}`);
  if (!existsSync(prefix)) {
    const installer = findInstaller();
    if (!installer) throw new Error(`Testing on Node ${major} needs micromamba, mamba or conda on PATH.`);
    await install(installer, [`nodejs=${major}`], prefix);
  }
  return join(prefix, "bin", "node");
}
