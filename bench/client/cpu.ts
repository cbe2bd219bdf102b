import { join } from "node:path";
import { startCluster } from "../../test/support/cluster.js";
import { outputOf } from "../../test/support/run-program.js";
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
const ROUNDS = 3;
/** Peers are slow, and far enough behind for fewer rounds to do. */
const PEER_ROUNDS = 1;
const [BARE, OURS] = ["node:https", "gen-applyconfig"];

/** The newest versions that run on this Node. */
const PEERS: Record<string, string> = process.versions.node.startsWith("20.")
  ? { "@kubernetes/client-node": "1.4.0", "kubernetes-fluent-client": "3.11.6" }
  : { "@kubernetes/client-node": "2.0.2", "kubernetes-fluent-client": "3.11.11" };

/** What building a config and applying it to a real server, many times in a row, costs each client in a fresh process. */
export const cpu: Suite = async function* () {
  const folders = new Map(Object.entries(PEERS).map(([name, version]) => [name, installPeer(name, version)]));
  const cluster = await startCluster();
  try {
    for (const kind of ["ConfigMap", "Deployment"]) {
      yield* figures(kind, await measure(kind, folders, cluster.kubeConfigFile));
    }
  } finally {
    await cluster.stop();
  }
};

/** The clients take turns. */
async function measure(kind: string, folders: Map<string, string>, kubeConfig: string): Promise<Map<string, Run[]>> {
  const runs = new Map([BARE, OURS, ...folders.keys()].map((client) => [client, [] as Run[]]));
  const env = { ...process.env, KUBECONFIG: kubeConfig };
  for (let round = 0; round < ROUNDS; round++) {
    for (const [client, results] of runs) {
      const folder = folders.get(client);
      if (folder && round >= PEER_ROUNDS) continue;
      const args = [join(import.meta.dirname, "in-a-row.js"), client, kind, `${folder ? APPLIES : LONG_RUN}`];
      results.push(JSON.parse(await outputOf(process.execPath, [...args, folder ?? ""], { env })));
    }
  }
  return runs;
}

function* figures(kind: string, runs: Map<string, Run[]>): Generator<Figure> {
  const typical = (client: string, figure: (run: Run) => number) => median(runs.get(client)!.map(figure));
  const first = (run: Run) => run.each[0]!;
  const settled = (run: Run) => median(run.each.slice(SETTLED_AFTER));
  const describe = (client: string, figure: typeof first) =>
    `${client} ${PEERS[client] ?? ""}`.trim() +
    `: ${typical(client, figure).toFixed(2)} ms an apply, ${typical(client, (run) => run.start).toFixed(0)} ms to start, ` +
    `${typical(client, (run) => run.connections)} connection(s)`;
  const against = (client: string, when: string, figure: typeof first) => ({
    name: `${client}: CPU for each ${kind} ${when}, against bare node:https`,
    detail: `${describe(client, figure)}; ${describe(BARE, figure)}`,
    value: typical(client, figure) / typical(BARE, figure),
  });
  for (const client of runs.keys()) if (client !== BARE) yield against(client, "of the first thousand", first);
  yield against(OURS, `after ${SETTLED_AFTER} thousand`, settled);
}
