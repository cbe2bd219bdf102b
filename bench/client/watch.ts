import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { kubeConfigText } from "../../test/support/cluster.js";
import { startHttpsServer } from "../../test/support/https-server.js";
import { outputOf } from "../../test/support/run-program.js";
import { installClient } from "../peers.js";
import type { Suite } from "../suite.js";

interface Run {
  /** Bytes of heap after the first list, and after all the changes. */
  readonly held: number;
  readonly heldLater: number;
  readonly microseconds: number;
}

const OBJECTS = 20_000;
const CHANGES = 100_000;
const PEER = "@kubernetes/client-node";

const uids = Array.from({ length: OBJECTS }, () => randomUUID());

function configMap(index: number, version: number) {
  const metadata = { name: `item-${index}`, namespace: "default", uid: uids[index], resourceVersion: `${version}` };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data: { text: `${version}`.padEnd(500, "x") } };
}

function* changes() {
  for (let change = 1; change <= CHANGES; change++) {
    yield `${JSON.stringify({ type: "MODIFIED", object: configMap(change % OBJECTS, OBJECTS + change) })}\n`;
  }
}

/** What a watch costs, against a stub that sends changes as fast as they are read. The peer's informer also caches. */
export const watch: Suite = async function* ({ scratch }) {
  const folder = installClient(PEER);
  const stub = await startHttpsServer((request, response) => {
    const query = new URL(request.url!, "https://stub").searchParams;
    response.setHeader("content-type", "application/json");
    if (query.has("watch")) return void pipeline(Readable.from(changes()), response, () => {});
    const start = Number(query.get("continue"));
    const end = Math.min(start + Number(query.get("limit") ?? OBJECTS), OBJECTS);
    const items = Array.from({ length: end - start }, (_, offset) => configMap(start + offset, start + offset));
    const metadata = { resourceVersion: `${OBJECTS}`, continue: end < OBJECTS ? `${end}` : undefined };
    response.end(JSON.stringify({ metadata, items }));
  });
  const env = { ...process.env, KUBECONFIG: join(scratch, "kubeconfig") };
  writeFileSync(env.KUBECONFIG, kubeConfigText(stub.entry, { token: "bench" }));
  const run = async (client: string): Promise<Run> => {
    const args = ["--expose-gc", join(import.meta.dirname, "follow.js"), client, `${CHANGES}`, folder];
    return JSON.parse(await outputOf(process.execPath, args, { env }));
  };
  try {
    const [ours, theirs] = [await run("gen-applyconfig"), await run(PEER)];
    const each = (bytes: number) => Math.round(bytes / OBJECTS);
    yield {
      name: `CPU for a change, against an informer of ${PEER}`,
      detail: `${ours.microseconds.toFixed(1)} µs against ${theirs.microseconds.toFixed(1)} µs`,
      value: ours.microseconds / theirs.microseconds,
    };
    yield {
      name: "bytes of heap that a watch holds for each object, with its share of the connection",
      detail: `${OBJECTS} objects; ${each(ours.heldLater)} after ${CHANGES} changes; the informer, which keeps the objects, ${each(theirs.held)}`,
      value: each(ours.held),
    };
  } finally {
    await stub.close();
  }
};
