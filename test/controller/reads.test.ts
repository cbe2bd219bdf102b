import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { describe, expect, test } from "vitest";
import type { ReconcileContext } from "../../src/controller.js";
import type { TransportRequest } from "../../src/index.js";
import { Random } from "../differential/random.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";
import { slowWorld } from "./slow-world.js";
import { CRD, EAGER, PATIENT, Stage, Website, type Setup } from "./stage.js";

const textOf = (secret: Secret | undefined) => (secret ? atob(secret.data?.text ?? "") : "absent");

function describeReads(newStage: () => Promise<Stage>) {
  /** Each site reads the Secret that its page names. */
  async function setUp(
    read = async (site: Website, context: ReconcileContext<Website>) =>
      textOf(await context.get(Secret, site.spec.html)),
  ) {
    const stage = await newStage();
    const seen: string[] = [];
    const setup: Setup = {
      reads: [Secret],
      reconcile: async (site, context) => void seen.push(`${site.metadata.name}:${await read(site, context)}`),
    };
    const put = (name: string, text: string, labels: Record<string, string> = {}, type = "Opaque") =>
      stage.admin.apply(Secret(name, stage.ns).withLabels(labels).withType(type).withStringData({ text }));
    /** Waits for the last of these, and expects no other reconcile since the last call. */
    async function expectRuns(...expected: string[]) {
      await waitFor(expected.join(), () => expected.every((each) => seen.includes(each)), 60_000).catch(() => {});
      expect(seen.splice(0).sort()).toEqual(expected.sort());
    }
    return { stage, setup, put, expectRuns };
  }

  test("an object that appears, changes or goes wakes only its readers, and only while they read it", async () => {
    const { stage, setup, put, expectRuns } = await setUp();
    await stage.putSite("a", "one");
    await stage.putSite("b", "two");
    const operator = await stage.run(setup);
    await expectRuns("a:absent", "b:absent");
    await put("unrelated", "x");
    await put("one", "first");
    await expectRuns("a:first");
    await put("one", "second");
    await expectRuns("a:second");

    operator.link.requests.length = 0;
    await stage.putSite("b", "one");
    await expectRuns("b:second");
    expect(operator.link.requests).toEqual([]);
    await put("two", "no longer read");
    await stage.admin.delete(Secret, "one", stage.ns);
    await expectRuns("a:absent", "b:absent");
    expect([operator.link.requests, operator.errors]).toEqual([[], []]);
  });

  test("a list wakes its reader when an object enters it, changes or leaves it", async () => {
    const { stage, setup, put, expectRuns } = await setUp(async (site, { list }) => {
      const secrets = await list(Secret, undefined, { labelSelector: `app=web,site=${site.metadata.name}` });
      return secrets.map(textOf).join();
    });
    await stage.putSite("a");
    await stage.putSite("b");
    await stage.run(setup);
    await expectRuns("a:", "b:");
    await put("other", "x", { site: "a" });
    await put("s2", "2", { app: "web", site: "a" });
    await expectRuns("a:2");
    await put("s1", "1", { app: "web", site: "a" });
    await expectRuns("a:1,2");
    await put("s2", "2", { app: "web", site: "b" });
    await expectRuns("a:1", "b:2");
    await put("s1", "1");
    await expectRuns("a:");
  });

  test("a list by a field is woken only by what the server selects", async () => {
    const { stage, setup, put, expectRuns } = await setUp(async ({ metadata }, { list }) =>
      (await list(Secret, metadata.namespace, { fieldSelector: "type=example.com/key" })).map(textOf).join(),
    );
    await stage.putSite("a");
    await stage.run(setup);
    await expectRuns("a:");
    await put("plain", "x");
    await put("key", "1", {}, "example.com/key");
    await expectRuns("a:1");
    await put("key", "2", {}, "example.com/key");
    await expectRuns("a:2");
  });

  test("no value of an object that nobody reads reaches the operator", async () => {
    const { stage, setup, put, expectRuns } = await setUp();
    await put("unrelated", "before");
    await stage.putSite("a", "one");
    const link = stage.link();
    const [request, stream] = [link.request.bind(link), link.stream.bind(link)];
    let received = "";
    link.request = (sent: TransportRequest) => request(sent).then((reply) => ((received += reply.body), reply));
    link.stream = async (sent: TransportRequest) => {
      const reply = await stream(sent);
      async function* body() {
        for await (const chunk of reply.body) yield ((received += Buffer.from(chunk)), chunk);
      }
      return { ...reply, body: body() };
    };
    await stage.run({ ...setup, link });
    await expectRuns("a:absent");
    await put("unrelated", "after");
    await put("one", "wanted");
    await expectRuns("a:wanted");
    expect(["before", "after", "wanted"].map((text) => received.includes(btoa(text)))).toEqual([false, false, true]);
  });

  test("an own write is seen while the watch lags, does not wake its writer, and is repaired", async () => {
    const { stage, setup, put, expectRuns } = await setUp(async (_site, { apply, get }) => {
      await apply(Secret("shared", stage.ns).withStringData({ text: "ours" }));
      return textOf(await get(Secret, "shared"));
    });
    await stage.putSite("a");
    const link = stage.link();
    const catchUp = link.lag(/secrets/);
    await stage.run({ ...setup, link });
    await expectRuns("a:ours");
    catchUp();
    link.requests.length = 0;
    await stage.putSite("a", "again");
    await expectRuns("a:ours");
    expect(link.requests).toEqual([]);
    await put("shared", "theirs");
    await expectRuns("a:ours");
    expect(textOf(await stage.admin.get(Secret, "shared", stage.ns))).toBe("ours");
  });

  test("a kind that is controlled is read from the cache, and still wakes its readers", async () => {
    const { stage, setup, expectRuns } = await setUp(
      async ({ spec }, { get }) => (await get(Website, spec.html))?.spec.html ?? "absent",
    );
    await stage.putSite("a", "b");
    const operator = await stage.run({ ...setup, reads: [Website] });
    await expectRuns("a:absent");
    operator.link.requests.length = 0;
    await stage.putSite("b", "c");
    await expectRuns("a:c", "b:absent");
    expect(operator.link.requests).toEqual([]);
  });

  test("a new leader reads what changed while it stood by, and follows it from then on", async () => {
    const { stage, setup, put, expectRuns } = await setUp();
    await stage.putSite("a", "one");
    const first = await stage.run({ ...setup, options: { leaderElection: { namespace: stage.ns, ...PATIENT } } });
    const link = stage.link();
    const catchUp = link.lag(/secrets/);
    await stage.run({ ...setup, link, options: { leaderElection: { namespace: stage.ns, ...EAGER } } });
    await expectRuns("a:absent");
    await put("one", "first");
    await expectRuns("a:first");
    await first.stop();
    await expectRuns("a:first");
    await put("one", "second");
    catchUp();
    await expectRuns("a:second");
  });

  test("a read in a namespace that is not watched is refused", async () => {
    const { stage, setup } = await setUp(async (_site, { get }) => textOf(await get(Secret, "x", "elsewhere")));
    await stage.putSite("a");
    const { errors } = await stage.run(setup);
    expect(errors[0]?.message).toMatch(/Secret is in "reads", but this namespace is not watched.*"namespaces"/);
  });
}

describe("reads on the fake", () => describeReads(() => Stage.on()));
describeOnCluster("reads on a real server", { crds: [CRD] }, (cluster) => describeReads(() => Stage.on(cluster())));

test("after a gap in the watch, only those whose objects changed are woken", async () => {
  const { operator, cluster, clock, user, state, start, putSite } = slowWorld();
  const seen: string[] = [];
  operator.control(Website, {
    reads: [Secret],
    reconcile: async ({ metadata: { name } }, { get }) => void seen.push(`${name}:${textOf(await get(Secret, name))}`),
  });
  const put = (name: string, text: string) => user.apply(Secret(name, "prod").withStringData({ text }));
  for (const name of ["changed", "gone", "new", "same"]) await putSite(name, "");
  for (const name of ["changed", "gone", "same"]) await put(name, "1");
  await start();
  await clock.advance(5000);
  seen.length = 0;
  state.isRefusing = true;
  cluster.expireWatches();
  await clock.advance(1000);
  await Promise.all([put("changed", "2"), put("new", "2"), user.delete(Secret, "gone", "prod")]);
  cluster.expireWatches();
  state.isRefusing = false;
  await clock.advance(60_000);
  expect(seen.sort()).toEqual(["changed:2", "gone:absent", "new:2"]);
});

const isListOfSecrets = ({ method, path }: TransportRequest) => method === "GET" && path.includes("/secrets");

test("an object that loses its label while the reply to a list is under way leaves the result", async () => {
  const { operator, clock, user, start, putSite } = slowWorld({ reply: (sent) => (isListOfSecrets(sent) ? 100 : 0) });
  const seen: number[] = [];
  operator.control(Website, {
    reads: [Secret],
    reconcile: async (_site, { list }) => void seen.push((await list(Secret, "prod", { labelSelector: "a=b" })).length),
  });
  await user.apply(Secret("key", "prod").withLabels({ a: "b" }));
  await start();
  await putSite("blog", "");
  await clock.advance(50);
  await user.apply(Secret("key", "prod").withLabels({ a: "c" }));
  await clock.advance(5000);
  expect(seen.at(-1)).toBe(0);
});

test("a read sees an own write, although another owner's read of it began before that", async () => {
  const { operator, clock, user, sleep, start, putSite } = slowWorld({
    reply: (sent) => (isListOfSecrets(sent) ? 100 : sent.path.includes("/secrets") ? 20 : 0),
  });
  const seen: string[] = [];
  operator.control(Website, {
    reads: [Secret],
    concurrency: 2,
    async reconcile({ metadata }, { applier, get }) {
      if (metadata.name === "reader") return void (await get(Secret, "key"));
      await sleep(10);
      const writing = applier.apply(Secret("key", "prod").withStringData({ text: "ours" }));
      await sleep(10);
      await user.apply(Secret("key", "prod").withLabels({ a: "b" }));
      await writing;
      seen.push(textOf(await get(Secret, "key")));
    },
  });
  await start();
  await Promise.all([putSite("reader", ""), putSite("writer", "")]);
  await clock.advance(5000);
  expect([...new Set(seen)]).toEqual(["ours"]);
});

test("after a gap in the watch, a read is current although others' results are compared first", async () => {
  let delay = 0;
  const { operator, cluster, clock, user, state, start, putSite } = slowWorld({
    reply: (sent) => (sent.path.includes("slow") ? delay : 0),
  });
  const seen: string[] = [];
  const controller = operator.control(Website, {
    reads: [Secret],
    reconcile: async ({ spec }, { get }) => void seen.push(textOf(await get(Secret, spec.html))),
  });
  await putSite("a", "slow");
  await putSite("b", "key");
  await start();
  await clock.advance(5000);
  state.isRefusing = true;
  cluster.expireWatches();
  await clock.advance(1000);
  await user.apply(Secret("key", "prod").withStringData({ text: "missed" }));
  cluster.expireWatches();
  [state.isRefusing, delay] = [false, 25_000];
  await clock.advance(15_000);
  seen.length = 0;
  controller.enqueue({ name: "b", namespace: "prod" });
  await clock.advance(100);
  expect(seen[0]).toBe("missed");
});

test.for(Array.from({ length: 30 }, (_, seed) => seed))(
  "however requests, replies and events lag, the last reconcile has read the last state: seed %i",
  async (seed) => {
    const random = new Random(seed);
    const delay = () => [0, 0, 5, 40, 300][random.below(5)]!;
    const { operator, cluster, clock, user, errors, start, putSite } = slowWorld({
      request: delay,
      reply: delay,
      event: delay,
    });
    const names = ["x", "y", "z"];
    const anyName = () => names[random.below(names.length)]!;
    const describe = (one: ConfigMap | undefined, all: ConfigMap[]) =>
      JSON.stringify([one, ...all].map((each) => each?.data));
    const seen = new Map<string, string>();
    operator.control(Website, {
      reads: [ConfigMap],
      concurrency: 2,
      async reconcile({ metadata: { name }, spec }, { apply, get, list }) {
        await apply(ConfigMap(spec.html, "prod").withData({ [name]: "reads" }), { fieldManager: name });
        seen.set(
          name,
          describe(await get(ConfigMap, spec.html), await list(ConfigMap, "prod", { labelSelector: `site=${name}` })),
        );
      },
    });
    await start();
    for (const name of ["a", "b"]) await putSite(name, anyName());
    for (let step = 0; step < 15; step++) {
      const site = random.below(2) ? "a" : "b";
      const act = random.below(8);
      if (act < 4)
        await user.apply(
          ConfigMap(anyName(), "prod")
            .withLabels({ site })
            .withData({ step: `${step}` }),
        );
      else if (act < 6) await user.delete(ConfigMap, anyName(), "prod");
      else if (act < 7) await putSite(site, anyName());
      else cluster.expireWatches();
      await clock.advance(delay());
    }
    await clock.advance(50_000);
    const expected = cluster.list(Website).map(({ metadata: { name }, spec }): [string, string] => {
      const labelled = cluster.list(ConfigMap).filter(({ metadata }) => metadata.labels?.site === name);
      return [name, describe(cluster.get(ConfigMap, spec.html, "prod"), labelled)];
    });
    expect([seen, errors]).toEqual([new Map(expected), []]);
  },
);
