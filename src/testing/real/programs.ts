import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

/** The release that `install` fetches. */
export const KUBERNETES_VERSION = "1.34.3";

/** The paths of a control plane's programs. */
export interface Programs {
  readonly etcd: string;
  readonly apiServer: string;
  /** Undefined if no controllers are to run. */
  readonly controllerManager: string | undefined;
  /** Of the API server, as in `1.34.3`. */
  readonly version: string;
}

/** Looks in KUBEBUILDER_ASSETS, then on PATH. What is installed is used as a whole, so that its versions agree. */
export async function findPrograms(options: { controllers: boolean; install: boolean }): Promise<Programs> {
  if (process.platform === "win32") throw new Error("kube-apiserver does not run on Windows. Run these tests in WSL.");
  const assets = process.env.KUBEBUILDER_ASSETS;
  const folders = [...(assets ? [assets] : []), ...foldersOnPath()];
  const missing = missingPrograms(folders, options.controllers);
  if (missing.length === 0) return programsIn(folders, options.controllers);
  if (options.install) return programsIn([await installKubernetes(KUBERNETES_VERSION)], options.controllers);
  throw new Error(
    `Found no ${missing.join(" or ")} on PATH or in KUBEBUILDER_ASSETS (${assets || "which is not set"}). ` +
      "Pass install: true to fetch what is needed from conda-forge, or run " +
      `"micromamba create -p DIR -c conda-forge ${packagesOf(KUBERNETES_VERSION).join(" ")}" ` +
      "and set KUBEBUILDER_ASSETS to DIR/bin.",
  );
}

function missingPrograms(folders: readonly string[], controllers: boolean): string[] {
  const names = ["etcd", "kube-apiserver", ...(controllers ? ["kube-controller-manager"] : [])];
  return names.filter((name) => !findProgram(name, folders));
}

export async function programsIn(folders: readonly string[], controllers: boolean): Promise<Programs> {
  const pathOf = (name: string): string => {
    const path = findProgram(name, folders);
    if (!path) throw new Error(`There is no ${name} in ${folders.join(", ")}.`);
    return path;
  };
  const apiServer = pathOf("kube-apiserver");
  const { stdout: banner } = await promisify(execFile)(apiServer, ["--version"]);
  return {
    etcd: pathOf("etcd"),
    apiServer,
    controllerManager: controllers ? pathOf("kube-controller-manager") : undefined,
    version: /\d+\.\d+\.\d+/.exec(banner)?.[0] ?? banner.trim(),
  };
}

/** Where `installKubernetes` puts the programs of a release. */
export function installedFolder(version: string): string {
  return join(cachePath(`kubernetes-${version}`), "bin");
}

/** Fetches a release unless it is in the cache, and gives the folder of its programs. */
export async function installKubernetes(version: string): Promise<string> {
  const folder = installedFolder(version);
  if (missingPrograms([folder], true).length === 0) return folder;
  const installer = findInstaller();
  if (!installer) {
    throw new Error(
      `Kubernetes ${version} is not installed. Put micromamba, mamba or conda on PATH to have it fetched from ` +
        "conda-forge, or set KUBEBUILDER_ASSETS to a folder that holds its programs.",
    );
  }
  const prefix = join(folder, "..");
  await install(installer, packagesOf(version), prefix);
  if (missingPrograms([folder], true).length > 0) throw new Error(`${prefix} is incomplete. Delete it, and try again.`);
  return folder;
}

function packagesOf(version: string): string[] {
  return [`kubernetes-server=${version}`, `kubernetes-client=${version}`, "etcd"];
}

const INSTALLERS = ["micromamba", "mamba", "conda"];

/** Where installed programs are kept between runs. */
export function cachePath(name: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gen-applyconfig", name);
}

function foldersOnPath(): string[] {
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
