import { createApplier, toYaml } from "gen-applyconfig";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import { startCluster, type Cluster } from "../../test/support/cluster.js";
import { median, type Suite } from "../suite.js";

const OBJECTS = 2000;
const CONCURRENCY = 16;
const ROUNDS = 3;

type Configs = ReturnType<typeof ConfigMap>[];

async function ours(cluster: Cluster, configs: Configs): Promise<void> {
  const applier = createApplier({ fieldManager: "bench", kubeConfig: cluster.kubeConfig });
  await applier.applyAll(configs, { concurrency: CONCURRENCY });
  await applier.close();
}

async function kubectl(cluster: Cluster, configs: Configs): Promise<void> {
  const { code, stderr } = await cluster.kubectl(["apply", "--server-side", "-f", "-"], { input: toYaml(...configs) });
  if (code !== 0) throw new Error(stderr);
}

async function bare(cluster: Cluster, configs: Configs): Promise<void> {
  const agent = new Agent({ keepAlive: true, ca: readFileSync(cluster.caFile) });
  const headers = { authorization: `Bearer ${cluster.token}`, "content-type": "application/apply-patch+yaml" };
  const remaining = configs.values();
  async function work() {
    for (const config of remaining) {
      const { name, namespace } = config.toJSON().metadata!;
      const url = `${cluster.url}/api/v1/namespaces/${namespace}/configmaps/${name}?fieldManager=bench&force=true`;
      const reply = await new Promise<string>((resolve, reject) => {
        request(url, { method: "PATCH", agent, headers }, (response) => resolve(text(response)))
          .on("error", reject)
          .end(JSON.stringify(config));
      });
      if (JSON.parse(reply).kind !== "ConfigMap") throw new Error(reply);
    }
  }
  await Promise.all(Array.from({ length: CONCURRENCY }, work));
  agent.destroy();
}

/** Wall time to create ConfigMaps in a fresh namespace of a real server. The contestants take turns. */
export const applyAll: Suite = async function* ({ peer }) {
  const times = new Map([ours, bare, kubectl].map((contestant) => [contestant, [] as number[]]));
  const cluster = await startCluster();
  peer("kubectl", cluster.version);
  try {
    for (let round = 0; round < ROUNDS; round++) {
      for (const [contestant, seconds] of times) {
        const namespace = await cluster.createNamespace();
        const configs = Array.from({ length: OBJECTS }, (_, index) =>
          ConfigMap(`c${index}`, namespace)
            .withLabels({ app: "bench" })
            .withData({ index: `${index}`, text: "x".repeat(200) }),
        );
        const start = performance.now();
        await contestant(cluster, configs);
        seconds.push((performance.now() - start) / 1000);
      }
    }
  } finally {
    await cluster.stop();
  }
  const [own, https, cli] = [...times.values()].map(median) as [number, number, number];
  const against = (other: number) => `${OBJECTS} objects: ${own.toFixed(2)} s against ${other.toFixed(2)} s`;
  yield { name: "time, against kubectl apply --server-side", detail: against(cli), value: own / cli };
  yield {
    name: `throughput, against bare node:https, ${CONCURRENCY} at once`,
    detail: against(https),
    value: https / own,
  };
};
