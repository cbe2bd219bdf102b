import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { kubeConfigText } from "../../test/support/cluster.js";
import { startHttpsServer } from "../../test/support/https-server.js";
import { outputOf } from "../../test/support/run-program.js";
import type { Suite } from "../suite.js";

interface Sample {
  readonly applies: number;
  readonly heap: number;
  readonly sockets: number;
}

const APPLIES = 100_000;
const CONCURRENCY = 8;

/** Whether heap and sockets stay level while every apply is to a new object, the worst case for what is remembered. */
export const flatness: Suite = async function* ({ scratch }) {
  let version = 0;
  const stub = await startHttpsServer(async (request, response) => {
    if (request.method === "GET") return void response.end(JSON.stringify({ gitVersion: "v1.34.3" }));
    const object = (await json(request)) as { metadata: object };
    const managedFields = [{ manager: "bench", operation: "Apply", apiVersion: "apps/v1", fieldsV1: { "f:spec": {} } }];
    const metadata = { ...object.metadata, uid: `uid-${++version}`, resourceVersion: `${version}`, managedFields };
    response.writeHead(201).end(JSON.stringify({ ...object, metadata }));
  });
  const env = { ...process.env, KUBECONFIG: join(scratch, "kubeconfig") };
  writeFileSync(env.KUBECONFIG, kubeConfigText(stub.entry, { token: "bench" }));
  const args = ["--expose-gc", join(import.meta.dirname, "soak.js"), `${APPLIES}`, `${CONCURRENCY}`];
  const samples: Sample[] = JSON.parse(await outputOf(process.execPath, args, { env }).finally(stub.close));

  // By the second sample the applier's memory, of 10,000 applies, is full.
  const [, settled, ...later] = samples;
  yield {
    name: `largest heap up to ${APPLIES} applies, against the heap after ${settled!.applies}`,
    detail: `MB at each tenth: ${samples.map(({ heap }) => (heap / 1e6).toFixed(1)).join(", ")}`,
    value: Math.max(...later.map(({ heap }) => heap)) / settled!.heap,
  };
  yield {
    name: `connections opened for ${version} applies, ${CONCURRENCY} at once`,
    detail: `open at each tenth: ${samples.map(({ sockets }) => sockets).join(", ")}`,
    value: stub.connections(),
  };
};
