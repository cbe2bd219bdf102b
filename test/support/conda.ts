import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { outputOf } from "./run-program.js";

const INSTALLERS = ["micromamba", "mamba", "conda"];

/** Where programs that the tests install are kept between runs. */
export function cachePath(name: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gen-applyconfig", name);
}

export function findInstaller(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return INSTALLERS.flatMap((name) => folders.map((folder) => join(folder, name))).find((file) => existsSync(file));
}

/** Installs from conda-forge beside the prefix and renames, so that a racing worker sees all of it or none. */
export async function install(installer: string, packages: readonly string[], prefix: string): Promise<void> {
  process.stderr.write(`Installing ${packages.join(", ")} from conda-forge into ${prefix}\n`);
  await mkdir(dirname(prefix), { recursive: true });
  const staging = await mkdtemp(`${prefix}.partial-`);
  try {
    const target = join(staging, "env");
    const args = ["create", "-q", "-y", "-p", target, "--override-channels", "-c", "conda-forge", ...packages];
    await outputOf(installer, args);
    await rename(target, prefix);
  } catch (error) {
    if (!existsSync(prefix)) throw error;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
