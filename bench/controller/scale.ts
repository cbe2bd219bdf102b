import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { createApplier, type Transport } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { loadManifests } from "gen-applyconfig/manifests";
import { createFakeCluster } from "gen-applyconfig/testing";
import { startCluster } from "../../test/support/cluster.js";
import { outputOf, PROJECT_ROOT } from "../../test/support/run-program.js";
import { installClient } from "../peers.js";
import type { Figure, Suite } from "../suite.js";
import { serveFake } from "./serve-fake.js";

const PEER = "@kubernetes/client-node";
const CRD = join(PROJECT_ROOT, "examples/operator/website.yaml");
const [FEW, MANY] = [1000, 10_000];

/** What contestant.js prints. */
interface Run {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly sent: number;
  readonly settledMicroseconds: number;
  readonly irrelevantMicroseconds: number;
  /** Of the event loop, in milliseconds. */
  readonly longestPause: number;
  readonly heap: number;
  readonly rss: number;
}

type Runs = Record<"first" | "restart" | "peer", Run> & { readonly baseline: Run | undefined };

const CONTESTANT = join(import.meta.dirname, "contestant.js");

/** The contestant, in a folder where the package is the built checkout that BASELINE names. */
function baselineIn(scratch: string): string | undefined {
  if (!process.env.BASELINE) return undefined;
  mkdirSync(join(scratch, "node_modules"));
  symlinkSync(resolve(process.env.BASELINE), join(scratch, "node_modules/gen-applyconfig"));
  copyFileSync(CONTESTANT, join(scratch, "contestant.mjs"));
  return join(scratch, "contestant.mjs");
}

/** Each in a process of its own: an operator that makes the children, one that finds them, and the peer's informers. */
async function measure(transport: Transport, kubeconfig: string, owners: number, baseline?: string): Promise<Runs> {
  const admin = createApplier({ fieldManager: "author", transport });
  const Website = await admin.kind("web.example.com/v1", "Website");
  const sites = Array.from({ length: owners }, (_, index) =>
    Website(`site-${index}`, "default").withSpec({ html: `<h1>Site ${index}</h1>` }),
  );
  const bystanders = [1, 2, 3].map((index) => Website(`bystander-${index}`, "kube-public").withSpec({ html: "" }));
  await admin.applyAll([...sites, ...bystanders]);
  const run = async (contestant: string, script = CONTESTANT): Promise<Run> => {
    const args = ["--expose-gc", script, contestant, `${owners}`, installClient(PEER)];
    return JSON.parse(await outputOf(process.execPath, args, { env: { ...process.env, KUBECONFIG: kubeconfig } }));
  };
  const [first, restart, peer] = [await run("operator"), await run("operator"), await run("informers")];
  return { first, restart, peer, baseline: baseline === undefined ? undefined : await run("operator", baseline) };
}

async function onFake(scratch: string, owners: number, baseline?: string): Promise<Runs> {
  const cluster = createFakeCluster({ kinds: [ConfigMap, Service, Deployment] });
  await createApplier({ fieldManager: "admin", transport: cluster }).applyAll(await loadManifests(CRD));
  const server = await serveFake(cluster, scratch);
  return measure(cluster, server.kubeconfig, owners, baseline).finally(() => server.close());
}

function* figures(where: string, owners: number, { first, restart, peer, baseline }: Runs): Generator<Figure> {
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
  yield {
    name: `${title}: longest pause of the event loop, in milliseconds`,
    detail: "A Lease is lost after 10,000 without a renewal",
    value: Math.max(first.longestPause, restart.longestPause),
  };
  for (const [name, cost] of [
    ["a restart", "cpuSeconds"],
    ["a settled reconcile", "settledMicroseconds"],
  ] as const) {
    if (!baseline) break;
    yield {
      name: `${title}: CPU of ${name}, against the baseline`,
      detail: `${cost}: ${restart[cost].toFixed(1)} against ${baseline[cost].toFixed(1)}`,
      value: restart[cost] / baseline[cost],
    };
  }
  const heap = Math.max(first.heap, restart.heap);
  const rss = Math.max(first.rss, restart.rss);
  yield {
    name: `${title}: heap, against the informers`,
    detail: `${megabytes(heap)} against ${megabytes(peer.heap)}; whole process ${megabytes(rss)} against ${megabytes(peer.rss)}`,
    value: heap / peer.heap,
  };
}

export const scale: Suite = async function* ({ scratch }) {
  const few = await onFake(scratch, FEW);
  const many = await onFake(scratch, MANY, baselineIn(scratch));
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

  yield {
    name: `An event that concerns nobody, among ${MANY} owners over among ${FEW}`,
    detail: `${many.restart.irrelevantMicroseconds.toFixed(1)} µs, the median, to look through the owners of its namespace`,
    value: many.restart.irrelevantMicroseconds / few.restart.irrelevantMicroseconds,
  };

  const cluster = await startCluster({ crds: [CRD] });
  try {
    const runs = await measure(cluster.transport, cluster.kubeConfigFile, FEW);
    yield* figures(`kube-apiserver ${cluster.version}`, FEW, runs);
  } finally {
    await cluster.stop();
  }
};
