import { createHook } from "node:async_hooks";
import { randomBytes, randomUUID, scrypt } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { after, createApplier, InvalidConfigError } from "gen-applyconfig";
import { createOperator, TerminalError } from "gen-applyconfig/controller";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { checkConvergence, createFakeCluster } from "gen-applyconfig/testing";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { Project } from "../../support/project.js";
import { App, app, deployment, failureOf, page, remove, rollOut, scenario, setStatus, type Scenario } from "./app.js";
import { BUGS } from "./bugs/all.js";
import { SCENARIOS } from "./scenarios.js";

const password = (value: string = randomUUID()) => Secret("password", "prod").withStringData({ value });
const edits = [app({ text: "1" }), app({ text: "2" })];
const correct = scenario({
  owns: [ConfigMap],
  steps: [app({ text: "1" })],
  reconcile: ({ spec }, context) => context.applyChildren([page("a", { text: spec.text })]),
});
const halfDone = scenario({
  steps: [app()],
  async reconcile(_, { get, applier }) {
    if (await get(ConfigMap, "first")) return;
    for (const name of ["first", "second"]) await applier.apply(page(name, {}));
  },
});

/** A provider whose calls take real time, and which names what it sells. */
class Shop {
  readonly databases = new Map<string, string>();

  async buy(owner: string) {
    await sleep(1);
    const id = randomUUID();
    this.databases.set(id, owner);
    return id;
  }

  async find(owner: string) {
    await sleep(1);
    return [...this.databases].find(([, buyer]) => buyer === owner)?.[0];
  }
}

afterEach(() => void vi.useRealTimers());

describe("it raises no alarm for", { tags: ["slow"] }, () => {
  const cases: Record<string, Scenario> = {
    "a generated password, and its copy": scenario({
      owns: [Secret],
      steps: [app()],
      async reconcile(_, context) {
        const { get } = await context.applyChildren([password()], { createOnly: true });
        await context.apply(Secret("copy", "prod").withData(get(Secret, "password")!.data));
      },
    }),
    "a random child name": scenario({
      owns: [ConfigMap],
      steps: edits,
      async reconcile(owner, context) {
        const [child] = await context.list(ConfigMap, "prod");
        const name = child?.metadata.name ?? `a-${randomBytes(4).toString("hex")}`;
        await context.applyChildren([page(name, { text: owner.spec.text })]);
        await setStatus(owner, context, { name });
      },
    }),
    timestamps: scenario({
      conditions: true,
      steps: edits,
      reconcile(owner, context) {
        const { spec, status = {} } = owner;
        const changedAt = status.text === spec.text ? status.changedAt : new Date().toISOString();
        return setStatus(owner, context, { text: spec.text, changedAt, firstSeen: status.firstSeen ?? Date.now() });
      },
    }),
    "a periodic requeue": scenario({ steps: [app()], reconcile: () => ({ requeueAfter: 30_000 }) }),
    "a periodic write that is ignored": scenario({
      steps: [app()],
      ignore: ["App status.checkedAt"],
      async reconcile(owner, context) {
        await setStatus(owner, context, { checkedAt: Date.now(), isUp: true });
        return { requeueAfter: 300_000 };
      },
    }),
    "a finalizer that waits": scenario({
      outside: () => new Set<string>(),
      steps: [app(), remove(app())],
      reconcile: (_, __, hosts) => void hosts.add("a"),
      cleanUp: ({ metadata }, _, hosts) =>
        Date.now() - Date.parse(metadata.deletionTimestamp!) < 5000 ? { requeueAfter: 2000 } : hosts.delete("a"),
    }),
    "real timers, files and threads": scenario({
      owns: [ConfigMap],
      steps: [app({ text: "1" })],
      async reconcile({ spec }, context) {
        const [digest] = await Promise.all([
          promisify(scrypt)(spec.text, "salt", 4, { N: 2 }),
          readFile(import.meta.filename),
        ]);
        await Promise.all([sleep(2), context.applyChildren([page("a", { digest: digest.toString("hex") })])]);
        await sleep(2);
      },
    }),
    "a purchase that is looked up first": scenario({
      outside: () => new Shop(),
      steps: [app()],
      reconcile: async (owner, context, shop) =>
        setStatus(owner, context, { id: (await shop.find("a")) ?? (await shop.buy("a")) }),
    }),
    "a default that the server chose by an earlier image": scenario({
      owns: [Deployment],
      steps: [app({ image: "app" }), app({ image: "app:1" })],
      reconcile: ({ spec }, context) => context.applyChildren([deployment("a", spec.image)]),
    }),
    "an end that depends on earlier specs, with history: false": {
      ...BUGS.find(({ report }) => report.endsWith("#920"))!.scenario(false),
      history: false,
    },
  };

  test.for(Object.entries(cases))("$0", async ([, options]) => {
    await expect(checkConvergence({ ...options, runs: Number(process.env.RUNS ?? 8) })).resolves.toBeGreaterThan(5);
  });

  test("a refusal that would meet a write which a restart only repeats", async () => {
    const options = scenario({
      conditions: true,
      steps: [app()],
      replay: "1:refused:ConfigMap/prod/a#2 1:restart",
      reconcile: (_, { applier }) => applier.apply(page("a", {})),
    });
    await expect(checkConvergence(options)).rejects.toThrow("1:refused:ConfigMap/prod/a#2 no longer happens");
  });

  test("a status that is yet to be retried after a refusal, when the leader changes", async () => {
    const replay = "1:skip 2:crash-before:App/prod/a/status#1 2:new-leader 2:refused:App/prod/a/status#2";
    await expect(checkConvergence({ ...SCENARIOS.stalled!, replay })).resolves.toBe(3);
  });

  // `npm run test:convergence` takes every scenario, and many more combinations.
  test("the operator that uses every feature", async () => {
    await expect(checkConvergence({ ...SCENARIOS.stages!, runs: 60 })).resolves.toBeGreaterThan(120);
  });
});

describe("it tells, and replays to the letter,", { tags: ["slow"] }, () => {
  const cases: Record<string, [Scenario, replay: string, problem: string]> = {
    "a password that a restart replaces": [
      scenario({
        steps: [app()],
        reconcile: (_, { apply }) => apply(password()),
      }),
      "1:restart",
      "It had settled, yet the new process changes Secret prod/password data.value.",
    ],
    "a password that a crash replaces": [
      scenario({
        steps: [app()],
        async reconcile(owner, context) {
          if (!owner.status) await context.apply(password());
          await setStatus(owner, context, { isReady: true });
        },
      }),
      "1:crash-before:App/prod/a/status#1",
      "Secret prod/password data.value is replaced once, and never with no crash.",
    ],
    "a purchase that only the status remembers": [
      scenario({
        outside: () => new Shop(),
        steps: [app()],
        reconcile: async (owner, context, shop) =>
          setStatus(owner, context, { id: owner.status?.id ?? (await shop.buy("a")) }),
      }),
      "1:crash-before:App/prod/a/status#1",
      "outside.databases[*] exists, and does not with no crash.",
    ],
    "an error that is swallowed": [
      scenario({ steps: [app()], reconcile: (_, { applier }) => applier.apply(page("a", {})).catch(() => undefined) }),
      "1:refused:ConfigMap/prod/a#1",
      "ConfigMap prod/a is missing, and exists with no fault.",
    ],
    "a delete whose lost reply is taken to mean that there was nothing": [
      scenario({
        steps: [(cluster) => [page("old", {}), app()].map((config) => cluster.seed(config))],
        async reconcile(_, { applier }) {
          if (await applier.delete(ConfigMap, "old", "prod")) await applier.apply(page("new", {}));
        },
        replay: "1:lost-reply:ConfigMap/prod/old#1",
      }),
      "1:lost-reply:ConfigMap/prod/old#1",
      "ConfigMap prod/new is missing, and exists with no fault.",
    ],
    "a state that passes while a watch is cut off": [
      { ...BUGS.find(({ report }) => report.endsWith("#398"))!.scenario(false), replay: "2:gap:Pod" },
      "2:gap:Pod",
      "PersistentVolumeClaim prod/data-0 exists, and does not with no fault.",
    ],
    "a write that never ends": [
      scenario({
        steps: [app()],
        async reconcile(owner, context) {
          await setStatus(owner, context, { checkedAt: Date.now() });
          return { requeueAfter: 900_000 };
        },
      }),
      "no-fault",
      "It never settles. This keeps changing: App prod/a status.checkedAt.",
    ],
    "a failure that only the owner's deletion ends": [
      scenario({ steps: [app(), remove(app())], reconcile: () => Promise.reject(new Error("No.")) }),
      "no-fault",
      "After step 1, the reconcile of App prod/a fails until it is deleted: No.",
    ],
    "a clean-up that never ends": [
      scenario({
        steps: [app(), remove(app())],
        history: false,
        reconcile: () => undefined,
        cleanUp: () => ({ requeueAfter: 60_000 }),
      }),
      "no-fault",
      "The clean-up of App prod/a waits for ever, so that is never deleted.",
    ],
    "a kind that is missing from reads": [
      scenario({
        steps: [app(), page("settings", {})],
        reconcile: async (_, { get, apply }) => (await get(ConfigMap, "settings")) && apply(page("a", {})),
      }),
      "2:restart",
      'The operator reads ConfigMap, which the step changes. Is that kind missing from "reads"?',
    ],
    "a reconcile that hangs": [
      scenario({ steps: [app()], timeout: 100, reconcile: () => new Promise(() => undefined) }),
      "no-fault",
      "The reconcile of App prod/a hangs: for 100 ms of real time, it has waited for something other than the cluster.",
    ],
  };

  test.for(Object.entries(cases))("$0", async ([, [options, replay, problem]]) => {
    const failure = await failureOf(options);
    expect(failure.message.split("\n")).toContain(problem);
    expect(failure.replay).toBe(replay);
    const printed = JSON.parse(/^replay: (.*)$/m.exec(failure.message)![1]!);
    expect((await failureOf({ ...options, replay: printed })).message).toBe(failure.message);
  });

  test("a bug that takes two faults, with no other fault and no needless step", async () => {
    const twoFaults = scenario({
      steps: [page("unrelated", {}), app().withLabels({ team: "a" })],
      runs: 500,
      async reconcile(_, { get, applier }) {
        // What a crash has left undone is made up for, but only once.
        if (await get(ConfigMap, "first")) await applier.apply(page("second", {})).catch(() => undefined);
        else for (const name of ["first", "second"]) await applier.apply(page(name, {}));
      },
    });
    await checkConvergence({ ...twoFaults, runs: 0 });
    const { message, replay } = await failureOf(twoFaults);
    expect(message).toMatchInlineSnapshot(`
      "App prod/a does not converge after a refused write, and after a crash.
        2. apply App prod/a with labels { team: 'a' }
             apply ConfigMap prod/first
             CRASH before: apply ConfigMap prod/second
             restarted
             REFUSED: apply ConfigMap prod/second
      ConfigMap prod/second is missing, and exists with no fault.
      replay: "1:skip 2:refused:ConfigMap/prod/second#2 2:crash-before:ConfigMap/prod/second#1""
    `);
    expect((await failureOf({ ...twoFaults, replay })).message).toBe(message);
  });

  test("but says so if the write of a replay no longer happens", async () => {
    const { replay } = await failureOf(halfDone);
    await expect(checkConvergence({ ...correct, replay })).rejects.toThrow(
      `replay: ${replay} no longer happens. Check again without "replay".`,
    );
    await expect(checkConvergence({ ...correct, replay: "1:crash-before:ConfigMap/prod/a#1" })).resolves.toBe(3);
  });
});

describe("a story holds no Secret's value", () => {
  const value = 'hunter2/"quoted"';
  const forms = /hunter2|aHVudGVy/;

  test.for<[string, Scenario, string]>([
    [
      "that a step gives, and an error quotes",
      scenario({
        steps: [password(value), app({ url: `db://admin:${encodeURIComponent(value)}@db` })],
        async reconcile(_, { get }) {
          throw new Error(`Refused: ${value} ${JSON.stringify(await get(Secret, "password"))}`);
        },
      }),
      "still fails: Refused: ",
    ],
    [
      "that the operator makes, and copies to another kind and outside",
      scenario({
        outside: () => new Set<string>(),
        steps: [app()],
        async reconcile(_, { get, applier }, accounts) {
          const isNew = !(await get(Secret, "password"));
          await applier.apply(password(value));
          await applier.apply(page("a", { url: isNew ? `db://admin:${value}@db` : "none" }), { createOnly: true });
          if (isNew) accounts.add(value);
        },
      }),
      "ConfigMap prod/a data.url is none, and ",
    ],
    [
      "that an invariant quotes",
      scenario({
        steps: [(cluster) => cluster.seed(password(value))],
        always: (cluster) => expect(cluster.get(Secret, "password", "prod")?.data?.value).toBe(""),
        reconcile: () => undefined,
      }),
      "always threw: expected ",
    ],
  ])("$0", async ([, options, told]) => {
    const failure = await failureOf(options);
    expect(failure.message).toContain(told);
    expect(failure.stack).not.toMatch(forms);
  });
});

describe("state that outlives a run is named as such:", () => {
  const buying = (outside: () => { items: unknown[] }) =>
    scenario({ outside, steps: [app()], reconcile: (_, __, { items }) => void (items.length > 0 || items.push("a")) });

  test("the same model", async () => {
    const model = { items: [] };
    await expect(checkConvergence(buying(() => model))).rejects.toThrow(
      "outside: it gives the same object each time, so the model is not reset.",
    );
  });

  test("a new model with an old part", async () => {
    const items: unknown[] = [];
    const { message } = await failureOf(buying(() => ({ items })));
    expect(message).toMatch(/^The runs do not start afresh\.\n.*outside\.items.*\nSomething outlives a run\./);
  });

  test("a model that the check was not given", async () => {
    const done = new Set<string>();
    const { message } = await failureOf(
      scenario({
        steps: [app()],
        reconcile: (_, { apply }) => !done.has("a") && done.add("a") && apply(page("a", {})),
      }),
    );
    expect(message).toMatch(/^The runs do not start afresh\.\n.*ConfigMap prod\/a\.\nSomething outlives a run\./);
  });
});

describe("the process", () => {
  const hanging = scenario({ steps: [app()], timeout: 50, reconcile: () => new Promise(() => undefined) });

  test("is left with its globals and no timer, however checks end or overlap", async () => {
    const globals = () => [Object.keys(globalThis), Date, setTimeout, Math.random, process.eventNames()];
    const before = globals();
    // The runner has timers of its own.
    const timers = new Map<number, "set" | "ended">();
    const hook = createHook({
      init: (id, type) => void (type === "Timeout" && new Error().stack!.includes("/src/") && timers.set(id, "set")),
      destroy: (id) => void (timers.has(id) && timers.set(id, "ended")),
    }).enable();
    const checks = [correct, halfDone, hanging, { ...correct, operator: () => Promise.reject(new Error("No.")) }];
    const ends = await Promise.allSettled(checks.map((options) => checkConvergence(options)));
    await new Promise(setImmediate);
    await new Promise(setImmediate);
    hook.disable();
    expect(ends.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected", "rejected"]);
    expect([globals(), new Set(timers.values())]).toEqual([before, new Set(["ended"])]);
  });

  test("may have fake timers, whose Date stands still for the test and moves for the operator", async () => {
    vi.useFakeTimers({ now: 1_000_000_000_000 });
    const times = new Set<number>();
    const requeuing = () => (times.add(Date.now()), { requeueAfter: 600_000 });
    await checkConvergence(scenario({ steps: [app()], reconcile: requeuing }));
    expect(times).toContain(1_000_000_601_000);
    expect((await failureOf(hanging)).message).toContain("hangs");
    expect([Date.now(), vi.getTimerCount()]).toEqual([1_000_000_000_000, 0]);
  });
});

describe("it refuses", () => {
  const operatorWith = (options: object) => {
    const operator = createOperator({ fieldManager: "a", ...options });
    operator.control(App, { reconcile: () => undefined });
    return operator;
  };
  let only: unknown;
  class PrivateShop {
    readonly #databases = new Set<string>();
    buy = (id: string) => this.#databases.add(id);
  }

  test.for<[object, string]>([
    [{ operator: undefined }, "operator: "],
    [{ step: [] }, 'Did you mean "steps"'],
    [{ steps: [] }, "steps: empty, so there is nothing to check."],
    [{ steps: [app(), { kind: "App" }] }, "steps[1]: expected a builder, such as Kind.from(manifest), or a function"],
    [{ steps: [remove(app())] }, "steps[0]: it failed: "],
    [{ kinds: ["App"] }, "kinds[0]: "],
    [{ kinds: [App] }, "It does not start: "],
    [{ ignore: "status" }, 'ignore: expected an array, as in ["status.checkedAt"]'],
    [{ ignore: ["status["] }, "ignore[0]: expected a path"],
    [{ runs: -1 }, "runs: expected"],
    [{ seed: 0.5 }, "seed: expected"],
    [{ history: "no" }, "history: expected"],
    [{ outside: new Set() }, "outside: expected a function"],
    [{ replay: "crash" }, "replay: expected what a failure has printed"],
    [{ replay: "2:down" }, "replay: it names step 2, of 1."],
    [{ always: async () => undefined }, "always: must not be async"],
    [{ always: () => false }, "always: it returns a boolean, which nothing reads."],
    [{ steps: [app(), () => app({ text: "2" })] }, "steps[1]: it returns a builder, which is not applied."],
    [{ steps: [page("a", {})] }, "steps: the operator reconciles nothing"],
    [
      scenario({ steps: [app()], reconcile: (_, { apply }) => void apply(page("a", {})) }),
      "operator: The reconcile of App prod/a returns while apply is under way",
    ],
    [
      scenario({ steps: edits, reconcile: () => Promise.reject(new TerminalError("No plan.")) }),
      "steps: every reconcile of App throws, so the rest of it is not checked: No plan.",
    ],
    [{ outside: () => ({ buy: () => undefined }) }, "outside: the model has no public data"],
    [{ outside: () => ({ shop: new PrivateShop() }) }, "outside: the model has no public data"],
    [{ react: () => JSON.parse("") }, "react: it failed: "],
    [{ operator: () => undefined }, "operator(): expected an operator from createOperator"],
    [{ operator: (options: object) => (only ??= operatorWith(options)) }, "it must make a new operator on each call"],
    [{ operator: () => operatorWith({ transport: createFakeCluster() }) }, "made with the options that it is given"],
  ])("%j: %s", async ([change, message]) => {
    const error = await checkConvergence({ ...correct, ...change }).catch((error: unknown) => error);
    expect((error as Error).message).toContain(message);
    expect(error instanceof InvalidConfigError).toBe(!message.includes("does not start"));
  });

  test("no model whose data is merely empty, nor one that is ignored", async () => {
    const stub = () => ({ find: () => "a" });
    for (const change of [
      { outside: () => ({}) },
      { outside: () => new Shop() },
      { outside: stub, ignore: ["outside"] },
    ])
      await expect(checkConvergence({ ...correct, ...change })).resolves.toBeGreaterThan(5);
  });

  test("a stage that is never reached, unless its kind is ignored", async () => {
    const staged = scenario({
      owns: [ConfigMap, Deployment],
      steps: [app()],
      reconcile: (_, { applyChildren }) => applyChildren([deployment("a"), after([deployment("a")], page("a", {}))]),
    });
    await expect(checkConvergence(staged)).rejects.toThrow(
      "react: ConfigMap prod/a is never applied, so it is not checked. It waits for Deployment prod/a: 0 of 1 pods",
    );
    await expect(checkConvergence({ ...staged, react: rollOut })).resolves.toBeGreaterThan(5);
    await expect(checkConvergence({ ...staged, ignore: ["ConfigMap"] })).resolves.toBeGreaterThan(5);
  });

  test("an operator or an applier that would reach the cluster of the kubeconfig", async () => {
    let connections = 0;
    const server = createServer((socket) => (connections++, socket.destroy())).listen(0, "127.0.0.1");
    await once(server, "listening");
    const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
    const contexts = [{ name: "c", context: { cluster: "c" } }];
    const project = new Project({
      config: JSON.stringify({ clusters: [{ name: "c", cluster }], contexts, "current-context": "c" }),
    });
    vi.stubEnv("KUBECONFIG", project.path("config"));
    onTestFinished(() => void (vi.unstubAllEnvs(), server.close(), project.remove()));

    const refusal = "must be made with the options that it is given";
    await expect(checkConvergence({ ...correct, operator: () => operatorWith({}) })).rejects.toThrow(refusal);
    const applier = createApplier({ fieldManager: "a", retry: false });
    const stray = scenario({ steps: [app()], reconcile: () => applier.apply(page("a", {})) });
    expect((await failureOf(stray)).message).toContain(refusal);
    expect(connections).toBe(0);

    await expect(applier.apply(page("a", {}))).rejects.toThrow();
    expect(connections).toBeGreaterThan(0);
  });
});
