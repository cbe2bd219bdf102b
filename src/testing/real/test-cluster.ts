import { flag, optionsOf } from "../../base/arguments.js";
import type { JsonObject } from "../../base/json.js";
import type { Transport, TransportRequest, TransportStream } from "../../http/transport.js";
import { crdSources, readCrds } from "../crd-sources.js";
import { ControlPlane } from "./control-plane.js";
import { installCrds } from "./crds.js";
import { findPrograms, type Programs } from "./programs.js";

/** What {@link startTestCluster} takes. */
export interface TestClusterOptions {
  /** CustomResourceDefinitions to install: files, folders, globs or objects. Other kinds in the files are passed over. */
  readonly crds?: readonly (string | object)[] | undefined;
  /** Also run kube-controller-manager, for garbage collection, namespace deletion and the rest. Default: false. */
  readonly controllers?: boolean | undefined;
  /** If a program is missing, fetch Kubernetes from conda-forge with micromamba, mamba or conda. Default: false. */
  readonly install?: boolean | undefined;
}

/** A real API server on loopback, to pass as a `transport`. Closing an applier leaves it running. */
export interface TestCluster extends Transport {
  /** The path of a kubeconfig file for the cluster's admin, as for `kubectl --kubeconfig`. */
  readonly kubeconfig: string;
  stream(request: TransportRequest): Promise<TransportStream>;
  /** Ends the cluster's processes and removes its files. That also happens when this process ends, however it does. */
  stop(): Promise<void>;
}

const checkOptions = optionsOf<TestClusterOptions>({
  crds: crdSources,
  controllers: flag,
  install: flag,
});

/**
 * Starts etcd and kube-apiserver, from `KUBEBUILDER_ASSETS` or `PATH`, and resolves once the CRDs are served.
 *
 * @example
 * const cluster = await startTestCluster({ crds: ["config/crd"], controllers: true });
 * const applier = createApplier({ fieldManager: "test", transport: cluster });
 */
export async function startTestCluster(options?: TestClusterOptions): Promise<TestCluster> {
  const { crds: sources = [], controllers = false, install = false } = checkOptions(options, "");
  const crds = await readCrds(sources);
  const programs = await findPrograms({ controllers, install });
  return (await launchTestCluster(programs, crds)).cluster;
}

/** As `startTestCluster`, with the programs chosen, and with the control plane at hand for restarts. */
export async function launchTestCluster(
  programs: Programs,
  crds: readonly JsonObject[],
  apiServerArgs: readonly string[] = [],
): Promise<{ cluster: TestCluster; plane: ControlPlane }> {
  const plane = await ControlPlane.start(programs, apiServerArgs);
  try {
    await installCrds(plane.client, crds);
    await plane.restartControllers();
  } catch (error) {
    await plane.stop();
    throw error;
  }
  const cluster: TestCluster = {
    kubeconfig: plane.kubeconfig,
    request: (request) => plane.client.request(request),
    stream: (request) => plane.client.stream(request),
    stop: () => plane.stop(),
  };
  return { cluster, plane };
}
