import { join } from "node:path";
import { startCluster } from "../../test/support/cluster.js";
import { outputOf } from "../../test/support/run-program.js";
import { installPeer } from "../peers.js";
import { median, type Suite } from "../suite.js";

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
const LONG_RUN = 8000;
const ROUNDS = 3;
/** Peers are slow, and far enough behind for fewer rounds to do. */
const PEER_ROUNDS = 1;
const [BARE, OURS] = ["node:https", "gen-applyconfig"];
const BUILDING = `${OURS}, building the whole config each time`;

/** The newest versions that run on this Node. */
const PEERS: Record<string, string> = process.versions.node.startsWith("20.")
  ? { "@kubernetes/client-node": "1.4.0", "kubernetes-fluent-client": "3.11.6" }
  : { "@kubernetes/client-node": "2.0.2", "kubernetes-fluent-client": "3.11.11" };

/** What applies in a row to a real server cost each client, in a fresh process. */
export const cpu: Suite = async function* () {
  const folders = new Map(Object.entries(PEERS).map(([name, version]) => [name, installPeer(name, version)]));
  const runs = new Map([BARE, OURS, BUILDING, ...folders.keys()].map((client) => [client, [] as Run[]]));
  const cluster = await startCluster();
  try {
    const env = { ...process.env, KUBECONFIG: cluster.kubeConfigFile };
    for (let round = 0; round < ROUNDS; round++) {
      for (const [client, results] of runs) {
        if (folders.has(client) && round >= PEER_ROUNDS) continue;
        const args = [
          join(import.meta.dirname, "in-a-row.js"),
          client,
          `${[BARE, OURS].includes(client) ? LONG_RUN : APPLIES}`,
          folders.get(client) ?? "",
        ];
        results.push(JSON.parse(await outputOf(process.execPath, args, { env })));
      }
    }
  } finally {
    await cluster.stop();
  }

  const typical = (client: string, figure: (run: Run) => number) => median(runs.get(client)!.map(figure));
  const first = (run: Run) => run.each[0]!;
  const settled = (run: Run) => median(run.each.slice(SETTLED_AFTER));
  const describe = (client: string, figure: typeof first) =>
    `${client} ${PEERS[client] ?? ""}`.trim() +
    `: ${typical(client, figure).toFixed(2)} ms an apply, ${typical(client, (run) => run.start).toFixed(0)} ms to start, ` +
    `${typical(client, (run) => run.connections)} connection(s)`;
  const against = (client: string, when: string, figure: typeof first) => ({
    name: `${client}: CPU for each apply ${when}, against bare node:https`,
    detail: `${describe(client, figure)}; ${describe(BARE, figure)}`,
    value: typical(client, figure) / typical(BARE, figure),
    ...(client === OURS && { atMost: 1.3 }),
  });
  for (const client of [OURS, BUILDING, ...folders.keys()]) yield against(client, "of the first thousand", first);
  yield against(OURS, `after ${SETTLED_AFTER} thousand`, settled);
  const connections = Math.max(...runs.get(OURS)!.map((run) => run.connections));
  yield { name: "connections", detail: `${LONG_RUN} applies in a row`, value: connections, atMost: 1 };
};
