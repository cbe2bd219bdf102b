import type { ServerResponse } from "node:http";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { Api } from "../../src/http/api.js";
import type { ApiOptions } from "../../src/http/options.js";
import type { ApplierEvent } from "../../src/http/events.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { listen, startHttpsServer } from "../support/https-server.js";
import { waitFor } from "../support/wait-for.js";
import { failure, useKubeConfig } from "./set-up.js";

const GET = { method: "GET", path: "/api" } as const;
const LIMIT = 64;

/** A server that answers when it is told to, and a clock that moves when it is told to. */
async function setUp(options: ApiOptions) {
  const held: ServerResponse[] = [];
  useKubeConfig(closedAfterTest(await startHttpsServer((_request, response) => held.push(response))).entry, {});
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const events: ApplierEvent[] = [];
  const api = closedAfterTest(new Api({ timeout: 1000, onEvent: (event) => events.push(event), ...options }));
  return { api, events, held, arrived: (count: number) => waitFor(`${count} requests`, () => held.length >= count) };
}

test("the wait for a free connection counts towards neither the timeout nor a request's duration", async () => {
  const { api, events, held, arrived } = await setUp({ retry: false });
  const replies = Promise.all(Array.from({ length: 4 * LIMIT }, () => api.send(GET)));
  for (let round = 0; round < 4; round++) {
    await arrived(LIMIT);
    vi.advanceTimersByTime(900);
    for (const response of held.splice(0)) response.end("{}");
  }
  expect(await replies).toHaveLength(4 * LIMIT);
  expect(new Set(events.map((event) => event.type === "request" && event.duration))).toEqual(new Set([900]));
});

test("behind a server that answers nobody, what was never sent says so", async () => {
  const { api, held, arrived } = await setUp({ retry: false });
  const errors = Promise.all(Array.from({ length: 3 * LIMIT }, () => failure(api.send(GET))));
  await arrived(LIMIT);
  vi.advanceTimersByTime(1000);
  const endings = (await errors).map(({ message }) => /may have acted|was not sent/.exec(message)?.[0]);
  expect(endings).toEqual([...Array(held.length).fill("may have acted"), ...Array(2 * LIMIT).fill("was not sent")]);
});

test("each request has the whole timeout, whenever it starts", async () => {
  const { api, held, arrived } = await setUp({ retry: false });
  const answered = api.send(GET);
  await arrived(1);
  held[0]!.end("{}");
  await answered;
  const ended: string[] = [];
  for (const [index, name] of ["early", "late"].entries()) {
    vi.advanceTimersByTime(400);
    void failure(api.send(GET)).then(({ reason }) => ended.push(`${name} ${reason}`));
    await arrived(index + 2);
  }
  await vi.advanceTimersByTimeAsync(599);
  expect(ended).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(ended).toEqual(["early TimedOut"]);
  await vi.advanceTimersByTimeAsync(400);
  expect(ended).toEqual(["early TimedOut", "late TimedOut"]);
});

test.each(["real", "fake"])("requests still time out after a user's test changes to %s timers", async (timers) => {
  // The request that must be answered has the other sort of timers.
  const timeout = timers === "fake" ? 60_000 : 1000;
  const { api, held, arrived } = await setUp({ retry: false, timeout });
  if (timers === "fake") vi.useRealTimers();
  const answered = api.send(GET);
  await arrived(1);
  held[0]!.end("{}");
  await answered;

  if (timers === "fake") vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  else vi.useRealTimers();
  let reason: string | undefined;
  void failure(api.send(GET)).then((error) => (reason = error.reason));
  await arrived(2);
  if (timers === "fake") await vi.advanceTimersByTimeAsync(timeout);
  else await waitFor("the timeout", () => reason !== undefined);
  expect(reason).toBe("TimedOut");
});

test("a request whose handshake never ended was not sent", async () => {
  const mute = closedAfterTest(await listen(createServer()));
  const { api } = await setUp({ retry: false });
  useKubeConfig({ server: `https://127.0.0.1:${mute.port}`, "insecure-skip-tls-verify": true }, {});
  const error = failure(api.send(GET));
  await waitFor("the connection", mute.connections);
  vi.advanceTimersByTime(1000);
  expect((await error).message).toMatch(/^No connection to .* The request was not sent/);
});

test("streams take none of the connections that requests need", async () => {
  const { api, held, arrived } = await setUp({});
  const streams = Promise.all(Array.from({ length: LIMIT + 1 }, () => api.stream(GET)));
  await arrived(LIMIT + 1);
  for (const response of held.splice(0)) response.flushHeaders();
  await streams;
  const reply = api.send(GET);
  await arrived(1);
  held[0]!.end("1");
  expect((await reply).body).toBe(1);
});
