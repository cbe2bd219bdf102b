import { Lease as LeaseKind } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { expect, test } from "vitest";
import { Lease } from "../../src/controller/production/lease.js";
import { createApplier } from "../../src/index.js";
import { createFakeCluster } from "../../src/testing.js";
import { Link } from "./link.js";
import { ManualClock } from "./manual-clock.js";

function setUp() {
  const clock = new ManualClock();
  const cluster = createFakeCluster({ kinds: [LeaseKind] });
  const log: string[] = [];
  function candidate(identity: string) {
    const link = new Link(cluster);
    const lease = new Lease({
      ...{ name: "lead", namespace: "ops", leaseDuration: 15_000, renewDeadline: 10_000, retryPeriod: 2000 },
      applier: createApplier({ fieldManager: "operator", transport: link, retry: false }),
      clock,
      identity,
      onGained: () => log.push(`${identity} gains at ${clock.now()}`),
      onLost: () => log.push(`${identity} loses at ${clock.now()}`),
      warn: () => {},
    });
    return { lease, link };
  }
  async function pair() {
    const [a, b] = [candidate("a"), candidate("b")];
    await a.lease.start();
    await b.lease.start();
    return { a, b };
  }
  return { clock, cluster, log, candidate, pair, stored: () => cluster.get(LeaseKind, "lead", "ops")! };
}

test("of two that start at once, one leads, and renews with one request", async () => {
  const { clock, log, candidate } = setUp();
  const [a, b] = [candidate("a"), candidate("b")];
  await Promise.all([a.lease.start(), b.lease.start()]);
  a.link.requests.length = 0;
  await clock.advance(60_000);
  expect(log).toEqual(["a gains at 0"]);
  expect(a.link.requests).toEqual(Array(30).fill("PATCH leases/lead"));
});

test.for(["is cut off", "gets no answer"])("a leader that %s stops before a standby starts", async (fault) => {
  const { clock, log, pair, stored } = setUp();
  const { a } = await pair();
  if (fault === "is cut off") a.link.isCut = true;
  else a.link.before = () => new Promise(() => {});
  await clock.advance(30_000);
  expect(log).toEqual(["a gains at 0", "a loses at 10000", "b gains at 16000"]);
  expect(stored().spec).toMatchObject({ holderIdentity: "b", leaseTransitions: 1 });
});

test("a leader that was paused knows that it has lost before any timer fires", async () => {
  const { clock, pair } = setUp();
  const { a } = await pair();
  clock.jump(10_000);
  expect(a.lease.isHeld()).toBe(false);
});

test("a lost reply does not cost the lead", async () => {
  const { clock, log, pair } = setUp();
  const { a } = await pair();
  a.link.after = () => {
    a.link.after = () => {};
    throw new Error("Lost.");
  };
  await clock.advance(30_000);
  expect(log).toEqual(["a gains at 0"]);
});

test("timestamps are not believed, but the holder's duration is", async () => {
  const { clock, cluster, log, candidate } = setUp();
  const spec = { holderIdentity: "other", leaseDurationSeconds: 40, renewTime: "1960-01-01T00:00:00.000000Z" };
  cluster.seed(LeaseKind("lead", "ops").withSpec(spec), { fieldManager: "other" });
  await candidate("a").lease.start();
  await clock.advance(60_000);
  expect(log).toEqual(["a gains at 40000"]);
});

test("a Lease that is deleted is not taken while its holder may still lead", async () => {
  const { clock, cluster, log, pair, stored } = setUp();
  const { a } = await pair();
  a.link.isCut = true;
  cluster.delete(stored());
  await clock.advance(30_000);
  expect(log).toEqual(["a gains at 0", "a loses at 10000", "b gains at 18000"]);
});

test("releasing clears the holder, so a standby need not wait", async () => {
  const { clock, log, pair, stored } = setUp();
  const { a, b } = await pair();
  await a.lease.stop({ release: true });
  expect(stored().spec?.holderIdentity).toBeFalsy();
  await clock.advance(2000);
  await b.lease.stop({ release: false });
  expect([log, stored().spec?.holderIdentity, clock.timers]).toEqual([["a gains at 0", "b gains at 2000"], "b", 0]);
});

test("a renewal that lands after the stop has given up on it does not prevent the release", async () => {
  const { cluster, pair, stored } = setUp();
  const { a } = await pair();
  a.link.after = () => {
    a.link.after = () => {};
    cluster.update(stored(), { spec: { renewTime: "1970-01-01T00:00:02.000000Z" } });
  };
  await a.lease.stop({ release: true });
  expect(stored().spec?.holderIdentity).toBeFalsy();
});
