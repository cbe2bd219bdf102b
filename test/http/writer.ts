import { createApplier, type ConnectionOptions } from "gen-applyconfig";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import type { Cluster } from "../support/cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";

/** An applier that lasts for one test, with short ways to write a ConfigMap's one value and to read a Secret. */
export function connect(options: ConnectionOptions = {}) {
  const applier = closedAfterTest(createApplier({ fieldManager: "test", ...options }));
  return {
    applier,
    write: (name: string, value = "1", { signal, namespace }: { signal?: AbortSignal; namespace?: string } = {}) =>
      applier.apply((namespace ? ConfigMap(name, namespace) : ConfigMap(name)).withData({ value }), { signal }),
    readSecret: () => applier.get(Secret, "a", "default"),
  };
}

export async function stored(cluster: Cluster, name: string): Promise<string | undefined> {
  return (await cluster.request("GET", `/api/v1/namespaces/default/configmaps/${name}`)).body.data?.value;
}
