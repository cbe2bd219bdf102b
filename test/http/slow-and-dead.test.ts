import type { ServerResponse } from "node:http";
import { expect, test } from "vitest";
import { Api } from "../../src/http/api.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { startHttpsServer } from "../support/https-server.js";
import { waitFor } from "../support/wait-for.js";
import { failure, manualTime, useKubeConfig } from "./set-up.js";

const GET = { method: "GET", path: "/api" } as const;

/** A gateway with 16 pooled connections. `fault` deals with requests on those, and new ones work. */
async function setUp(fault: (response: ServerResponse) => unknown) {
  const pooled = new Set();
  const met: ServerResponse[] = [];
  const server = await startHttpsServer(({ socket }, response) => {
    if (!pooled.has(socket.remotePort)) return void response.end("{}");
    met.push(response);
    fault(response);
  });
  useKubeConfig(closedAfterTest(server).entry, {});
  const { clock, options } = manualTime();
  const api = closedAfterTest(new Api({ ...options, retry: false }));
  await Promise.all(Array.from({ length: 16 }, () => api.send(GET)));
  for (const socket of server.sockets) pooled.add(socket.remotePort);
  expect(pooled.size).toBe(16);
  const arrived = () => waitFor("the request", () => met[0]);
  /** Whether the next request takes a new connection. */
  async function next() {
    fault = (response) => response.end("{}");
    await api.send(GET);
    return server.connections() > 16 ? "new" : "pooled";
  }
  return { api, clock, arrived, next };
}

test("a write may take the 34 s that a server allows it", async () => {
  const { api, clock, arrived, next } = await setUp(() => {});
  const reply = api.send({ method: "PATCH", path: "/api", body: "{}" });
  const response = await arrived();
  await clock.advance(35_000);
  response.end("{}");
  expect([(await reply).status, await next()]).toEqual([200, "pooled"]);
});

test("a timeout drops the idle connections", async () => {
  const { api, clock, arrived, next } = await setUp(() => {});
  const failed = failure(api.send(GET));
  await arrived();
  await clock.advance(40_000);
  expect([(await failed).reason, await next()]).toEqual(["TimedOut", "new"]);
});

test("so does the reset of a pooled one", async () => {
  const { api, next } = await setUp((response) => response.destroy());
  expect([(await failure(api.send(GET))).reason, await next()]).toEqual(["Unreachable", "new"]);
});

test.each([
  [5000, "new"],
  [50, "pooled"],
])("after a caller has given up at %i ms, the next connection is %s", async (patience, expected) => {
  const { api, clock, arrived, next } = await setUp(() => {});
  const controller = new AbortController();
  const failed = api.send({ ...GET, signal: controller.signal }).catch((reason) => reason);
  await arrived();
  await clock.advance(patience);
  controller.abort("enough");
  expect([await failed, await next()]).toEqual(["enough", expected]);
});

test.each([
  [75_000, "new"],
  [70_000, "pooled"],
])("after a stream that was silent for %i ms, the next connection is %s", async (silence, expected) => {
  const { api, clock, next } = await setUp((response) => response.flushHeaders());
  const controller = new AbortController();
  const body = await api.stream({ ...GET, signal: controller.signal });
  const reading = body[Symbol.asyncIterator]()
    .next()
    .catch(() => {});
  await clock.advance(silence);
  controller.abort();
  await reading;
  expect(await next()).toBe(expected);
});
