import fc from "fast-check";
import { expect, test } from "vitest";
import { DOUBT_AFTER, Store } from "../../src/controller/cache/store.js";
import type { ClusterObject } from "../../src/index.js";
import { ManualClock } from "./manual-clock.js";

const NAME = { name: "a", namespace: "prod" };

function state(version: number, uid = "u1", more = {}): ClusterObject {
  const metadata = { ...NAME, uid, resourceVersion: `${version}`, creationTimestamp: "", ...more };
  return { apiVersion: "v1", kind: "ConfigMap", metadata };
}

function setUp() {
  const clock = new ManualClock();
  const changes: (string | undefined)[] = [];
  const store = new Store(clock, (_before, after) => changes.push(after?.metadata.resourceVersion));
  return { clock, store, changes, version: () => store.objects.get(NAME)?.metadata.resourceVersion };
}

test("a reply is seen at once, and the watch's older states and its echo are not news", () => {
  const { store, changes } = setUp();
  store.reported(state(8));
  store.learn(state(10), true);
  for (const version of [9, 10, 11]) store.reported(state(version));
  store.learn(state(10), true);
  expect(changes).toEqual(["8", "10", "11"]);
});

test("what we deleted stays gone, unless something turns out to hold it", () => {
  const { store, version } = setUp();
  store.reported(state(1));
  store.learnGone(NAME, "u1");
  store.reported(state(2));
  expect(version()).toBeUndefined();
  store.reported(state(3, "u1", { deletionTimestamp: "now" }));
  expect(version()).toBe("3");
});

test("a reply that arrives after its object's deletion does not bring it back", () => {
  const { store, version } = setUp();
  store.reported(state(5));
  store.reportedGone(state(6));
  store.learn(state(5), true);
  expect(version()).toBeUndefined();
});

test("an object that came and went within a gap of the watch is found out", async () => {
  const { clock, store, version } = setUp();
  store.learn(state(5), true);
  await store.settleDoubts(async () => undefined);
  expect(version()).toBe("5");
  clock.jump(DOUBT_AFTER);
  await store.settleDoubts(async () => undefined);
  expect(version()).toBeUndefined();
});

test("it follows a server that has gone back in time", async () => {
  const { clock, store, version } = setUp();
  store.reported(state(50));
  store.reported(state(40));
  expect(version()).toBe("40");
  store.learn(state(60), true);
  store.reported(state(20));
  clock.jump(DOUBT_AFTER);
  await store.settleDoubts(async () => state(20));
  expect(version()).toBe("20");
  clock.jump(DOUBT_AFTER);
  await store.settleDoubts(() => expect.unreachable("Nothing is in doubt."));
});

test("it finds objects by their owner's label, and keeps large integers exact", () => {
  const { store } = setUp();
  const labelled = (version: number, owner: string) =>
    state(version, "u1", { labels: { "gen-applyconfig/owner-uid": owner }, generation: 2n ** 60n + 1n });
  store.reported(labelled(1, "x"));
  store.reported(labelled(2, "y"));
  expect(["x", "y"].map((uid) => store.objects.labelled("gen-applyconfig/owner-uid", uid))).toMatchObject([
    [],
    [{ metadata: NAME }],
  ]);
  expect(store.objects.get(NAME)).toEqual(labelled(2, "y"));
});

test("however the watch lags, no read is older than our last write, and it ends at the server's state", () => {
  const steps = fc.array(fc.constantFrom("we write", "we delete", "they write", "they delete", "event"), {
    size: "+1",
  });
  const property = fc.property(steps, (list) => {
    const { store } = setUp();
    const events: (() => void)[] = [];
    let stored: ClusterObject | undefined;
    let [version, lastOwn] = [0, 0];
    for (const step of list) {
      if (step === "event") events.shift()?.();
      else if (step.endsWith("write")) {
        const written = (stored = state(++version, stored?.metadata.uid ?? `u${version}`));
        events.push(() => store.reported(written));
        if (step === "we write") store.learn(written, true);
        if (step === "we write") lastOwn = version;
      } else if (stored) {
        const last = state(++version, stored.metadata.uid);
        const isOurs = step === "we delete" && store.objects.get(NAME)?.metadata.uid === last.metadata.uid;
        if (isOurs) store.learnGone(NAME, last.metadata.uid);
        if (isOurs) lastOwn = version;
        events.push(() => store.reportedGone(last));
        stored = undefined;
      }
      const seen = store.objects.get(NAME);
      if (seen) expect(Number(seen.metadata.resourceVersion)).toBeGreaterThanOrEqual(lastOwn);
      if (version === lastOwn) expect(seen).toEqual(stored);
    }
    for (const deliver of events) deliver();
    expect(store.objects.get(NAME)).toEqual(stored);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
