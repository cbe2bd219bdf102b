import fc from "fast-check";
import * as api from "gen-applyconfig";
import { ConfigMap, Namespace, Service } from "gen-applyconfig/k8s/core/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { expect, test } from "vitest";

const { createApplier, InvalidConfigError } = api;

async function setUp() {
  const cluster = createFakeCluster({ kinds: [ConfigMap, Namespace, Service] });
  const requests: string[] = [];
  const warnings: string[] = [];
  const options = { fieldManager: "app", transport: cluster, onWarning: (text: string) => void warnings.push(text) };
  const applier = createApplier({ ...options, onEvent: (event) => void requests.push(event.path) });
  const config = ConfigMap("c", "prod").withData({ a: "1" });
  const { object: live } = await applier.apply(config);
  requests.length = 0;
  return { cluster, applier, config, live, options, requests, warnings };
}

type Call = (...args: unknown[]) => unknown;

async function settle(call: () => unknown): Promise<void> {
  const result = (await call()) as Partial<AsyncIterable<unknown>> | undefined;
  await result?.[Symbol.asyncIterator]?.().next();
}

/** Values that a hurried caller passes, by what is wrong with them. */
const ABSENT = [undefined, null];
const NO_TEXT = ["", 0, 7, true, false, {}, [], ["a"], Symbol("a"), 1n, () => "a", Promise.resolve("a")];
const NO_OBJECT = ["", "a", 0, 7, true, false, [], Symbol("a"), 1n, () => ({}), Promise.resolve({})];
const NO_FLAG = ["false", "true", "", 0, 1, {}, []];
const NO_LIST = ["a", 7, true, {}, Promise.resolve([])];

function slipsOf(key: string, value: unknown): unknown[] {
  if (typeof value === "boolean") return key === "wait" ? ["false", 0, [], { timeout: "5" }] : NO_FLAG;
  if (typeof value === "number") return ["5", -1, NaN, true, {}];
  if (typeof value === "function") return ["a", 7, {}];
  if (typeof value === "string") return key.endsWith("Selector") ? [7, { app: "web" }, true] : NO_TEXT;
  if (value instanceof AbortSignal) return [new AbortController(), true, "a", {}];
  return Array.isArray(value) ? NO_LIST : NO_OBJECT;
}

/** Sound options, each with one thing wrong: a value, or the spelling of a key, at any depth. */
function slippedOptions(sound: Record<string, unknown>): unknown[] {
  return Object.entries(sound).flatMap(([key, value]) => {
    const { [key]: dropped, ...rest } = sound;
    const spellings = [key.toUpperCase(), key.toLowerCase(), `${key}s`, key[1]! + key[0] + key.slice(2)];
    const nested = ["prune", "memory", "retry"].includes(key) ? slippedOptions(value as never) : [];
    return [
      ...[...slipsOf(key, value), ...nested]
        .filter((slip) => key !== "retry" || slip !== false)
        .map((slip) => ({ ...sound, [key]: slip })),
      ...spellings.filter((spelling) => spelling !== key).map((spelling) => ({ ...rest, [spelling]: value })),
    ];
  });
}

test("any slip in any call is refused by name before a request", async () => {
  const { applier, config, live, options, requests, cluster } = await setUp();
  const signal = new AbortController().signal;
  const manager = { signal, fieldManager: "app", dryRun: false };
  const prune = {
    applySet: "web",
    namespace: "prod",
    allowEmpty: false,
    adopt: false,
    deleteData: false,
    keep: () => false,
  };
  const ofSet = { ...manager, concurrency: 1, wait: false, onProgress: () => {} };
  const ofAll = { ...ofSet, force: true, createOnly: false, recreate: false, live: [live], prune };

  /** A sound argument, and then what may be passed in its place by mistake. */
  type Argument = [sound: unknown, slips: unknown[]];
  const kind: Argument = [ConfigMap, [...ABSENT, ...NO_TEXT, "ConfigMap", config, live]];
  const name: Argument = ["c", [...ABSENT, ...NO_TEXT]];
  const namespace: Argument = ["prod", NO_TEXT];
  const builder: Argument = [config, [...ABSENT, ...NO_OBJECT, ConfigMap, live, config.toJSON(), [config]]];
  const configs: Argument = [[config], [...ABSENT, ...NO_LIST, config, [live], [[config]], [ConfigMap], [true]]];
  const object: Argument = [live, [...ABSENT, ...NO_OBJECT, {}, { metadata: {} }, config, { object: live }]];
  const optionsOf = (sound: Record<string, unknown>, ...more: unknown[]): Argument => [
    sound,
    [...NO_OBJECT, signal, ...slippedOptions(sound), ...more],
  ];
  const misplaced = [{ kubeConfig: {} }, { namespace: "other" }];
  const status = Service.status("c", "prod");
  const ready = { type: "Ready", status: true, reason: "Checked" };
  const service = { ...live, kind: "Service" };
  const methods: Record<Exclude<keyof api.Applier, "stats" | "close">, Argument[]> = {
    apply: [
      builder,
      optionsOf({ ...manager, force: true, createOnly: false, recreate: false, live }, { prune }, ...misplaced),
    ],
    diff: [builder, optionsOf({ ...manager, force: true }, ...misplaced)],
    applyAll: [configs, optionsOf(ofAll, prune, { prune: { ...prune, dryRun: true } }, { live }, { timeout: 5 })],
    diffAll: [configs, optionsOf(ofAll, prune)],
    deleteSet: [
      optionsOf(prune, ...ABSENT, {}, { prune }, { ...prune, dryRun: true }),
      optionsOf(ofSet, { keep: () => true }),
    ],
    get: [kind, name, namespace, optionsOf({ signal }, ...misplaced)],
    list: [kind, namespace, optionsOf({ signal, labelSelector: "a=b", fieldSelector: "a=b" }, { selector: "a=b" })],
    watch: [kind, namespace, optionsOf({ signal, labelSelector: "a=b" }, { selector: "a=b" })],
    waitFor: [kind, name, namespace, optionsOf({ signal, until: () => true, timeout: 5 }, { until: "Ready" })],
    delete: [
      ...[kind, name, namespace],
      optionsOf(
        { signal, dryRun: false, uid: "u", resourceVersion: "1", propagationPolicy: "Orphan" },
        { preconditions: {} },
      ),
    ],
    migrate: [
      kind,
      object,
      optionsOf({ ...manager, from: ["old"] }, ...ABSENT, {}, { from: [""] }, { from: [], next: live }),
    ],
    release: [kind, object, [["data.a"], [...ABSENT, ...NO_LIST, [""], [7], [null]]], optionsOf(manager)],
    addFinalizer: [object, name, optionsOf(manager)],
    removeFinalizer: [object, name, optionsOf(manager)],
    kind: [name, name, optionsOf({ signal })],
    serves: [[ConfigMap, [...ABSENT, ...NO_TEXT, "ConfigMap"]], optionsOf({ signal })],
    verify: [[[ConfigMap], [...ABSENT, ...NO_LIST, ConfigMap, [config], [undefined]]], optionsOf({ signal })],
  };
  const functions = {
    createApplier: [
      optionsOf(
        { ...options, namespace: "prod", force: true, timeout: 5, memory: { maxEntries: 1 }, retry: { deadline: 1 } },
        ...ABSENT,
        ...[{ kubeconfig: {} }, { dryrun: true }, { dryRun: true }, { context: "prod" }].map((it) => ({
          ...options,
          ...it,
        })),
      ),
    ],
    extract: [
      kind,
      object,
      optionsOf({ fieldManager: "app" }, ...ABSENT, { fieldManager: "app", subResource: "status" }),
    ],
    plan: [builder, [live, NO_OBJECT], optionsOf({ fieldManager: "app", force: true }, ...ABSENT)],
    owners: [object],
    after: [
      [[config], [...ABSENT, ...NO_LIST, config]],
      [config, [[config]]],
    ],
    controllerRef: [object],
    unstructured: [[config.toJSON(), [...ABSENT, ...NO_OBJECT, {}, live]]],
    setCondition: [
      [status, [...ABSENT, ...NO_OBJECT, live]],
      [service, object[1]],
      [
        ready,
        [...ABSENT, ...NO_OBJECT, {}, { ...ready, reson: "x" }, ...slippedOptions({ type: "Ready", status: true })],
      ],
    ],
    toJson: [[config, [undefined, Symbol("a"), () => 1, Promise.resolve({})]]],
    toYaml: [[config, [undefined, Symbol("a"), () => 1, Promise.resolve({})]]],
    readiness: [[live, NO_OBJECT]],
    compareQuantities: [
      ["1", [...ABSENT, "", "one", true, {}, NaN]],
      ["1", [...ABSENT, "", "one", true, {}, NaN]],
    ],
  } satisfies Record<string, Argument[]>;

  const exported = Object.entries(api).filter(([key, value]) => typeof value === "function" && !key.endsWith("Error"));
  expect(Object.keys(functions).sort()).toEqual(exported.map(([key]) => key).sort());
  const slipped = fc.constantFrom(...Object.entries<Argument[]>({ ...methods, ...functions })).chain(([key, args]) =>
    fc
      .tuple(
        ...args.map(([, slips]) => fc.nat(slips.length - 1)),
        fc.subarray([...args.keys()], { minLength: 1, maxLength: Math.min(2, args.length) }),
      )
      .map((picks) => {
        const wrong = picks.at(-1) as number[];
        return {
          key,
          given: args.map(([sound, slips], place) => (wrong.includes(place) ? slips[picks[place] as number] : sound)),
        };
      }),
  );
  const stored = cluster.list(ConfigMap);
  await fc.assert(
    fc.asyncProperty(slipped, async ({ key, given }) => {
      const call = (applier[key as never] ?? Reflect.get(api, key)) as Call;
      await expect(settle(() => call(...given))).rejects.toThrow(InvalidConfigError);
      expect(requests).toEqual([]);
    }),
    { seed: 1, numRuns: 6000, endOnFailure: true },
  );
  expect(cluster.list(ConfigMap)).toEqual(stored);
});

test("a refusal says what was meant", async () => {
  const { applier, config, options } = await setUp();
  const loose = applier as unknown as Record<keyof api.Applier, Call>;
  const prune = { applySet: "web", namespace: "prod" };
  const cases: [() => unknown, string][] = [
    [() => loose.delete(ConfigMap, undefined, "prod"), "name: expected a string that is not empty, got undefined."],
    [() => loose.delete(Namespace, "prod", { dryRun: true }), "namespace: expected a string (options go last"],
    [() => loose.delete(ConfigMap, "c", "prod", { preconditions: {} }), "uid, resourceVersion"],
    [() => loose.list(ConfigMap, "prod", { selector: "a=b" }), "signal, labelSelector"],
    [() => loose.applyAll([config], { prune: { ...prune, dryRun: true } }), "prune.dryRun: unknown option"],
    [
      () => loose.applyAll([], { prune: { ...prune, allowEmpty: "false" } }),
      "prune.allowEmpty: expected true or false",
    ],
    [
      () => loose.applyAll([config], { recreate: async () => false }),
      "recreate: expected a function that returns true or false",
    ],
    [() => loose.apply(config, { signal: new AbortController() }), "pass the controller's .signal"],
    [
      () => createApplier({ ...options, namespace: "prod" }).list(ConfigMap, undefined, { namespace: "prod" } as never),
      "namespace: unknown option",
    ],
    [() => createApplier({ ...options, kubeconfig: {} } as never), 'Did you mean "kubeConfig"?'],
    [() => createApplier({ ...options, dryrun: true } as never), "dryrun: unknown option"],
    [() => loose.apply(config, { validateOnly: true }), "validateOnly: unknown option"],
    [() => loose.applyAll([config], { prune: false }), "prune: got false. To prune nothing, leave it out"],
    [() => loose.applyAll([config], { adopt: true }), 'adopt: unknown option. Put it in "prune"'],
    [() => loose.deleteSet({ applySet: "a", namespace: "a" }, { deleteData: true }), "Put it in the first argument"],
  ];
  for (const [call, message] of cases) await expect(settle(call)).rejects.toThrow(message);
});

test("null is no options, and one object serves every call", async () => {
  const { applier, config, options, warnings } = await setUp();
  const shared = { ...options, force: true, dryRun: null, labelSelector: "" } as never;
  expect((await applier.apply(config, null as never)).outcome).toBe("applied");
  for (const round of [1, 2])
    expect((await applier.apply(config.withData({ round: `${round}` }), shared)).outcome).toBe("applied");
  expect(warnings).toEqual([]);
  expect(await applier.delete(ConfigMap, "c", "prod", shared)).toBe(true);
});
