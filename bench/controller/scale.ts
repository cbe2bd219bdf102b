import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createApplier, type Transport, type TransportRequest } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { loadManifests } from "gen-applyconfig/manifests";
import { createFakeCluster } from "gen-applyconfig/testing";
import { kubeConfigText, startCluster } from "../../test/support/cluster.js";
import { startHttpsServer } from "../../test/support/https-server.js";
import { outputOf, PROJECT_ROOT } from "../../test/support/run-program.js";
import type { Figure, Suite } from "../suite.js";

const PEER = "@kubernetes/client-node";
const CRD = join(PROJECT_ROOT, "examples/operator/website.yaml");
const [FEW, MANY] = [1000, 10_000];

/** What contestant.js prints. */
interface Run {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly sent: number;
  readonly settledMicroseconds: number;
  readonly heap: number;
  readonly rss: number;
}

type Runs = Record<"first" | "restart" | "peer", Run>;

/** Each in a process of its own: an operator that makes the children, one that finds them, and the peer's informers. */
async function measure(transport: Transport, kubeconfig: string, owners: number): Promise<Runs> {
  const admin = createApplier({ fieldManager: "author", transport });
  const Website = await admin.kind("web.example.com/v1", "Website");
  const sites = Array.from({ length: owners }, (_, index) =>
    Website(`site-${index}`, "default").withSpec({ html: `<h1>Site ${index}</h1>` }),
  );
  const [error] = (await admin.applyAll(sites)).errors;
  if (error) throw error;
  const run = async (contestant: string): Promise<Run> => {
    const args = ["--expose-gc", join(import.meta.dirname, "contestant.js"), contestant, `${owners}`];
    return JSON.parse(await outputOf(process.execPath, args, { env: { ...process.env, KUBECONFIG: kubeconfig } }));
  };
  return { first: await run("operator"), restart: await run("operator"), peer: await run("informers") };
}

async function onFake(scratch: string, owners: number): Promise<Runs> {
  const cluster = createFakeCluster({ kinds: [ConfigMap, Service, Deployment] });
  await createApplier({ fieldManager: "admin", transport: cluster }).applyAll(await loadManifests(CRD));
  const server = await startHttpsServer(async (incoming, response) => {
    const closed = new AbortController();
    response.on("close", () => closed.abort());
    const { method, url: path, headers } = incoming;
    const request = { method, path, headers, body: (await text(incoming)) || undefined } as TransportRequest;
    cluster.clearRequests();
    if (!request.path.includes("watch=true")) {
      const reply = await cluster.request(request);
      return void response.writeHead(reply.status, { "content-type": "application/json" }).end(reply.body);
    }
    const { status, body } = await cluster.stream({ ...request, signal: closed.signal });
    response.writeHead(status, { "content-type": "application/json" }).flushHeaders();
    // A watch ends when its process does.
    await pipeline(body, response).catch(() => {});
  });
  const kubeconfig = join(scratch, "kubeconfig");
  writeFileSync(kubeconfig, kubeConfigText(server.entry, { token: "bench" }));
  return measure(cluster, kubeconfig, owners).finally(() => server.close());
}

function* figures(where: string, owners: number, { first, restart, peer }: Runs): Generator<Figure> {
  const title = `${owners} owners with ${3 * owners} children, on ${where}`;
  const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
  yield {
    name: `${title}: seconds to settle`,
    detail: `${first.sent} applies, ${first.cpuSeconds.toFixed(1)} s of the operator's CPU`,
    value: first.seconds,
  };
  yield {
    name: `${title}: seconds to settle after a restart`,
    detail: `${restart.sent} applies; the informers take ${peer.seconds.toFixed(1)} s to fill`,
    value: restart.seconds,
  };
  yield {
    name: `${title}: CPU microseconds for a settled reconcile`,
    detail: "It builds three children and a status, and skips all four",
    value: restart.settledMicroseconds,
  };
  const heap = Math.max(first.heap, restart.heap);
  const rss = Math.max(first.rss, restart.rss);
  yield {
    name: `${title}: heap, against the informers`,
    detail: `${megabytes(heap)} against ${megabytes(peer.heap)}; whole process ${megabytes(rss)} against ${megabytes(peer.rss)}`,
    value: heap / peer.heap,
  };
}

export const scale: Suite = async function* ({ scratch, peer }) {
  peer(PEER, JSON.parse(readFileSync(join(PROJECT_ROOT, "node_modules", PEER, "package.json"), "utf8")).version);
  const few = await onFake(scratch, FEW);
  const many = await onFake(scratch, MANY);
  yield* figures("the fake", MANY, many);
  const costs: Record<string, (runs: Runs) => number> = {
    "CPU to settle": ({ first }) => first.cpuSeconds,
    "CPU of a restart": ({ restart }) => restart.cpuSeconds,
    heap: ({ restart }) => restart.heap,
  };
  for (const [name, cost] of Object.entries(costs)) {
    yield {
      name: `${name} for each owner, among ${MANY} over among ${FEW}`,
      detail: "Linear growth gives at most 1, and quadratic growth 10",
      value: cost(many) / MANY / (cost(few) / FEW),
    };
  }

  const cluster = await startCluster({ crds: [CRD] });
  try {
    const runs = await measure(cluster.transport, cluster.kubeConfigFile, FEW);
    yield* figures(`kube-apiserver ${cluster.version}`, FEW, runs);
  } finally {
    await cluster.stop();
  }
};
