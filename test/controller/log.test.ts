import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { childrenOf } from "../../examples/operator/children.js";
import { createOperator, type ReconcileContext } from "../../src/controller.js";
import { createFakeCluster } from "../../src/testing.js";
import { installRewritingWebhook } from "../scenarios/webhook.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";
import { slowWorld } from "./slow-world.js";
import { CRD, Stage, Website, type Setup } from "./stage.js";

interface Line {
  readonly msg: string;
  readonly [field: string]: unknown;
}

function withPino() {
  const lines: Line[] = [];
  const logger = pino({ level: "debug" }, { write: (text) => void lines.push(JSON.parse(text)) });
  const line = (msg: string) => waitFor(msg, () => lines.findLast((each) => each.msg === msg), 60_000);
  return { lines, line, options: { logger } };
}

function captureStandardError(): Line[] {
  const lines: Line[] = [];
  const spy = vi.spyOn(process.stderr, "write").mockImplementation((text) => lines.push(JSON.parse(String(text))) > 0);
  onTestFinished(() => spy.mockRestore());
  return lines;
}

describeOnCluster("an operator's log, with pino", { crds: [CRD] }, (cluster) => {
  test("a write's line says what woke the reconcile, what it changed, and why it was sent", async () => {
    const stage = await Stage.on(cluster());
    const { ns } = stage;
    const { line, lines, options } = withPino();
    await stage.putSite("blog");
    await stage.run({
      options,
      async reconcile(site, context) {
        context.log.info({ mine: true }, "My line");
        await context.applyChildren(childrenOf(site));
      },
    });
    const { reconcileID } = await line("My line");
    const identity = { controller: "website", object: `${ns}/blog`, reconcileID, causes: [{ type: "start" }] };
    expect(await line(`Created Deployment ${ns}/blog`)).toMatchObject({ level: 30, ...identity });
    expect(await line("Reconciled")).toMatchObject({ level: 20, result: "success", ...identity });
    expect(lines.slice(0, 2).map(({ msg }) => msg)).toEqual(["Leading", "Started"]);

    await stage.admin.apply(Website("blog", ns).withSpec({ html: "Hello", image: "nginx:2" }));
    const applied = await line(`Applied Deployment ${ns}/blog`);
    expect(applied).toMatchObject({
      causes: [{ type: "changed", kind: "Website", name: "blog", namespace: ns }],
      changed: ['spec.template.spec.containers[name="server"].image'],
      notSkipped: expect.stringMatching(/config/),
    });
    expect([applied.reconcileID === reconcileID, (await line(`Deleted Service ${ns}/blog`)).reconcileID]).toEqual([
      false,
      applied.reconcileID,
    ]);

    await stage.admin.apply(ConfigMap("blog", ns).withData({ "index.html": "Defaced" }));
    expect(await line(`Applied ConfigMap ${ns}/blog`)).toMatchObject({
      causes: [{ kind: "ConfigMap" }],
      changed: [expect.stringContaining("index.html")],
      notSkipped: expect.stringContaining("The object differs from the config"),
    });
  });

  test("a new item is one path, and the last finalizer's removal is a change", async () => {
    const stage = await Stage.on(cluster());
    const { lines, line, options } = withPino();
    await stage.putSite("blog");
    await stage.run({ options, conditions: true, finalizer: { name: "example.com/a", cleanUp() {} }, reconcile() {} });
    const { changed } = await line(`Applied the status of Website ${stage.ns}/blog`);
    expect(changed).toContain('status.conditions[type="Ready"]');

    lines.length = 0;
    await stage.admin.delete(Website, "blog", stage.ns);
    expect(await line(`Patched Website ${stage.ns}/blog`)).toMatchObject({ changed: ["metadata.finalizers"] });
  });

  test("an apply that changes nothing names what a webhook stores otherwise", async () => {
    const stage = await Stage.on(cluster());
    await installRewritingWebhook(await stage.world(cluster()));
    await stage.putSite("blog");
    const setup: Setup = {
      reconcile: async (_site, { applyChildren }) =>
        void (await applyChildren([ConfigMap("blog").withData({ image: "web" })])),
    };
    await (await stage.run(setup)).stop();
    const { line, options } = withPino();
    await stage.run({ ...setup, options });
    expect(await line(`Applied ConfigMap ${stage.ns}/blog`)).toMatchObject({
      changed: [],
      storedOtherwise: ["data.image"],
    });
  });

  test("no Secret's value is logged, although a server or the reconcile quotes it", async () => {
    const stage = await Stage.on(cluster());
    const { lines, line, options } = withPino();
    await stage.admin.apply(Secret("theirs", stage.ns).withStringData({ password: "their password!" }));
    await stage.putSite("blog", "first password");
    const { errors } = await stage.run({
      options,
      owns: [Secret, ConfigMap],
      async reconcile({ spec }, context) {
        const password = atob((await context.get(Secret, "theirs"))!.data!.password!);
        const label = !spec.public && ConfigMap("label").withLabels({ password });
        await context.applyChildren([Secret("ours").withStringData({ password: spec.html }), label]);
      },
    });
    await stage.putSite("blog", "second password", false);
    expect(await line(`Website ${stage.ns}/blog failed`)).toMatchObject({
      level: 50,
      error: expect.stringContaining('"***"'),
    });
    expect(await line(`Applied Secret ${stage.ns}/ours`)).toMatchObject({ changed: ["data.password"] });
    expect(errors[0]?.message).toContain("their password!");
    const values = ["their password!", "first password", "second password"].flatMap((text) => [text, btoa(text)]);
    expect(values.filter((value) => JSON.stringify(lines).includes(value))).toEqual([]);
  });
});

test("with no logger, only the user's own lines are written, as JSON that cannot drive a terminal", async () => {
  const lines = captureStandardError();
  const stage = await Stage.on();
  await stage.putSite("blog");
  await stage.admin.apply(Secret("key", stage.ns).withStringData({ key: "hunter2" }));
  const circle: Record<string, unknown> = {};
  circle.self = circle;
  const { errors } = await stage.run({
    async reconcile(_site, { log, get, applyChildren }) {
      await applyChildren([ConfigMap("blog")]);
      log.debug("hidden");
      log.info("\u009b2J");
      log.child({ big: 2n ** 64n }).warn({ secret: await get(Secret, "key"), err: new RangeError("out") }, "fields");
      log.error(circle, "circle");
      log.child(circle).error("circle of a child");
    },
  });
  expect([errors, lines]).toMatchObject([
    [],
    [
      { level: "info", msg: "\u009b2J", controller: "website", time: expect.stringMatching(/^20.*Z$/) },
      { level: "warn", big: "18446744073709551616", secret: "***", err: { type: "RangeError", message: "out" } },
      { level: "error", msg: "circle" },
      { level: "error", msg: "circle of a child" },
    ],
  ]);
  expect(vi.mocked(process.stderr.write).mock.calls[0]![0]).toContain("\\u009b");
});

test("run logs, resolves once the operator has stopped, and leaves no listener", async () => {
  const lines = captureStandardError();
  const listeners = () => [process.listenerCount("SIGINT"), process.listenerCount("SIGTERM")];
  const before = listeners();
  const cluster = createFakeCluster({ kinds: [Website] });
  cluster.seed(Website("blog", "prod").withSpec({ html: "" }));
  const operator = createOperator({ fieldManager: "operator", transport: cluster });
  operator.control(Website, { reconcile: () => Promise.reject(new Error("No.")) });
  const running = operator.run();
  expect(listeners()).toEqual(before.map((count) => count + 1));
  await waitFor("a failure", () => operator.stats().errors);
  void operator.stop();
  await running;
  const messages = [...new Set(lines.map(({ msg }) => msg))];
  expect([messages, listeners()]).toEqual([
    ["Leading", "Started", "Website prod/blog failed", "No longer leading", "Stopped"],
    before,
  ]);

  const broken = createOperator({ fieldManager: "operator", transport: createFakeCluster() });
  broken.control(Website, { reconcile() {} });
  await expect(broken.run()).rejects.toThrow(/does not serve Website/);
  expect([lines.find(({ level }, index) => level === "error" && index >= lines.length - 3)?.msg, listeners()]).toEqual([
    "The operator cannot start",
    before,
  ]);
});

test("a signal during the start stops the operator, and leaves any second signal to end the process", async () => {
  const { lines, options } = withPino();
  const cluster = createFakeCluster({ kinds: [Website] });
  const before = process.listeners("SIGINT");
  let listeners: unknown;
  const request: typeof cluster.request = (sent) => {
    // The last step of the start.
    if (sent.path.includes("openapi") && !listeners) {
      process.listeners("SIGTERM").at(-1)!("SIGTERM");
      listeners = process.listeners("SIGINT");
    }
    return cluster.request(sent);
  };
  const transport = { request, stream: cluster.stream.bind(cluster) };
  const operator = createOperator({ fieldManager: "operator", transport, ...options });
  operator.control(Website, { reconcile() {} });
  await operator.run();
  await new Promise(setImmediate);
  expect([lines.map(({ msg }) => msg), listeners]).toEqual([["Stopping", "Stopped"], before]);
});

const KEY = Secret("key", "prod").withStringData({ key: "hunter2" });
const WAYS_TO_READ: Record<string, (context: ReconcileContext<Website>) => Promise<Secret | undefined>> = {
  apply: async ({ apply }) => (await apply(KEY, { createOnly: true })).object,
  "applier.apply": async ({ applier }) => (await applier.apply(KEY, { createOnly: true })).object,
  "applier.get": ({ applier }) => applier.get(Secret, "key", "prod"),
  "applier.applyAll": async ({ applier }) => (await applier.applyAll([KEY], { createOnly: true })).get(Secret, "key"),
  "applier.waitFor": ({ applier }) => applier.waitFor(Secret, "key", "prod"),
  async "applier.list"({ applier }) {
    for await (const secret of applier.list(Secret, "prod")) return secret;
  },
  async "applier.watch"({ applier }) {
    for await (const { object } of applier.watch(Secret, "prod")) return object;
  },
};

test.for(Object.entries(WAYS_TO_READ))("a Secret that came from %s is masked in a failure", async ([, read]) => {
  const { line, options } = withPino();
  const { operator, user, start, putSite, clock } = slowWorld({}, options);
  operator.control(Website, {
    reads: [Secret],
    reconcile: async (_site, context) => expect.unreachable(`No ${atob((await read(context))!.data!.key!)}.`),
  });
  await Promise.all([user.apply(KEY), putSite("blog", "")]);
  await start();
  await clock.advance(1);
  expect((await line("Website prod/blog failed")).error).toContain("No ***.");
});

test("a Secret is masked in a URL that a failure quotes", async () => {
  const { line, options } = withPino();
  const { operator, user, start, putSite, clock } = slowWorld({}, options);
  operator.control(Website, {
    async reconcile(_site, { get }) {
      const password = atob((await get(Secret, "key"))!.data!.key!);
      throw new Error(`postgres://app:${encodeURIComponent(password)}@db`);
    },
  });
  await Promise.all([user.apply(KEY.withStringData({ key: "hunter/2+=" })), putSite("blog", "")]);
  await start();
  await clock.advance(1);
  expect((await line("Website prod/blog failed")).error).toBe("Error: postgres://app:***@db");
});

test("a Secret is masked in what a function of watches throws", async () => {
  const { line, options } = withPino();
  const { operator, user, start } = slowWorld({}, options);
  operator.control(Website, { reconcile() {} }).watches(Secret, ({ data }) => expect.unreachable(`No ${data?.key}.`));
  await start();
  await user.apply(KEY);
  expect((await line("Secret prod/key failed")).error).toContain("No ***.");
});

test("a logger that throws fails no reconcile", async () => {
  const spy = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  const broken = () => expect.unreachable("The disk is full.");
  const logger = { debug: broken, info: broken, warn: broken, error: broken, child: broken };
  const stage = await Stage.on();
  await stage.putSite("blog");
  const { errors } = await stage.run({ options: { logger } });
  expect([errors, (await stage.site("blog"))?.status?.host]).toEqual([[], "Hello"]);
  expect(spy.mock.calls[0]![0]).toContain("The disk is full.");
});

test("a second outage is logged as the first was", async () => {
  const { lines, options } = withPino();
  const { operator, cluster, clock, state, start } = slowWorld({}, options);
  operator.control(Website, { reconcile() {} });
  await start();
  const counts: number[] = [];
  for (let outage = 0; outage < 2; outage++) {
    state.isRefusing = true;
    cluster.expireWatches();
    await clock.advance(10_000);
    state.isRefusing = false;
    await clock.advance(120_000);
    counts.push(lines.splice(0).filter(({ msg }) => msg.startsWith("Cannot ")).length);
  }
  expect(counts).toEqual([expect.toSatisfy((count) => count > 0), counts[0]]);
});
