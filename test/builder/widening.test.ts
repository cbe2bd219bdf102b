// What is left out must never select or allow more than was meant.
import { Container, PodSpec, Service } from "gen-applyconfig/k8s/core/v1";
import { LabelSelector } from "gen-applyconfig/k8s/meta/v1";
import { NetworkPolicy, NetworkPolicySpec } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { expect, test } from "vitest";
import { createApplier, unstructured, type UntypedKind } from "../../src/index.js";
import { createOperator } from "../../src/controller.js";
import { createFakeCluster } from "../../src/testing.js";
import { constructorOf, crdOf, GROUP, object } from "../scenarios/kinds.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { generateIn, testProject } from "../support/test-project.js";

const text = { type: "string" };
const map = { type: "object", additionalProperties: text };
const set = { type: "array", items: text, "x-kubernetes-list-type": "set" };
const crd = crdOf("Firewall", {
  spec: object({
    allow: { ...set, default: ["0.0.0.0/0"] },
    zones: { ...map, default: { all: "yes" } },
    limits: object({ rate: text }, { default: { rate: "any" } }),
    tags: set,
    peers: object({ names: set, note: text }, { required: ["names"] }),
    workloadSelector: object({ labels: map }),
    target: object({ matchLabels: map }),
    ratios: { type: "array", items: { type: "number" } },
    big: { type: "integer", format: "int64" },
  }),
});
const Firewall = constructorOf(crd);
const wall = Firewall("a", "default");
const app = undefined;
const policy = NetworkPolicySpec();
const manifest = { apiVersion: "v1", kind: "A", metadata: { name: "a" } };

test.for<[string, () => unknown]>([
  ["podSelector.matchLabels.app", () => policy.withPodSelector({ matchLabels: { app } })],
  ["podSelector.matchLabels.app", () => policy.withPodSelector((it) => it.withMatchLabels({ tier: "a", app }))],
  ["matchLabels.app", () => LabelSelector().withMatchLabels({ app })],
  [
    "ingress[0].from[0].podSelector.matchLabels.app",
    () => policy.merge({ ingress: [{ from: [{ podSelector: { matchLabels: { app } } }] }] }),
  ],
  [
    "spec.podSelector.matchLabels.app",
    () => NetworkPolicy.from({ metadata: { name: "a" }, spec: { podSelector: { matchLabels: { app } } } }),
  ],
  ["spec.selector.app", () => Service("a").withSpec({ selector: { app } })],
  ["nodeSelector.app", () => PodSpec().withNodeSelector({ app })],
  ["spec.workloadSelector.labels.app", () => wall.withSpec({ workloadSelector: { labels: { app } } })],
  ["spec.target.matchLabels.app", () => wall.withSpec({ target: { matchLabels: { app } } })],
  ["spec.selector.app", () => unstructured({ ...manifest, spec: { selector: { app } } })],
  ["podSelector.matchLabels", () => policy.withPodSelector({ matchLabels: undefined, matchExpressions: [] })],
  ["podSelector.matchLabels", () => policy.withPodSelector((it) => it.withMatchLabels(undefined))],
  ["podSelector.matchExpressions", () => policy.withPodSelector(LabelSelector().withMatchExpressions(undefined))],
  ["spec.workloadSelector.labels", () => wall.withSpec({ workloadSelector: { labels: undefined } })],
  [
    "spec.workloadSelector.labels",
    () => wall.withSpec((spec) => spec.withWorkloadSelector!((it) => it.withLabels!(undefined))),
  ],
  ["spec.pod-selector.app", () => unstructured({ ...manifest, spec: { "pod-selector": { app } } })],
  ["spec.match_labels.app", () => unstructured({ ...manifest, spec: { match_labels: { app } } })],
  ["spec.selectorLabels.app", () => unstructured({ ...manifest, spec: { selectorLabels: { app } } })],
])("undefined in a selector is refused at %s", ([path, act]) => {
  expect(act).toThrow(
    expect.objectContaining({ path, message: expect.stringMatching(/undefined.* (would|may) select/) }),
  );
});

test("a selector may be empty on purpose, or leave one of its criteria unset", () => {
  const matchExpressions = [{ key: "a", operator: "Exists", values: undefined }];
  const selectors = [
    policy.withPodSelector({}),
    policy.withPodSelector({ matchLabels: undefined, matchExpressions }),
    policy.withPodSelector((it) => it.withMatchLabels(undefined).withMatchExpressions(matchExpressions)),
  ].map((each) => each.toJSON().podSelector);
  expect(selectors).toEqual([{}, { matchExpressions }, { matchExpressions }]);
});

test("a builder that was spread is refused, since the fields beside it would be lost", async () => {
  const container = Container().withName("app");
  const refusal = "a builder cannot be spread";
  expect(() => PodSpec().withContainers({ ...container, image: "web:2" })).toThrow(refusal);
  expect(() => PodSpec({ containers: [{ ...container, name: "app", image: "web:2" }] })).toThrow(refusal);
  expect(() => wall.merge({ ...wall.withLabels({ a: "1" }), ...wall })).toThrow(refusal);
  const applier = createApplier({ fieldManager: "app", transport: createFakeCluster({ kinds: [Firewall] }) });
  const spread = { ...wall, spec: { allow: [] } };
  await expect(applier.apply(spread)).rejects.toThrow(refusal);
});

test("an empty array of keys removes nothing, and cannot be spread into a call that removes everything", () => {
  const service = Service("a").withLabels({ a: "1", b: "2" }).withFinalizers("x/a", "x/b");
  const none: string[] = [];
  expect(service.without("labels", none).without("finalizers", none)).toEqual(service);
  expect(service.without("labels", ["a"]).without("finalizers", ["x/a"], "x/b").toJSON().metadata).toEqual({
    name: "a",
    labels: { b: "2" },
  });
  // @ts-expect-error -- at run time this is `without("labels")`
  void service.without("labels", ...none);
});

function checkEmptyValues(Kind: UntypedKind): void {
  const start = Kind("a");
  const full = start.withSpec({
    allow: ["a"],
    zones: { a: "a" },
    limits: { rate: "1" },
    tags: ["a"],
    peers: { names: ["a"] },
  });
  const cases = [
    [start.withSpec((it) => it.withAllow!([])), { allow: [] }],
    [start.withSpec((it) => it.withAllow!(...[])), { allow: [] }],
    [start.withSpec((it) => it.withAllow!(false).withTags!(false)), { allow: [] }],
    [start.withSpec((it) => it.withAllow!(undefined)), {}],
    [start.withSpec((it) => it.withZones!({}).withTags!([])), { zones: {}, tags: [] }],
    [start.merge({ spec: { allow: [], zones: {} } }), { allow: [], zones: {} }],
    [
      full.withSpec((it) =>
        it.without("allow", "a").without("zones", "a").without("tags", "a").without("limits", "rate").withPeers!(
          (peers) => peers.without("names", "a"),
        ),
      ),
      { allow: [], zones: {}, limits: {}, peers: { names: [] } },
    ],
  ] as const;
  expect(cases.map(([config]) => config.toJSON().spec)).toStrictEqual(cases.map(([, spec]) => spec));
}

test("a custom resource keeps an empty value, by its schema", () => checkEmptyValues(Firewall));

test("a custom resource keeps an empty value, by its generated table", async () => {
  const project = testProject({ "crds/firewall.json": JSON.stringify(crd) });
  await generateIn(project);
  checkEmptyValues((await import(project.path(`generated/${GROUP}/v1/index.ts`))).Firewall);
});

const numbers = { ratios: [1e16, 1.2345678901234568e18, 0.5], big: 10n ** 16n };

test("a large float is a number in the fake's replies and in an operator's cache", async () => {
  const cluster = createFakeCluster({ kinds: [Firewall] });
  expect(cluster.seed(wall.withSpec(numbers)).spec).toMatchObject(numbers);
  const seen: unknown[] = [];
  const operator = createOperator({ fieldManager: "app", transport: cluster });
  operator.control(Firewall, { reconcile: async ({ spec }) => void seen.push(spec) });
  await operator.start();
  await operator.idle();
  await operator.stop();
  expect(seen).toMatchObject([numbers]);
});

describeOnCluster("on a server", {}, (cluster) => {
  async function connect() {
    const applier = createApplier({ fieldManager: "app", kubeConfig: cluster().kubeConfig });
    await applier.applyAll([unstructured(crd)], { wait: true });
    return applier;
  }

  test("an empty allow-list is stored, and the default is not", async () => {
    const applier = await connect();
    const allow = async (...items: string[]) =>
      ((await applier.apply(wall.withSpec((it) => it.withAllow!(items)))).object.spec as { allow: string[] }).allow;
    expect([await allow(), await allow("10.0.0.0/8"), await allow(), await allow()]).toEqual([
      [],
      ["10.0.0.0/8"],
      [],
      [],
    ]);
  });

  test("a required list can be emptied", async () => {
    const applier = await connect();
    const withNames = (names: string[]) =>
      Firewall("required", "default").withSpec({ tags: ["a"], peers: { names, note: "a" } });
    await applier.apply(withNames(["a"]));
    expect((await applier.apply(withNames([]))).object.spec).toHaveProperty("peers.names", []);
  });

  test("emptying never lets a default in, displaces one that is stored, and spares other managers' items", async () => {
    const applier = await connect();
    const start = Firewall("emptied", "default");
    const none = { allow: [], zones: {}, limits: {} };
    const { object: live } = await applier.apply(start.withSpec({}));
    expect(live.spec).toMatchObject({ allow: ["0.0.0.0/0"] });
    expect((await applier.apply(start.withSpec(none), { live })).object.spec).toStrictEqual(none);

    const some = { allow: ["a"], zones: { a: "a" }, limits: { rate: "1" } };
    const { object: before } = await applier.apply(start.withSpec(some));
    expect((await applier.apply(start.withSpec(none), { dryRun: true })).object.spec).toStrictEqual(none);
    const { object: after, outcome } = await applier.apply(start.withSpec(none));
    // One change of the spec, so there was no state between the two.
    expect([after.spec, after.metadata.generation, outcome]).toStrictEqual([
      none,
      before.metadata.generation! + 1,
      "applied",
    ]);
    expect(after.metadata.managedFields?.map(({ manager }) => manager)).toEqual(["app"]);
    expect((await applier.apply(start.withSpec(none), { live: after })).outcome).toBe("skipped");

    await applier.apply(start.withSpec(some));
    await applier.apply(start.withSpec({ allow: ["0.0.0.0/0"] }), { fieldManager: "other" });
    expect((await applier.apply(start.withSpec(none))).object.spec).toStrictEqual({ ...none, allow: ["0.0.0.0/0"] });
  });

  test("a large float is a number in every reply, and an integer stays exact", async () => {
    const applier = await connect();
    const config = Firewall("numbers", "default").withSpec(numbers);
    const replies = [(await applier.apply(config)).object, await applier.get(Firewall, "numbers", "default")];
    const only = { fieldSelector: "metadata.name=numbers" };
    for await (const each of applier.list(Firewall, "default", only)) replies.push(each);
    for await (const event of applier.watch(Firewall, "default", only)) {
      if (event.type === "synced") await applier.apply(config.withLabels({ a: "1" }));
      else if (replies.push(event.object) === 5) break;
    }
    expect(replies.map((each) => each?.spec)).toMatchObject(Array(5).fill(numbers));
  });
});
