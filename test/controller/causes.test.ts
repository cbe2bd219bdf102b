import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { createOperator } from "../../src/controller.js";
import { createFakeCluster } from "../../src/testing.js";
import { slowWorld } from "./slow-world.js";
import { Website } from "./stage.js";

test("a reconcile is told each reason why it runs", async () => {
  const { operator, clock, user, start, putSite } = slowWorld();
  const causes: string[] = [];
  let next: (() => { requeueAfter: number }) | undefined;
  const controller = operator.control(Website, {
    owns: [ConfigMap],
    reads: [Secret],
    resync: 100_000,
    async reconcile(_site, context) {
      causes.push(context.causes.map((cause) => Object.values(cause).join(" ")).join(", "));
      await context.get(Secret, "key");
      await context.applyChildren([ConfigMap("page")]);
      const act = next;
      next = undefined;
      return act?.();
    },
  });
  async function during(duration: number, act: () => unknown) {
    await act();
    await clock.advance(duration);
    return causes.splice(0);
  }
  const blog = { name: "blog", namespace: "prod" };
  await putSite("blog", "1");
  controller.enqueue(blog);
  expect(await during(1000, start)).toEqual(["start"]);
  expect(await during(1000, () => user.apply(Secret("key", "prod")))).toEqual(["changed Secret key prod"]);
  expect(await during(1000, () => user.delete(ConfigMap, "page", "prod"))).toEqual(["changed ConfigMap page prod"]);
  next = () => ({ requeueAfter: 500 });
  expect(await during(1000, () => putSite("blog", "2"))).toEqual(["changed Website blog prod", "requeue"]);
  next = () => expect.unreachable();
  expect(await during(1000, () => [controller.enqueue(blog), controller.enqueue(blog)])).toEqual(["enqueue", "retry"]);
  expect(await during(1000, () => controller.enqueue({ ...blog, name: "blog/other" }))).toEqual([]);
  expect(await during(87_000, () => {})).toEqual([]);
  expect(await during(22_000, () => {})).toEqual(["resync"]);
  expect(() => controller.enqueue({ name: "blog" })).toThrow("object.namespace: a Website has one.");
});

test("resyncs are spread, and a change goes ahead of them", async () => {
  const { operator, clock, sleep, start, putSite } = slowWorld();
  const runs: { name: string; type: string; at: number }[] = [];
  let duration = 0;
  operator.control(Website, {
    resync: 10_000,
    async reconcile({ metadata: { name } }, { causes }) {
      runs.push({ name, type: causes.at(-1)!.type, at: clock.now() });
      await sleep(duration);
    },
  });
  for (let index = 0; index < 10; index++) await putSite(`site-${index}`, "");
  await start();
  await clock.advance(11_000);
  const times = runs.filter(({ type }) => type === "resync").map(({ at }) => at);
  expect([new Set(times).size, Math.min(...times) >= 9000]).toEqual([10, true]);

  duration = 5000;
  await clock.advance(12_000);
  runs.length = 0;
  await putSite("new", "");
  await clock.advance(5000);
  expect(runs.map(({ name }) => name)).toEqual(["new"]);
  duration = 0;
});

test("shards by label reconcile only their own objects, and each has its own Lease", async () => {
  const cluster = createFakeCluster({ kinds: [Website, ConfigMap] });
  const seen: string[] = [];
  const shards = ["a", "b"].map((shard) => {
    const operator = createOperator({ fieldManager: "operator", transport: cluster });
    const controller = operator.control(Website, {
      labelSelector: `shard=${shard}`,
      owns: [ConfigMap],
      async reconcile({ metadata: { name } }, context) {
        seen.push(`${shard}:${name}`);
        await context.applyChildren([ConfigMap(name)]);
      },
    });
    // This shard's cache holds every site.
    if (shard === "b") controller.watches(Website, (site) => [site]);
    return operator;
  });
  const idle = async () => {
    for (const shard of [...shards, ...shards]) await shard.idle();
    return [...new Set(seen.splice(0))].sort();
  };
  const site = (name: string, shard: string) =>
    cluster.seed(Website(name, "prod").withLabels({ shard }).withSpec({ html: "" }));
  const [one] = [site("one", "a"), site("two", "b"), site("three", "none")];
  try {
    for (const shard of shards) await shard.start();
    expect([await idle(), shards.map((shard) => shard.stats().leading)]).toEqual([
      ["a:one", "b:two"],
      [true, true],
    ]);
    const { uid } = cluster.get(ConfigMap, "one", "prod")!.metadata;
    cluster.update(one, { metadata: { labels: { shard: "b" } } });
    expect([await idle(), cluster.get(ConfigMap, "one", "prod")?.metadata.uid]).toEqual([["b:one"], uid]);
  } finally {
    await Promise.all(shards.map((shard) => shard.stop()));
  }
});
