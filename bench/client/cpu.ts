import { fork, type ChildProcess } from "node:child_process";
import { join } from "node:path";
import { startCluster } from "../../test/support/cluster.js";
import { installClient } from "../peers.js";
import { median, type Figure, type Suite } from "../suite.js";

interface Run {
  /** CPU milliseconds for the imports and the first apply. */
  readonly start: number;
  /** CPU milliseconds for each of the later ones. */
  readonly each: number;
  /** The same, over the second half of them. */
  readonly settled: number;
  readonly connections: number;
}

const APPLIES = 1000;
/** Compiling has ended well before half of these. */
const UNTIL_SETTLED = 8000;
const ROUNDS = 5;
const TURN = 100;
const [BARE, OURS] = ["node:https", "gen-applyconfig"];

const PEERS = ["@kubernetes/client-node", "kubernetes-fluent-client"] as const;

/** What building a ConfigMap and applying it to a real server, each time as a new object, costs a fresh process. */
export const cpu: Suite = () => compare(new Map([[OURS, ""]]), ROUNDS);

/** The same in a process that has long been running. */
export const settled: Suite = () => compare(new Map([[OURS, ""]]), 1, UNTIL_SETTLED);

/** The same for peers. They are slow, and far enough behind for one round to do. */
export const peers: Suite = () =>
  compare(new Map([[OURS, ""], ...PEERS.map((name) => [name, installClient(name)] as const)]), 1);

/** `folders` says where each client is installed. */
async function* compare(folders: Map<string, string>, count: number, applies = APPLIES): AsyncGenerator<Figure> {
  const cluster = await startCluster();
  try {
    const rounds = [];
    while (rounds.length < count)
      rounds.push(await inTurns(new Map([[BARE, ""], ...folders]), cluster.kubeConfigFile, applies));
    for (const client of folders.keys()) yield against(rounds, client, applies);
  } finally {
    await cluster.stop();
  }
}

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
async function inTurns(clients: Map<string, string>, kubeConfig: string, applies: number): Promise<Map<string, Run>> {
  const options = { env: { ...process.env, KUBECONFIG: kubeConfig }, execArgv: [] };
  const started = [];
  for (const [client, folder] of clients) {
    const child = fork(join(import.meta.dirname, "in-a-row.js"), [client, folder], options);
    started.push({ client, child, usages: [await nextUsage(child)] });
  }
  for (let done = 0; done < applies; done += TURN) {
    for (const { child, usages } of started) {
      child.send(TURN);
      usages.push(await nextUsage(child));
    }
  }
  const runs = new Map<string, Run>();
  for (const { client, child, usages } of started) {
    child.disconnect();
    const [start, { milliseconds, connections }] = [usages[0]!.milliseconds, usages.at(-1)!];
    const settled = (milliseconds - usages[applies / TURN / 2]!.milliseconds) / (applies / 2);
    runs.set(client, { start, each: (milliseconds - start) / applies, settled, connections });
  }
  return runs;
}

/** The median of the rounds' ratios. */
function against(rounds: Map<string, Run>[], client: string, applies: number): Figure {
  const [cost, span] =
    applies === APPLIES
      ? (["each", `first ${applies}`] as const)
      : (["settled", `last ${applies / 2} of ${applies}`] as const);
  const typical = (of: string, figure: keyof Run) => median(rounds.map((runs) => runs.get(of)![figure]));
  const describe = (of: string) =>
    `${of}: ${typical(of, cost).toFixed(2)} ms an apply, ${typical(of, "start").toFixed(0)} ms to start, ` +
    `${typical(of, "connections")} connection(s)`;
  const ratios = rounds.map((runs) => runs.get(client)![cost] / runs.get(BARE)![cost]);
  return {
    name: `${client}: CPU for each of the ${span} new ConfigMaps, against bare node:https`,
    detail: `${describe(client)}; ${describe(BARE)}; ratios ${ratios.map((ratio) => ratio.toFixed(2)).join(", ")}`,
    value: median(ratios),
  };
}
