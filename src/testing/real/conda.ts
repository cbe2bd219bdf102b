import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

const INSTALLERS = ["micromamba", "mamba", "conda"];

/** Where installed programs are kept between runs. */
export function cachePath(name: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gen-applyconfig", name);
}

export function foldersOnPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter(Boolean);
}

export function findProgram(name: string, folders: readonly string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
}

export function findInstaller(): string | undefined {
  return INSTALLERS.map((name) => findProgram(name, foldersOnPath())).find(Boolean);
}

/** Installs from conda-forge beside the prefix and renames, so that a racing worker sees all of it or none. */
export async function install(installer: string, packages: readonly string[], prefix: string): Promise<void> {
  process.stderr.write(`Installing ${packages.join(", ")} from conda-forge into ${prefix}\n`);
  await mkdir(dirname(prefix), { recursive: true });
  const staging = await mkdtemp(`${prefix}.partial-`);
  try {
    const target = join(staging, "env");
    const args = ["create", "-q", "-y", "-p", target, "--override-channels", "-c", "conda-forge", ...packages];
    await promisify(execFile)(installer, args, { maxBuffer: 2 ** 26 });
    await rename(target, prefix);
  } catch (error) {
    if (!existsSync(prefix)) throw error;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
