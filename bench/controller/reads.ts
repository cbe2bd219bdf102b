import { fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { on } from "node:events";
import { join } from "node:path";
import { createApplier } from "gen-applyconfig";
import { Secret } from "gen-applyconfig/k8s/core/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { startCluster } from "../../test/support/cluster.js";
import { PROJECT_ROOT } from "../../test/support/run-program.js";
import { median, type Figure, type Suite } from "../suite.js";
import { serveFake } from "./serve-fake.js";

const CRD = join(PROJECT_ROOT, "examples/operator/website.yaml");
const UNRELATED = { count: 3000, characters: 10_000 };
const [FEW, MANY] = [1000, 10_000];
const [CHANGES, WARM_UPS, ROUNDS] = [200, 10, 9];

type Way = "reads" | "watches";

/** A settled reader.js. */
interface Reader {
  next(): Promise<unknown>;
  ask(question: "cpu" | "heap"): Promise<number>;
  stop(): void;
}

function website(name: string): object {
  const metadata = { name, namespace: "default" };
  return { apiVersion: "web.example.com/v1", kind: "Website", metadata, spec: { html: "" } };
}

async function startReader(way: Way, kubeconfig: string, owners: number): Promise<Reader> {
  const env = { ...process.env, KUBECONFIG: kubeconfig };
  const child = fork(join(import.meta.dirname, "reader.js"), [way], { execArgv: ["--expose-gc"], env });
  const messages = on(child, "message", { close: ["exit"] });
  async function next(): Promise<unknown> {
    const message = await messages.next();
    if (message.done) throw new Error("The operator has exited.");
    return (message.value as unknown[])[0];
  }
  async function ask(question: string): Promise<number> {
    child.send(question);
    const answer = await next();
    if (typeof answer !== "number") throw new Error(`${String(answer)} was reconciled for no reason.`);
    return answer;
  }
  if ((await next()) !== owners) throw new Error("Not every owner was reconciled just once.");
  return { next, ask, stop: () => child.disconnect() };
}

async function growth(): Promise<Figure> {
  const cluster = await startCluster({ crds: [CRD] });
  try {
    const admin = createApplier({ fieldManager: "admin", transport: cluster.transport, namespace: "default" });
    const heapOf = async (way: Way): Promise<number> => {
      const reader = await startReader(way, cluster.kubeConfigFile, 1);
      return reader.ask("heap").finally(() => reader.stop());
    };
    await admin.apply(Secret("site").withStringData({ key: "value" }));
    await cluster.request("POST", "/apis/web.example.com/v1/namespaces/default/websites", website("site"));
    const before = { reads: await heapOf("reads"), watches: await heapOf("watches") };
    const key = (): string => randomBytes((UNRELATED.characters * 3) / 4).toString("base64");
    await admin.applyAll(
      Array.from({ length: UNRELATED.count }, (_, index) => Secret(`unrelated-${index}`).withData({ key: key() })),
    );
    const grown = async (way: Way): Promise<number> => ((await heapOf(way)) - before[way]) / 1e6;
    const megabytes = (UNRELATED.count * UNRELATED.characters) / 1e6;
    return {
      name: `MB by which ${megabytes} MB of unrelated Secrets grow an operator that reads one`,
      detail: `${UNRELATED.count} Secrets on kube-apiserver ${cluster.version}; with watches, ${(await grown("watches")).toFixed(1)} MB`,
      value: await grown("reads"),
    };
  } finally {
    await cluster.stop();
  }
}

/** `round` changes one Secret after another, and gives the operator's CPU microseconds for each. */
async function readersOnFake(
  scratch: string,
  owners: number,
): Promise<{ round(): Promise<number>; stop(): Promise<void> }> {
  const cluster = createFakeCluster({ crds: [CRD] });
  for (let index = 0; index < owners; index++) {
    cluster.seed(website(`site-${index}`));
    cluster.seed(Secret(`site-${index}`, "default"));
  }
  const server = await serveFake(cluster, scratch);
  const reader = await startReader("reads", server.kubeconfig, owners);
  let changes = 0;
  return {
    async round() {
      const before = await reader.ask("cpu");
      for (const end = changes + CHANGES; changes < end; changes++) {
        const name = `site-${changes % owners}`;
        cluster.update(cluster.get(Secret, name, "default")!, { stringData: { key: `${changes}` } });
        if ((await reader.next()) !== name) throw new Error(`The Secret ${name} woke another owner.`);
      }
      return ((await reader.ask("cpu")) - before) / CHANGES;
    },
    stop() {
      reader.stop();
      return server.close();
    },
  };
}

async function waking(scratch: string): Promise<Figure> {
  const [few, many] = [await readersOnFake(scratch, FEW), await readersOnFake(scratch, MANY)];
  try {
    const all = [];
    while (all.length < WARM_UPS + ROUNDS) all.push({ few: await few.round(), many: await many.round() });
    const rounds = all.slice(WARM_UPS);
    const cost = (size: "few" | "many"): number => median(rounds.map((round) => round[size]));
    return {
      name: `CPU for a change that wakes one reader, among ${MANY} owners over among ${FEW}`,
      detail: `${cost("many").toFixed(0)} µs against ${cost("few").toFixed(0)} µs, for the event, the reconcile and its read`,
      value: cost("many") / cost("few"),
    };
  } finally {
    await Promise.all([few.stop(), many.stop()]);
  }
}

export const reads: Suite = async function* ({ scratch }) {
  yield await growth();
  yield await waking(scratch);
};
