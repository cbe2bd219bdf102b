import { readFileSync } from "node:fs";
import { ConfigMap, Namespace, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { childrenOf } from "../../examples/operator/children.js";
import { createOperator, TerminalError, type ReconcileContext } from "../../src/controller.js";
import { createApplier, NotReadyError } from "../../src/index.js";
import { parseManifests } from "../../src/manifests.js";
import { createFakeCluster } from "../../src/testing.js";
import { waitFor } from "../support/wait-for.js";
import { Link } from "./link.js";
import { CRD, reportDone, Stage, Website, type Setup } from "./stage.js";

async function withSite(setup: Setup | ((stage: Stage) => Setup)) {
  const stage = await Stage.on();
  await stage.putSite("blog");
  return { stage, operator: await stage.run(typeof setup === "function" ? setup(stage) : setup) };
}

describe("slips", () => {
  const base = { fieldManager: "operator", transport: createFakeCluster() };
  const reconcile = () => {};

  test("a built-in kind that the fake was not given is not taken for a missing CRD", async () => {
    const operator = createOperator(base);
    operator.control(Namespace, { owns: [Service], reconcile });
    await expect(operator.start()).rejects.toThrow(/does not serve Service in v1.*a fake cluster's "kinds"/);
  });

  test.for([
    [{ fieldManager: undefined }, "fieldManager: expected"],
    [{ namespaces: "prod" }, "namespaces: expected an array"],
    [{ namespaces: [] }, "namespaces: empty"],
    [{ namespaces: ["prod,test"] }, "namespaces[0]: expected the name of one namespace"],
    [{ watchNamespace: "prod" }, "watchNamespace: unknown option"],
    [{ leaderelection: { name: "a" } }, 'Did you mean "leaderElection"'],
    [{ leaderElection: "yes" }, "leaderElection: expected an object of options"],
    [{ leaderElection: { name: "a", leaseDuration: 15 } }, "leaderElection.leaseDuration: expected a number of milli"],
    [{ leaderElection: { name: "a", leaseDuration: 5000 } }, "must be longer than the next"],
    [{ dryRun: true }, "dryRun: unknown option"],
    [{ concurrency: 4 }, "concurrency: unknown option"],
  ] as const)("createOperator refuses $1", ([options, message]) => {
    expect(() => createOperator({ ...base, ...options } as never)).toThrow(message);
  });

  test.for([
    [{}, "reconcile: expected a function"],
    [{ reconcile, own: [Service] }, 'Did you mean "owns"'],
    [{ reconcile, owns: Service }, "owns: expected an array"],
    [{ reconcile, owns: ["Service"] }, "owns[0]: expected the constructor"],
    [{ reconcile, yieldAfter: 5 }, "yieldAfter: unknown option"],
    [{ reconcile, concurrency: 0 }, "concurrency: expected"],
    [{ reconcile, finalizer: "a/b" }, "finalizer: expected an object of options, with name and cleanUp"],
    [{ reconcile, finalizer: { name: "clean", cleanUp: reconcile } }, "finalizer.name: expected a name with a domain"],
    [{ reconcile, finalizer: { name: "a/b", cleanup: reconcile } }, 'Did you mean "cleanUp"'],
  ] as const)("control refuses $1", ([options, message]) => {
    expect(() => createOperator(base).control(Secret, options as never)).toThrow(message);
  });

  test("calls in the wrong order are refused", async () => {
    const operator = createOperator(base);
    await expect(operator.start()).rejects.toThrow("Call control before start");
    const controller = operator.control(Secret, { reconcile });
    expect(() => operator.control(Secret, { reconcile })).toThrow("has a controller already");
    expect(() => controller.watches(Namespace, () => [], { labelSelector: "a b" })).toThrow("labelSelector");
    await Promise.all([operator.start(), operator.start()]);
    expect(() => controller.watches(Namespace, () => [])).toThrow("Call watches before start");
    await operator.stop();
    await expect(operator.start()).rejects.toThrow("has stopped");
  });

  const calls: Record<string, (context: ReconcileContext<Website>, ns: string) => Promise<unknown>> = {
    '"owns" lacks Secret': (context, ns) => context.applyChildren([Secret("a", ns)]),
    "does not watch": (context) => context.applyChildren([ConfigMap("a", "elsewhere")]),
    "configs: expected a list": (context, ns) => context.applyChildren(ConfigMap("a", ns) as never),
    "configs[0]: Expected a builder": (context) => context.applyChildren([{ kind: "ConfigMap" } as never]),
    "in one flat list": (context, ns) => context.applyChildren([[ConfigMap("a", ns)] as never]),
    "two configs": (context, ns) =>
      context.applyChildren([ConfigMap("a", ns), ConfigMap("a", ns).withData({ a: "b" })]),
    "is a status": (context, ns) => context.applyChildren([Deployment.status("a", ns).withStatus({ replicas: 1 })]),
    "prune: unknown option": (context) => context.applyChildren([], { prune: false } as never),
    'Did you mean "dryRun"': (context) => context.applyChildren([], { dryrun: true } as never),
    "called twice": (context) => context.applyChildren([]).then(() => context.applyChildren([])),
    "Use context.apply": (context, ns) => context.applyStatus(Website.status("other", ns)),
    "Start from Website.status()": (context, ns) => context.applyStatus(Website("blog", ns).withSpec({ html: "" })),
    "and not for its status": (context, ns) => context.applyStatus(Website("blog", ns)),
    "expected the builder of a status": (context) => context.applyStatus({ host: "a" } as never),
    "must be awaited first": (context) => context.applyChildren([Promise.resolve(ConfigMap("a")) as never]),
    "reason: expected": async (context) => context.record({ message: "Hello" } as never),
    "options here are: requeueAfter": async () => ({ requeue: true }),
  };
  test.for(Object.keys(calls))("a reconcile is told: %s", async (message) => {
    const { operator } = await withSite(({ ns }) => ({
      reconcile: (_site, context) => calls[message]!(context, ns) as never,
    }));
    expect(operator.errors[0]?.message).toContain(message);
    expect(operator.link.writes).toEqual([]);
  });
});

test("a call that is not awaited gives a warning, and no unhandled rejection", async () => {
  const warnings: string[] = [];
  const cluster = createFakeCluster({ kinds: [ConfigMap] });
  cluster.seed(Namespace("default"));
  const operator = createOperator({
    fieldManager: "operator",
    // The fake would answer before the reconcile has ended.
    transport: {
      stream: (request) => cluster.stream(request),
      async request(request) {
        await new Promise((resolve) => setImmediate(resolve));
        request.signal?.throwIfAborted();
        return cluster.request(request);
      },
    },
    leaderElection: false,
    onWarning: (message) => void warnings.push(message),
  });
  operator.control(Namespace, {
    reconcile(_namespace, context) {
      void context.applier.apply(ConfigMap("a", "default"));
      void context.get(ConfigMap, "a", "default");
      void context.list(ConfigMap, "default");
    },
  });
  onTestFinished(() => operator.stop());
  await operator.start();
  await waitFor("the warnings", () => warnings.length >= 3);
  expect(warnings.map((message) => message.split(" was stopped")[0]).sort()).toEqual([
    "context.applier.apply",
    "context.get",
    "context.list",
  ]);
});

test.each([
  ["is not awaited gives a warning", false, 1],
  ["is caught, however late, gives none", true, 0],
])("a call that fails and %s", async (_title, catches, count) => {
  const warnings: string[] = [];
  const cluster = createFakeCluster({ kinds: [ConfigMap] });
  cluster.seed(Namespace("default"));
  const onWarning = (message: string) => void warnings.push(message);
  const operator = createOperator({ fieldManager: "operator", transport: cluster, leaderElection: false, onWarning });
  operator.control(Namespace, {
    async reconcile(_namespace, context) {
      const call = context.applyChildren([ConfigMap("a", "default")]);
      await new Promise((resolve) => setImmediate(resolve));
      if (catches) await call.catch(() => undefined);
    },
  });
  onTestFinished(() => operator.stop());
  await operator.start();
  await operator.idle();
  const warning = /^context\.applyChildren failed, and nothing waited for it: .*"owns"/;
  expect(warnings).toEqual(Array(count).fill(expect.stringMatching(warning)));
});

test("the object is frozen, and its own writes wake no reconcile", async () => {
  const { operator } = await withSite(({ ns }) => ({
    finalizer: { name: "example.com/a", cleanUp() {} },
    watches: (controller) => controller.watches(Secret, () => [{ name: "blog" }]),
    async reconcile(site, context) {
      expect(() => (site.spec.html = "")).toThrow(TypeError);
      await context.applyChildren([ConfigMap("blog", ns)]);
      await context.apply(Secret("shared", ns).withStringData({ at: `${Math.random()}` }));
      await context.applyStatus(Website.status("blog", ns).withStatus({ host: `${Math.random()}` }));
    },
  }));
  expect(operator.stats()).toEqual({
    ...{ synced: true, leading: true, queueDepth: 0, running: 0 },
    ...{ reconciles: 1, errors: 0, sent: 3, skipped: 0 },
  });
});

test("one controller's writes wake another", async () => {
  const stage = await Stage.on();
  await stage.putSite("blog");
  const operator = stage.operator();
  const seen: string[] = [];
  operator.control(ConfigMap, { reconcile: ({ metadata }) => void seen.push(metadata.name) });
  await operator.start();
  await operator.idle();
  expect(seen).toEqual(["blog"]);
});

test("a TerminalError waits for the next change", async () => {
  const { stage, operator } = await withSite({ reconcile: () => Promise.reject(new TerminalError("Never.")) });
  await new Promise((resolve) => setTimeout(resolve, 50));
  expect(operator.errors).toHaveLength(1);
  await stage.putSite("blog", "Changed");
  await operator.idle();
  expect(operator.errors).toHaveLength(2);
});

test("by default an error is one harmless line", async () => {
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const reconcile = () => Promise.reject(new TerminalError("One\ntwo\u001b[2J"));
  const { stage } = await withSite({ options: { onError: undefined }, reconcile });
  expect(printed.mock.calls).toEqual([[`Website ${stage.ns}/blog: TerminalError: One two\\u001b[2J`]]);
});

test("a clean-up that fails holds the object until it goes well", async () => {
  let failures = 2;
  const cleanUp = () => (failures-- > 0 ? Promise.reject(new Error("Not yet.")) : undefined);
  const { stage, operator } = await withSite({ finalizer: { name: "example.com/a", cleanUp } });
  await stage.admin.delete(Website, "blog", stage.ns);
  await stage.gone("blog");
  expect(operator.errors).toHaveLength(2);
});

test("stop lets a running reconcile finish", async () => {
  const stage = await Stage.on();
  await stage.putSite("blog");
  let proceed: (() => void) | undefined;
  const operator = stage.operator({
    async reconcile(site, context) {
      await new Promise<void>((resolve) => (proceed = resolve));
      await reportDone(site, context);
    },
  });
  await operator.start();
  await waitFor("the reconcile", () => proceed);
  const stopped = operator.stop();
  setTimeout(proceed!, 20);
  await stopped;
  expect((await stage.site("blog"))?.status).toEqual({ host: "Hello" });
});

test("owning a kind caches only the children, and a failed child keeps the dropped ones", async () => {
  const { stage, operator } = await withSite(({ ns }) => ({
    owns: [Secret],
    async reconcile(site, context) {
      const child = site.spec.public ? Secret("first", ns) : Secret("second", ns).withLabels({ "not a key": "" });
      await context.applyChildren([child]);
      await context.get(Secret, "first");
      await context.get(Secret, "stranger");
    },
  }));
  const reads = () => operator.link.requests.filter((request) => request.startsWith("GET secrets/"));
  await stage.admin.apply(Secret("stranger", stage.ns));
  await stage.putSite("blog", "Changed");
  await operator.idle();
  expect(reads()).toEqual(["GET secrets/stranger", "GET secrets/stranger"]);
  await stage.putSite("blog", "Changed", false);
  await waitFor("the failure", () => operator.errors[0]);
  expect(await stage.admin.get(Secret, "first", stage.ns)).toBeDefined();
});

test("applyChildren takes the options of applyAll", async () => {
  const steps: string[] = [];
  const { stage, operator } = await withSite(({ ns }) => ({
    owns: [Secret, ConfigMap],
    async reconcile({ spec }, context) {
      const children = [
        Secret("password", ns).withStringData({ value: `${Math.random()}` }),
        spec.public && ConfigMap("fixed", ns).withImmutable(true).withData({ html: spec.html }),
      ];
      const rehearsal = await context.applyChildren([], { dryRun: true });
      steps.push(`would delete ${rehearsal.pruned.length} and keep ${rehearsal.kept.length}`);
      const createOnly = ({ kind }: { kind: string }) => kind === "Secret";
      const onProgress = ({ name, type }: { name: string; type: string }) => steps.push(`${name} ${type}`);
      await context.applyChildren(children, { createOnly, recreate: true, concurrency: 1, onProgress });
    },
  }));
  expect(operator.link.requests.filter((request) => request.endsWith("/password"))).toEqual(["PATCH secrets/password"]);
  for (const isPublic of [true, false]) {
    await stage.putSite("blog", "Changed", isPublic);
    await operator.idle();
  }
  expect(steps.filter((step) => step.startsWith("fixed") && !step.endsWith("skipped"))).toEqual([
    "fixed created",
    "fixed recreated",
    "fixed pruned",
  ]);
  expect(steps.filter((step) => /password (?!skipped)/.test(step))).toEqual(["password created"]);
  expect([steps.includes("would delete 1 and keep 1"), operator.errors]).toEqual([true, []]);
});

test("the names on objects are as the manual gives them, and survive a new name for the manager", async () => {
  const { stage, operator } = await withSite(({ reconcileRemote }) => ({ reconcile: reconcileRemote }));
  const { uid, finalizers } = (await stage.site("blog"))!.metadata;
  const { labels, annotations } = (await stage.page("blog", stage.far))!.metadata;
  expect({ finalizers, labels, annotations }).toEqual({
    finalizers: [`children.gen-applyconfig/${stage.manager}`],
    labels: { "gen-applyconfig/operator": stage.manager, "gen-applyconfig/owner-uid": uid },
    annotations: {
      "gen-applyconfig/owner": `Website.web.example.com/${stage.ns}/blog/${uid}`,
      "gen-applyconfig/child": `ConfigMap/${stage.far}/blog`,
    },
  });
  await operator.stop();
  const options = { fieldManager: "A name/that no label holds", migrateFrom: [stage.manager] };
  const { errors } = await stage.run({ reconcile: stage.reconcileRemote, options });
  await stage.admin.delete(Website, "blog", stage.ns);
  await stage.gone("blog");
  expect([await stage.remoteChildren("blog"), errors]).toEqual([[], []]);
});

test("a child that does not become ready in time fails the call, and nothing is deleted", async () => {
  const { stage, operator } = await withSite({
    async reconcile(site, context) {
      if (site.spec.public) await context.applyChildren(childrenOf(site));
      else await context.applyChildren(childrenOf(site), { wait: { timeout: 10 } });
    },
  });
  await stage.putSite("blog", "Hello", false);
  expect(await waitFor("the failure", () => operator.errors[0])).toBeInstanceOf(NotReadyError);
  expect(await stage.admin.get(Service, "blog", stage.ns)).toBeDefined();
});

test("it works with the three-way strategy", async () => {
  const { stage, operator } = await withSite(({ ns }) => ({
    options: { strategy: "three-way", leaderElection: { name: "lead", namespace: ns } },
    reconcile: async (site, context) => void (await context.applyChildren(childrenOf(site))),
  }));
  expect(await stage.admin.get(Service, "blog", stage.ns)).toBeDefined();
  await stage.putSite("blog", "Private", false);
  await operator.idle();
  expect([await stage.admin.get(Service, "blog", stage.ns), operator.errors]).toEqual([undefined, []]);
});

test("it warns at the start of generated code that no longer fits the cluster", async () => {
  const stage = await Stage.on();
  const changed = readFileSync(CRD, "utf8").replace("public: { type: boolean", "public: { type: string");
  const cluster = createFakeCluster({ kinds: [ConfigMap] });
  await createApplier({ fieldManager: "admin", transport: cluster }).applyAll(parseManifests(changed));
  const { warnings } = await stage.run({ owns: [], link: new Link(cluster) });
  const reader = createOperator({ fieldManager: "m", transport: cluster, onWarning: (text) => warnings.push(text) });
  reader.control(ConfigMap, { reads: [Website], reconcile() {} });
  await reader.start().finally(() => reader.stop());
  expect(warnings).toEqual(Array(2).fill(expect.stringMatching(/Website .* is stale.*spec.public/)));
});

test("a dropped Namespace is kept for as long as a child is wanted in it", async () => {
  const kept: unknown[] = [];
  const { stage, operator } = await withSite({
    options: { namespaces: undefined },
    owns: [Namespace, ConfigMap],
    async reconcile({ spec }, context) {
      const children = [spec.html === "Hello" && Namespace("made"), spec.public && ConfigMap("page", "made")];
      kept.push(...(await context.applyChildren(children)).kept);
    },
  });
  await stage.putSite("blog", "Changed");
  await operator.idle();
  expect([kept[0], await stage.page("page", "made")]).toMatchObject([{ kind: "Namespace" }, { kind: "ConfigMap" }]);
  await stage.putSite("blog", "Changed", false);
  await operator.idle();
  expect([await stage.admin.get(Namespace, "made"), operator.errors]).toEqual([undefined, []]);
});

test("a dropped Namespace that holds another owner's child is kept", async () => {
  const { stage, operator } = await withSite({
    options: { namespaces: undefined },
    owns: [Namespace, ConfigMap],
    async reconcile({ metadata, spec }, context) {
      await context.applyChildren([
        metadata.name === "blog" ? spec.public && Namespace("made") : ConfigMap("page", "made"),
      ]);
    },
  });
  await stage.putSite("guest");
  await operator.idle();
  await stage.putSite("blog", "Hello", false);
  await operator.idle();
  expect([await stage.page("page", "made"), operator.errors]).toMatchObject([{ kind: "ConfigMap" }, []]);
});
