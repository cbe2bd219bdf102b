import { fork, type ChildProcess } from "node:child_process";
import { join } from "node:path";
import { startCluster } from "../../test/support/cluster.js";
import { installPeer } from "../peers.js";
import { median, type Figure, type Suite } from "../suite.js";

interface Run {
  /** CPU milliseconds for the imports and the first apply. */
  readonly start: number;
  /** CPU milliseconds for an apply, in each thousand of the later ones. */
  readonly each: number[];
  readonly connections: number;
}

const APPLIES = 1000;
/** Until then, much of a process's CPU goes into compiling hot code. */
const SETTLED_AFTER = 4;
const LONG_RUN = 7000;
const ROUNDS = 5;
const TURN = 100;
const [BARE, OURS] = ["node:https", "gen-applyconfig"];

/** The newest versions that run on this Node. */
const PEERS: Record<string, string> = process.versions.node.startsWith("20.")
  ? { "@kubernetes/client-node": "1.4.0", "kubernetes-fluent-client": "3.11.6" }
  : { "@kubernetes/client-node": "2.0.2", "kubernetes-fluent-client": "3.11.11" };

const overall = (run: Run) => run.each.reduce((sum, each) => sum + each) / run.each.length;
const first = (run: Run) => run.each[0]!;
const settled = (run: Run) => median(run.each.slice(SETTLED_AFTER));

/** What building a config and applying it to a real server, many times in a row, costs each client in a fresh process. */
export const cpu: Suite = async function* () {
  const folders = new Map(Object.entries(PEERS).map(([name, version]) => [name, installPeer(name, version)]));
  const cluster = await startCluster();
  try {
    for (const kind of ["ConfigMap", "Deployment"]) {
      const rounds = [];
      const pair = new Map([BARE, OURS].map((client) => [client, ""]));
      for (let round = 0; round < ROUNDS; round++)
        rounds.push(await inTurns(pair, kind, LONG_RUN, cluster.kubeConfigFile));
      yield against(rounds, OURS, `${kind} of all ${LONG_RUN}`, overall);
      yield against(rounds, OURS, `${kind} of the first thousand`, first);
      yield against(rounds, OURS, `${kind} after ${SETTLED_AFTER} thousand`, settled);
    }
    // Peers are slow, and far enough behind for one short round to do.
    const round = await inTurns(new Map([[BARE, ""], ...folders]), "ConfigMap", APPLIES, cluster.kubeConfigFile);
    for (const peer of folders.keys()) yield against([round], peer, "ConfigMap of the first thousand", first);
  } finally {
    await cluster.stop();
  }
};

interface Usage {
  readonly milliseconds: number;
  readonly connections: number;
}

function nextUsage(child: ChildProcess): Promise<Usage> {
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error("A client has ended early."));
    child.once("exit", fail).once("message", (usage: Usage) => {
      child.off("exit", fail);
      resolve(usage);
    });
  });
}

/** Runs clients, each in a fresh process. They take short turns, so that a machine's changing speed falls on all alike. */
async function inTurns(
  clients: Map<string, string>,
  kind: string,
  applies: number,
  kubeConfig: string,
): Promise<Map<string, Run>> {
  const options = { env: { ...process.env, KUBECONFIG: kubeConfig }, execArgv: [] };
  const started = [];
  for (const [client, folder] of clients) {
    const child = fork(join(import.meta.dirname, "in-a-row.js"), [client, kind, folder], options);
    started.push({ client, child, usages: [await nextUsage(child)] });
  }
  for (let done = TURN; done <= applies; done += TURN) {
    for (const { child, usages } of started) {
      child.send(TURN);
      const usage = await nextUsage(child);
      if (done % APPLIES === 0) usages.push(usage);
    }
  }
  const runs = new Map<string, Run>();
  for (const { client, child, usages } of started) {
    child.disconnect();
    const each = usages.slice(1).map((usage, index) => (usage.milliseconds - usages[index]!.milliseconds) / APPLIES);
    runs.set(client, { start: usages[0]!.milliseconds, each, connections: usages.at(-1)!.connections });
  }
  return runs;
}

/** The median of the rounds' ratios. */
function against(rounds: Map<string, Run>[], client: string, what: string, figure: (run: Run) => number): Figure {
  const typical = (of: string, value: typeof figure) => median(rounds.map((runs) => value(runs.get(of)!)));
  const describe = (of: string) =>
    `${of}: ${typical(of, figure).toFixed(2)} ms an apply, ${typical(of, (run) => run.start).toFixed(0)} ms to start, ` +
    `${typical(of, (run) => run.connections)} connection(s)`;
  const ratios = rounds.map((runs) => figure(runs.get(client)!) / figure(runs.get(BARE)!));
  return {
    name: `${client}: CPU for each ${what}, against bare node:https`,
    detail: `${describe(client)}; ${describe(BARE)}; ratios ${ratios.map((ratio) => ratio.toFixed(2)).join(", ")}`,
    value: median(ratios),
  };
}
