import { getEventListeners } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { optionsOf } from "../../src/base/arguments.js";
import { connectionChecks } from "../../src/http/options.js";
import { Api } from "../../src/http/api.js";
import type { ApiOptions } from "../../src/http/options.js";
import type { ApplierEvent } from "../../src/http/events.js";
import type { TransportRequest, TransportResponse } from "../../src/http/transport.js";
import { failure, QUICKLY } from "./set-up.js";

type Step = Partial<TransportResponse> | Error | "hang";

const GET = { method: "GET", path: "/api" } as const;
const refused = Object.assign(new Error("connect ECONNREFUSED"), { code: "ECONNREFUSED" });
const status = (status: number, message = "no", reason?: string) => ({
  status,
  body: JSON.stringify({ message, reason }),
});
const notAllowed = status(403, 'configmaps "a" is forbidden: User "u" cannot patch resource "configmaps"');

/** An Api whose transport plays the steps, and then repeats the last. */
function scripted(steps: Step[], options: ApiOptions = {}) {
  const requests: TransportRequest[] = [];
  const events: ApplierEvent[] = [];
  async function request(request: TransportRequest): Promise<TransportResponse> {
    const step = steps[Math.min(requests.push(request), steps.length) - 1]!;
    if (step instanceof Error) throw step;
    return step === "hang" ? new Promise(() => {}) : { status: 200, headers: {}, body: "{}", ...step };
  }
  const api = new Api({ transport: { request }, retry: QUICKLY, onEvent: (event) => events.push(event), ...options });
  const delays = () => events.flatMap((event) => (event.type === "retry" ? [event.delay] : []));
  return { api, requests, events, delays };
}

function useFakeTimers() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
}

/** Runs the clock until the promise settles. */
async function inFakeTime<T>(promise: Promise<T>): Promise<T> {
  return (await Promise.all([promise, vi.runAllTimersAsync()]))[0];
}

describe("what is retried", () => {
  test.each<[string, Step, number]>([
    ["nothing listening", refused, 5],
    ["a real 403", notAllowed, 5],
    ["a 403 from a quota", status(403, "exceeded quota: pods"), 1],
    ["a 401", status(401), 2],
    ["a webhook that is down", status(500, 'Internal error occurred: failed calling webhook "a"'), 5],
    ["an unknown 500", status(500), 1],
    [
      "a permanent 500 that quotes a passing one",
      status(500, "failed to convert new object: etcdserver: no leader"),
      1,
    ],
    ["a conflict", status(409), 1],
    ["a reply that is always cut short", { body: '{"a":' }, 5],
    ["a fault in the transport itself", new TypeError("x is not a function"), 1],
  ])("%s fails within two seconds", async (_title, step, attempts) => {
    useFakeTimers();
    const { api, requests } = scripted([step], { retry: undefined });
    const start = Date.now();
    await inFakeTime(failure(api.send(GET)));
    expect(requests).toHaveLength(attempts);
    expect(Date.now() - start).toBeLessThan(2000);
  });

  test.each(["The tunnel is down", "The tunnel is down."])("a transport's error %j is one sentence", async (said) => {
    const { api } = scripted([new Error(said)]);
    const { message } = await failure(api.send(GET));
    expect(message).toBe("No reply from the transport: The tunnel is down. (GET /api)");
  });

  test("a server that has answered before is waited for until the deadline, with growing, jittered waits", async () => {
    useFakeTimers();
    const { api, delays } = scripted([{}, refused], { retry: undefined });
    await api.send(GET);
    const start = Date.now();
    const error = await inFakeTime(failure(api.send(GET)));
    expect(error).toMatchObject({
      status: 0,
      reason: "Unreachable",
      retryable: true,
      details: { code: "ECONNREFUSED" },
    });
    expect(Date.now() - start).toBeGreaterThanOrEqual(55_000);
    expect(Date.now() - start).toBeLessThanOrEqual(60_000);
    const shares = delays().map((delay, index) => delay / Math.min(100 * 2 ** index, 5000));
    expect(shares.every((share) => share >= 0.5 && share <= 1)).toBe(true);
    expect(new Set(shares).size).toBeGreaterThan(5);
  });

  test("403 is waited out after an outage, but not for ever", async () => {
    useFakeTimers();
    const { api } = scripted([{}, refused, ...Array<Step>(20).fill(notAllowed), {}, notAllowed], {
      retry: { maxDelay: 200 },
    });
    await api.send(GET);
    expect(await inFakeTime(api.send(GET))).toMatchObject({ status: 200, body: {} });
    const start = Date.now();
    expect(await inFakeTime(failure(api.send(GET)))).toMatchObject({ status: 403, retryable: false });
    expect(Date.now() - start).toBeLessThan(12_000);
  });

  test.each([
    ["resourcequotas", "/api/v1/namespaces/a/pods/q", 2],
    ["resourcequotas", "/api/v1/namespaces/a/resourcequotas/other", 2],
    ["clusterresourcequotas", "/api/v1/namespaces/a/pods", 2],
    ["resourcequotas", "/api/v1/namespaces/a/resourcequotas/q", 1],
    ["resourcequotas", "/api/v1/namespaces/a/resourcequotas/q/status", 1],
    ["pods", "/api/v1/namespaces/a/pods/q", 1],
  ])("a 409 about %s q, from %s, takes %i attempts", async (kind, path, attempts) => {
    const body = JSON.stringify({ reason: "Conflict", details: { name: "q", kind } });
    const { api, requests } = scripted([{ status: 409, body }, {}]);
    await Promise.allSettled([api.send({ method: "PATCH", path, query: { fieldManager: "a" } })]);
    expect(requests).toHaveLength(attempts);
  });

  test("a 401 gets its retry after other faults have had theirs", async () => {
    expect((await scripted([refused, status(401), {}]).api.send(GET)).status).toBe(200);
  });

  test("Retry-After may be a date, and one beyond the deadline fails at once", async () => {
    useFakeTimers();
    const after = (value: string) => ({ status: 429, headers: { "retry-after": value } });
    const { api, delays } = scripted([after(new Date(Date.now() + 9000).toUTCString()), after("3600")]);
    expect(await inFakeTime(failure(api.send(GET)))).toMatchObject({ status: 429, retryable: true });
    expect(delays()).toEqual([expect.toSatisfy((delay) => delay > 8000 && delay < 9010)]);
  });

  test("retry: false sends once", async () => {
    const { api, requests } = scripted([status(503), {}], { retry: false });
    await failure(api.send(GET));
    expect(requests).toHaveLength(1);
  });

  test.each([
    [{ timeout: 0 }, "timeout"],
    [{ timeout: NaN }, "timeout"],
    [{ timeout: "5s" }, "timeout"],
    [{ retry: { deadline: -1 } }, "retry.deadline"],
    [{ retry: 3 }, "retry"],
    [{ retry: { dedline: 1 } }, "retry.dedline"],
    [{ kubeConfig: "~/.kube/config" }, "kubeConfig"],
    [{ transport: {} }, "transport"],
  ])("refuses the options %j", (options, path) => {
    expect(() => optionsOf(connectionChecks)(options, "")).toThrow(expect.objectContaining({ path }));
  });

  test("refuses a transport beside a kubeConfig", () => {
    expect(() => scripted([], { kubeConfig: {} } as ApiOptions)).toThrow("Give one or the other");
  });
});

describe("stopping", () => {
  test("the timeout holds for a transport that ignores its signal", async () => {
    const { api, requests } = scripted(["hang"], { timeout: 5, retry: false });
    expect(await failure(api.send(GET))).toMatchObject({ reason: "TimedOut", retryable: true });
    expect(requests[0]!.signal!.aborted).toBe(true);
  });

  test.each<[string, Step]>([
    ["a reply", "hang"],
    ["a retry", { status: 503, headers: { "retry-after": "30" } }],
  ])("a signal ends the wait for %s with no time passing, and leaves no timer", async (_title, step) => {
    useFakeTimers();
    const { api } = scripted([step]);
    const controller = new AbortController();
    const calls = Array.from({ length: 50 }, () =>
      api.send({ ...GET, signal: controller.signal }).catch((error) => error),
    );
    await vi.advanceTimersByTimeAsync(1);
    expect(getEventListeners(controller.signal, "abort")).toHaveLength(1);
    controller.abort("enough");
    expect(new Set(await Promise.all(calls))).toEqual(new Set(["enough"]));
    expect(vi.getTimerCount()).toBe(0);
  });

  test("an aborted signal sends nothing", async () => {
    const { api, requests } = scripted([{}]);
    await expect(api.send({ ...GET, signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
    expect(requests).toEqual([]);
  });

  test("close ends the wait for a retry, and refuses later calls", async () => {
    useFakeTimers();
    const { api, requests } = scripted([status(503)]);
    const waiting = failure(api.send(GET));
    await vi.advanceTimersByTimeAsync(0);
    await api.close();
    expect([(await waiting).reason, (await failure(api.send(GET))).reason]).toEqual(["Closed", "Closed"]);
    expect(requests).toHaveLength(1);
  });
});

describe("hooks", () => {
  function spyOnWarnings() {
    const spy = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => spy.mockRestore());
    return () => spy.mock.calls.map(([text]) => text);
  }

  test("each attempt and retry is an event", async () => {
    const { api, events } = scripted([status(429), {}]);
    await api.send({ ...GET, query: { a: "b" } });
    expect(events).toEqual([
      { type: "request", ...GET, status: 429, attempt: 1, duration: expect.any(Number) },
      { type: "retry", ...GET, status: 429, attempt: 1, reason: "TooManyRequests", delay: 1 },
      { type: "request", ...GET, status: 200, attempt: 2, duration: expect.any(Number) },
    ]);
  });

  test("a warning is emitted once, decoded and safe to print", async () => {
    const emitted = spyOnWarnings();
    const utf8 = Buffer.from('299 - "é \u009b"').toString("latin1");
    const { api } = scripted([{ headers: { warning: ['299 - "a, \\"b\\""', '110 cache "stale"', utf8] } }]);
    await api.send(GET);
    await api.send(GET);
    expect(emitted()).toEqual(['a, "b"', "é \\u009b"]);
  });

  test("hooks that throw or reject are reported and fail nothing", async () => {
    const emitted = spyOnWarnings();
    const { api } = scripted([{ headers: { warning: '299 - "a"' } }], {
      onEvent: () => Promise.reject(new Error("one")),
      onWarning: () => {
        throw new Error("two");
      },
    });
    expect((await api.send(GET)).status).toBe(200);
    expect(emitted().sort()).toEqual(["The onEvent hook threw: one", "The onWarning hook threw: two"]);
  });
});
