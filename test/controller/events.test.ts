import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { Event } from "gen-applyconfig/k8s/events.k8s.io/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect, test } from "vitest";
import { systemRandom } from "../../src/base/random.js";
import { Events } from "../../src/controller/production/events.js";
import { createApplier } from "../../src/index.js";
import { createFakeCluster } from "../../src/testing.js";
import { Link } from "./link.js";
import { ManualClock } from "./manual-clock.js";

function setUp() {
  const clock = new ManualClock();
  const cluster = createFakeCluster({ kinds: [ConfigMap, ClusterRole, Event] });
  const link = new Link(cluster);
  const warnings: string[] = [];
  const applier = createApplier({ fieldManager: "operator", transport: link, retry: false });
  const events = new Events({
    applier,
    clock,
    random: systemRandom,
    controller: "operator",
    instance: "a",
    warn: (it) => warnings.push(it),
  });
  const object = cluster.seed(ConfigMap("web", "prod"));
  async function record(message = "Hello") {
    events.record(object, { reason: "Seen", message });
    await events.writing;
  }
  const counts = () => cluster.list(Event).map(({ series }) => series?.count ?? 1);
  return { clock, cluster, link, warnings, events, record, counts };
}

test("a series is written at its first repeat, then once a minute, and ends after six quiet minutes", async () => {
  const { clock, link, record, counts } = setUp();
  for (let count = 0; count < 50; count++) await record();
  expect(counts()).toEqual([2]);
  await clock.advance(60_000);
  expect([counts(), link.writes.length]).toEqual([[50], 3]);
  await clock.advance(300_000);
  await record();
  await record("Another");
  expect(counts().sort()).toEqual([1, 1, 50]);
});

test("messages that vary are combined, and one object gets only so many Events", async () => {
  const { clock, cluster, events, record, counts } = setUp();
  for (let count = 0; count < 111; count++) await record(`Attempt ${count}`);
  await clock.advance(60_000);
  expect([counts().length, Math.max(...counts())]).toEqual([11, 101]);
  expect(cluster.list(Event).map(({ note }) => note)).toContain("(combined from similar events): Attempt 10");

  const object = cluster.list(ConfigMap)[0]!;
  for (let count = 0; count < 50; count++) events.record(object, { reason: `Reason${count}` });
  events.record(object, { type: "Warning", reason: "Failed" });
  await events.writing;
  expect(counts().length).toBe(26);
});

test("stopping writes the repeats that wait", async () => {
  const { clock, events, record, counts } = setUp();
  for (let count = 0; count < 3; count++) await record();
  await events.stop();
  expect([counts(), clock.timers]).toEqual([[3], 0]);
});

test("a run of failures is one warning", async () => {
  const { link, warnings, record, counts } = setUp();
  link.isCut = true;
  for (const message of ["a", "b"]) await record(message);
  link.isCut = false;
  await record("c");
  expect([warnings, counts()]).toEqual([[expect.stringContaining("An Event was not recorded")], [1]]);
});

test("a cluster-scoped object's Event goes to the default namespace, under a valid name", async () => {
  const { cluster, events } = setUp();
  events.record(cluster.seed(ClusterRole("system:Web")), { reason: "Seen" });
  await events.writing;
  const metadata = { namespace: "default", name: expect.stringMatching(/^system\.[\da-f-]+$/) };
  expect(cluster.list(Event)).toMatchObject([{ metadata, type: "Normal", regarding: { name: "system:Web" } }]);
});
