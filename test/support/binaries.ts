import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { findInstaller, findProgram } from "../../src/testing/real/programs.js";
import { installedFolder, installKubernetes, KUBERNETES_VERSION } from "../../src/testing/real/programs.js";

const PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"];

export interface Binaries {
  /** Holds etcd, kube-apiserver, kube-controller-manager and kubectl. */
  readonly folder: string;
  readonly version: string;
}

/**
 * Takes the binaries from KUBEBUILDER_ASSETS, else from the cache, else from conda-forge. A version that was asked for,
 * here or by KUBERNETES_VERSION, is never swapped for another.
 */
export async function findBinaries(requested?: string): Promise<Binaries> {
  const binaries = locate(requested);
  if (!isComplete(binaries.folder)) await installKubernetes(binaries.version);
  return binaries;
}

/** Says how to get the binaries, if they are absent and nothing here can install them. */
export function missingBinaries(requested?: string): string | undefined {
  const { folder, version } = locate(requested);
  if (isComplete(folder) || findInstaller()) return undefined;
  return `Kubernetes ${version} is not installed. Put micromamba on PATH, or set KUBEBUILDER_ASSETS.`;
}

function locate(requested: string | undefined): Binaries {
  const wanted = (requested ?? process.env.KUBERNETES_VERSION)?.replace(/^v/, "") || undefined;
  const assets = kubebuilderAssets();
  if (assets && (wanted === undefined || wanted === assets.version)) return assets;

  const version = wanted ?? KUBERNETES_VERSION;
  if (!/^\d+\.\d+\.\d+$/.test(version)) throw new Error(`"${version}" is not a Kubernetes version such as 1.34.3.`);
  return { folder: installedFolder(version), version };
}

function kubebuilderAssets(): Binaries | undefined {
  const folder = process.env.KUBEBUILDER_ASSETS;
  if (!folder) return undefined;
  if (!isComplete(folder)) throw new Error(`KUBEBUILDER_ASSETS (${folder}) must hold ${PROGRAMS.join(", ")}.`);
  const banner = execFileSync(join(folder, "kube-apiserver"), ["--version"], { encoding: "utf8" });
  return { folder, version: /\d+\.\d+\.\d+/.exec(banner)?.[0] ?? banner.trim() };
}

function isComplete(folder: string): boolean {
  return PROGRAMS.every((program) => findProgram(program, [folder]));
}
