import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { cachePath, findInstaller, install } from "./conda.js";

const DEFAULT_VERSION = "1.34.3";
const PROGRAMS = ["etcd", "kube-apiserver", "kubectl"];

export interface Binaries {
  /** Holds etcd, kube-apiserver and kubectl. */
  readonly folder: string;
  readonly version: string;
}

/**
 * Takes the binaries from KUBEBUILDER_ASSETS, else from the cache, else from conda-forge. A version that was asked for,
 * here or by KUBERNETES_VERSION, is never swapped for another.
 */
export async function findBinaries(requested?: string): Promise<Binaries> {
  const binaries = locate(requested);
  if (isComplete(binaries.folder)) return binaries;
  const installer = findInstaller();
  if (!installer) throw new Error(howToInstall(binaries.version));
  const [prefix, { version }] = [dirname(binaries.folder), binaries];
  await install(installer, [`kubernetes-server=${version}`, `kubernetes-client=${version}`, "etcd"], prefix);
  if (!isComplete(binaries.folder)) throw new Error(`${prefix} is incomplete. Delete it, and run the tests again.`);
  return binaries;
}

/** Says how to get the binaries, if they are absent and nothing here can install them. */
export function missingBinaries(requested?: string): string | undefined {
  const { folder, version } = locate(requested);
  return isComplete(folder) || findInstaller() ? undefined : howToInstall(version);
}

function locate(requested: string | undefined): Binaries {
  const wanted = (requested ?? process.env.KUBERNETES_VERSION)?.replace(/^v/, "") || undefined;
  const assets = kubebuilderAssets();
  if (assets && (wanted === undefined || wanted === assets.version)) return assets;

  const version = wanted ?? DEFAULT_VERSION;
  if (!/^\d+\.\d+\.\d+$/.test(version)) throw new Error(`"${version}" is not a Kubernetes version such as 1.34.3.`);
  return { folder: join(cachePath(`kubernetes-${version}`), "bin"), version };
}

function kubebuilderAssets(): Binaries | undefined {
  const folder = process.env.KUBEBUILDER_ASSETS;
  if (!folder) return undefined;
  if (!isComplete(folder)) throw new Error(`KUBEBUILDER_ASSETS (${folder}) must hold ${PROGRAMS.join(", ")}.`);
  const banner = execFileSync(join(folder, "kube-apiserver"), ["--version"], { encoding: "utf8" });
  return { folder, version: /\d+\.\d+\.\d+/.exec(banner)?.[0] ?? banner.trim() };
}

function howToInstall(version: string): string {
  return (
    `Kubernetes ${version} is not installed. Put micromamba, mamba or conda on PATH and the tests will fetch it from ` +
    `conda-forge, or set KUBEBUILDER_ASSETS to a folder that holds ${PROGRAMS.join(", ")} of that version.`
  );
}

function isComplete(folder: string): boolean {
  return PROGRAMS.every((program) => existsSync(join(folder, program)));
}
