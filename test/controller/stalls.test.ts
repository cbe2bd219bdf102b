import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { afterEach, describe, expect, test, vi } from "vitest";
import { createOperator, type ReconcileContext } from "../../src/controller.js";
import { createFakeCluster } from "../../src/testing.js";
import { Random } from "../differential/random.js";
import { slowWorld } from "./slow-world.js";
import { reportDone, Website } from "./stage.js";

const statusOf = (name: string, host: string) => Website.status(name, "prod").withStatus({ host });

describe("no change is missed", { tags: ["slow"] }, () => {
  /** Ways to read and write, none of which looks at what it gets. Each writes the same for the same site. */
  const METHODS: ((site: Website, context: ReconcileContext<Website>) => Promise<unknown>)[] = [
    (_, { applier }) => applier.get(Website, "a", "prod"),
    (_, { applier }) => applier.get(ConfigMap, "input", "prod"),
    (_, context) => context.list(Website, "prod", { fieldSelector: "metadata.name=a" }),
    ({ spec }, context) => context.applyStatus(statusOf("a", spec.html)),
    ({ spec }, context) => context.apply(Website("a", "prod").withLabels({ html: spec.html })),
    ({ spec }, context) => context.apply(ConfigMap("input", "prod").withLabels({ html: spec.html })),
    ({ spec }, { applier }) => applier.apply(statusOf("a", spec.html)),
    ({ spec }, { applier }) =>
      applier.apply(Website("a", "prod").withAnnotations({ html: spec.html }), { fieldManager: "other" }),
    async ({ spec }, { applier }) =>
      applier.apply(statusOf("a", spec.html), { live: await applier.get(Website, "a", "prod") }),
    (site, { applier }) => applier.addFinalizer(site, `example.com/${site.spec.html}`),
    async ({ spec }, { applier }) =>
      applier.addFinalizer((await applier.get(Website, "a", "prod"))!, `example.com/fresh-${spec.html}`),
  ];
  const seeds = Array.from({ length: Number(process.env.SEQUENCES ?? 60) }, (_, seed) => seed + 1);

  test.for(seeds)("the last reconcile sees the last state, with seed %i", async (seed) => {
    const random = new Random(seed);
    const [lag, pace] = [random.below(3) * 400, 50 + random.below(400)];
    const world = slowWorld({
      request: () => random.below(100),
      reply: () => random.below(200),
      event: () => random.below(lag + 1),
    });
    const { clock, cluster, operator, user, putSite } = world;
    const methods = Array.from({ length: 1 + random.below(4) }, () => METHODS[random.below(METHODS.length)]!);
    let seen: unknown[] = [];
    operator
      .control(Website, {
        owns: [Secret],
        async reconcile(site, context) {
          seen = [site.spec.html, (await context.get(ConfigMap, "input"))?.data?.value];
          await context.applyChildren([Secret("child", "prod").withStringData({ seen: seen.join() })]);
          for (const method of methods) await method(site, context);
        },
      })
      .watches(ConfigMap, () => [{ name: "a" }]);
    const last = { html: "0", value: "0" };
    const putInput = (value: string) => user.apply(ConfigMap("input", "prod").withData({ value }));
    await Promise.all([putSite("a", "0"), putInput("0")]);
    await world.start();
    for (let edit = 1; edit <= 1 + (seed % 4); edit++) {
      await clock.advance(random.below(pace * 2));
      const what = random.below(4);
      if (what === 0) await putInput((last.value = `${edit}`));
      else if (what === 1) await user.delete(Secret, "child", "prod");
      else await putSite("a", (last.html = `${edit}`));
    }
    await clock.advance(25_000);
    const expected = [last.html, last.value];
    expect([seen, atob(cluster.get(Secret, "child", "prod")!.data!.seen!)]).toEqual([expected, expected.join()]);
    expect([operator.stats().running, world.errors]).toEqual([0, []]);
  });
});

test("a new spec lands on a child that changes more often than a write takes", async () => {
  const { clock, cluster, operator, user, errors, start, putSite } = slowWorld({ request: () => 300 });
  operator.control(Website, {
    owns: [ConfigMap],
    reconcile: ({ spec }, context) =>
      context.applyChildren([ConfigMap("a", "prod").withData({ html: spec.html })]).then(() => {}),
  });
  await start();
  await putSite("a", "old");
  await clock.advance(2000);
  await putSite("a", "new");
  for (let beat = 0; beat < 30; beat++) {
    await user.apply(ConfigMap("a", "prod").withAnnotations({ beat: `${beat}` }));
    await clock.advance(200);
  }
  expect([cluster.get(ConfigMap, "a", "prod")?.data, errors]).toEqual([{ html: "new" }, []]);
});

describe("two controllers that watch each other", () => {
  async function pair(stamp: (now: number, site: Website | undefined) => string, replyDelay: number) {
    const world = slowWorld({ request: () => 5, reply: () => replyDelay });
    const { clock, cluster, operator } = world;
    const same = ({ metadata }: { metadata: { name: string } }) => [{ name: metadata.name }];
    operator
      .control(Website, {
        reconcile: (site, context) => context.applyStatus(statusOf("a", stamp(clock.now(), site))).then(() => {}),
      })
      .watches(ConfigMap, same);
    operator
      .control(ConfigMap, {
        async reconcile(_, context) {
          const at = stamp(clock.now(), await context.get(Website, "a"));
          await context.apply(ConfigMap("a", "prod").withData({ at }));
        },
      })
      .watches(Website, same);
    await world.putSite("a", "0");
    await world.user.apply(ConfigMap("a", "prod").withLabels({ a: "1" }));
    await world.start();
    return { ...world, host: () => cluster.get(Website, "a", "prod")?.status?.host };
  }

  test.for([0, 3])("are named and slowed if each writes the time, with replies %i ms behind events", async (delay) => {
    const { clock, operator, warnings, putSite, host } = await pair((now, site) => `${site?.spec.html} ${now}`, delay);
    await clock.advance(60_000);
    expect(warnings).toEqual([expect.stringContaining("status.host of Website prod/a")]);
    expect(warnings[0]).toContain("data.at of ConfigMap prod/a");
    expect(operator.stats().sent).toBeLessThan(120);
    await putSite("a", "edited");
    await clock.advance(100);
    expect(host()).toMatch(/^edited/);
  });

  test("are left alone however often a user makes them write", async () => {
    const { clock, warnings, putSite, host } = await pair((_, site) => `${site?.spec.html}`, 3);
    for (let edit = 1; edit <= 100; edit++) await putSite("a", `${edit}`).then(() => clock.advance(7));
    await clock.advance(100);
    expect([warnings, host()]).toEqual([[], "100"]);
  });
});

test("it is not synced while its watches are refused", async () => {
  const { clock, cluster, operator, state, start } = slowWorld();
  operator.control(Website, { reconcile() {} });
  await start();
  state.isRefusing = true;
  cluster.expireWatches();
  await clock.advance(5000);
  expect(operator.stats().synced).toBe(false);
  state.isRefusing = false;
  await clock.advance(60_000);
  expect(operator.stats().synced).toBe(true);
});

test("what a reconcile throws reaches onError, even an object with no prototype", async () => {
  const { clock, operator, errors, start, putSite } = slowWorld();
  operator.control(Website, { reconcile: () => Promise.reject(Object.create(null)) });
  await putSite("a", "0");
  await start();
  await clock.advance(1);
  expect(errors).toEqual([expect.stringMatching(/^a: ./)]);
});

test("the results of a settled reconcile may be changed, and the cache does not see that", async () => {
  const { clock, operator, errors, start, putSite } = slowWorld();
  const seen: unknown[] = [];
  operator.control(Website, {
    owns: [ConfigMap],
    async reconcile(site, context) {
      const children = await context.applyChildren([ConfigMap("a", "prod").withData({ key: "value" })]);
      children.get(ConfigMap, "a")!.data!.key = children.results[0]!.object!.metadata.name = "changed";
      (await context.applyStatus(statusOf("a", site.spec.html))).object.spec.html = "changed";
      seen.push([(await context.get(ConfigMap, "a"))?.data?.key, (await context.get(Website, "a"))?.spec.html]);
      return { requeueAfter: 100 };
    },
  });
  await putSite("a", "0");
  await start();
  await clock.advance(250);
  expect([seen, errors, operator.stats().sent]).toEqual([Array(3).fill(["value", "0"]), [], 2]);
});

test("stop does not wait for discovery", async () => {
  const cluster = createFakeCluster({ kinds: [Website] });
  let hang = () => {};
  const hanging = new Promise<void>((resolve) => (hang = resolve));
  const request: typeof cluster.request = (it) =>
    it.path.includes("/websites") ? cluster.request(it) : new Promise(() => hang());
  const transport = { request, stream: cluster.stream };
  const operator = createOperator({ fieldManager: "operator", transport, leaderElection: false });
  operator.control(Website, { reconcile() {} });
  const starting = operator.start();
  await hanging;
  await expect(Promise.all([operator.stop({ timeout: 300 }), starting])).resolves.toBeDefined();
}, 15_000);

describe("under fake timers", () => {
  afterEach(() => void vi.useRealTimers());

  test("start, idle and stop work", async () => {
    vi.useFakeTimers();
    const cluster = createFakeCluster({ kinds: [Website] });
    const operator = createOperator({ fieldManager: "operator", transport: cluster });
    operator.control(Website, { reconcile: reportDone });
    await operator.start();
    cluster.seed(Website("a", "prod").withSpec({ html: "Hello" }));
    await operator.idle();
    expect(cluster.get(Website, "a", "prod")?.status?.host).toBe("Hello");
    await operator.stop();
  });
});

test("a proof holds only for its intent and its version, and the order of keys costs no write", async () => {
  const { clock, cluster, operator, user, start, putSite } = slowWorld();
  let data: Record<string, string> = { a: "1", b: "2" };
  operator.control(Website, {
    owns: [ConfigMap],
    async reconcile(_, context) {
      await context.applyChildren([ConfigMap("a").withData(data)]);
      return { requeueAfter: 100 };
    },
  });
  const after = async (change: () => unknown) => {
    await change();
    await clock.advance(250);
    return [cluster.get(ConfigMap, "a", "prod")?.data, operator.stats().sent];
  };
  await putSite("a", "0");
  expect(await after(start)).toEqual([data, 1]);
  expect(await after(() => (data = { b: "2", a: "1" }))).toEqual([data, 1]);
  expect(await after(() => user.apply(ConfigMap("a", "prod").withData({ a: "drift" })))).toEqual([data, 2]);
  expect(await after(() => (data = { a: "1" }))).toEqual([{ a: "1" }, 3]);
});
