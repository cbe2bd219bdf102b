import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import type { Clock } from "../../src/base/clock.js";
import { ENVIRONMENT } from "../../src/base/environment.js";
import { ExpiringCache } from "../../src/cluster/expiring-cache.js";
import { Api } from "../../src/http/api.js";
import { createFakeCluster } from "../../src/testing.js";
import { sendTo } from "../support/raw-request.js";

const PATH = "/api/v1/namespaces/default/configmaps";

/** Time stands still until `fire`, and every fraction is a half. */
function environment() {
  let [now, ids] = [0, 0];
  const timers = new Set<{ at: number; act: () => void }>();
  const clock: Clock = {
    now: () => now,
    date: () => new Date(now),
    soon: queueMicrotask,
    after(delay, act) {
      const timer = { at: now + delay, act };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
  };
  /** Moves on to the next timer, and gives its time. */
  async function fire(): Promise<number> {
    await new Promise(setImmediate);
    const next = [...timers].sort((a, b) => a.at - b.at)[0]!;
    timers.delete(next);
    now = next.at;
    next.act();
    return now;
  }
  const random = { fraction: () => 0.5, uuid: () => `id-${++ids}` };
  return { options: { [ENVIRONMENT]: { clock, random } } as object, clock, timers, fire };
}

test("the fake takes its uids, names and timestamps from its environment", async () => {
  const send = sendTo(createFakeCluster({ kinds: [ConfigMap], ...environment().options }));
  await send("POST", PATH, { metadata: { generateName: "a-", finalizers: ["a.b/c"] } });
  const time = "1970-01-01T00:00:00Z";
  expect((await send("DELETE", `${PATH}/a-80000`)).body.metadata).toMatchObject({
    uid: "id-1",
    creationTimestamp: time,
    deletionTimestamp: time,
    managedFields: [{ time }],
  });
});

test("the fake sends bookmarks and ends a watch by its clock", async () => {
  const { options, fire, timers } = environment();
  const path = `${PATH}?watch=true&allowWatchBookmarks=true&timeoutSeconds=150`;
  const cluster = createFakeCluster({ kinds: [ConfigMap], ...options });
  const { body } = await cluster.stream({ method: "GET", path, headers: {} });
  expect([await fire(), await fire(), await fire()]).toEqual([60_000, 120_000, 150_000]);
  let events = "";
  for await (const chunk of body) events += Buffer.from(chunk);
  expect(events.match(/BOOKMARK/g)).toHaveLength(3);
  expect(timers.size).toBe(0);
});

test("requests time out and back off by the environment", async () => {
  const { options, fire } = environment();
  const api = new Api({ transport: { request: () => new Promise(() => {}) }, timeout: 1000, ...options });
  void api.send({ method: "GET", path: "/api" });
  expect([await fire(), await fire(), await fire(), await fire()]).toEqual([1000, 1075, 2075, 2225]);
});

test("a cache's entries expire by its clock", async () => {
  const { clock, fire } = environment();
  const cache = new ExpiringCache<number>(10, 1000, clock);
  cache.set("a", 1);
  for (const delay of [999, 1000]) clock.after(delay, () => {});
  await fire();
  expect([cache.get("a"), cache.size]).toEqual([1, 1]);
  await fire();
  expect([cache.get("a"), cache.size]).toEqual([undefined, 0]);
});
