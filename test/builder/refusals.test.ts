import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Container, Namespace, PodSpec, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { createApplier, InvalidConfigError, unstructured, type Applicable } from "../../src/index.js";
import { Trait } from "../scenarios/kinds.js";
import { describeOnCluster } from "../support/describe-cluster.js";

const web = Deployment("web", "prod");
const bad = (value: unknown) => value as never;
const live = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web", uid: "1", creationTimestamp: "2026-01-01T00:00:00Z" },
};
const cyclic: Record<string, unknown> = {};
cyclic.self = cyclic;

/** Lists inside lists, each of which holds the next one `width` times. */
function nested(depth: number, width: number): unknown[] {
  let list: unknown[] = [];
  for (let level = 0; level < depth; level++) list = Array(width).fill(list);
  return list;
}

const cases: [path: string, problem: string, act: () => unknown][] = [
  ["spec.replica", 'unknown field. Did you mean "replicas"?', () => web.withSpec(bad({ replica: 1 }))],
  ["metadata.namespace", "an apply needs a namespace", () => web.withNamespace("")],
  ["metadata.namespace", "an apply needs a namespace", () => web.withMetadata({ namespace: "" })],
  ["metadata.namespace", "an apply needs a namespace", () => web.merge({ metadata: { namespace: "" } })],
  ["spec.newer", 'of Kubernetes 1.34. If your cluster is newer, run "npx', () => web.withSpec(bad({ newer: 1 }))],
  ["newer", "of Kubernetes 1.34", () => Container(bad({ newer: 1 }))],
  ["newer", "of Kubernetes 1.34", () => Deployment.from({ ...web.toJSON(), newer: 1 })],
  ["spec.replicas", "expected an integer, got NaN", () => web.withSpec((spec) => spec.withReplicas(NaN))],
  ["spec.replicas", "got a fraction", () => web.withSpec({ replicas: 1.5 })],
  ["spec.replicas", "got a string", () => web.withSpec(bad({ replicas: "1" }))],
  ["spec.replicas", "does not fit in 32 bits", () => web.withSpec({ replicas: 2 ** 31 })],
  ["spec.big", "Pass a bigint", () => Trait("t", "prod").withSpec({ big: 2 ** 53 + 2 })],
  ["spec.big", "does not fit in 64 bits", () => Trait("t", "prod").withSpec({ big: 2n ** 63n })],
  ['metadata.labels["a.b/c"]', "expected a string, got a number", () => web.withLabels(bad({ "a.b/c": 1 }))],
  ["metadata.labels", "got a Map", () => web.withLabels(bad(new Map([["a", "1"]])))],
  ["data.a", "lone surrogate", () => ConfigMap("c", "prod").withData({ a: "\ud800" })],
  ['containers[name="app"].image', "got null", () => PodSpec().withContainers(bad({ name: "app", image: null }))],
  ["containers[1].name", "missing", () => PodSpec().withContainers({ name: "a" }, Container().withImage("i"))],
  ['containers[name="a"]', "twice", () => PodSpec({ containers: [{ name: "a" }, { name: "a" }] })],
  [
    'ports[containerPort=80,protocol="TCP"]',
    "twice",
    () => Container({ ports: [{ containerPort: 80 }, { containerPort: 80, protocol: "TCP" }] }),
  ],
  ["containers[1]", "got null", () => PodSpec().withContainers(bad([{ name: "a" }, null]))],
  [
    "args",
    "pass one array",
    () => (Container().withArgs as (...args: string[]) => unknown).call(Container(), "a", "b"),
  ],
  ["args[1]", "got undefined", () => Container().withArgs(bad(["a", undefined]))],
  ["args", "has no keys", () => Container().without("args", "a")],
  ["args", "expected an array", () => Container({ args: ["a"] }).withArgs(bad((args: string[]) => args[0]))],
  [
    "tolerations",
    "expected an array",
    () => PodSpec({ tolerations: [{}] }).withTolerations(bad((all: object[]) => all[0])),
  ],
  ["specs", "unknown field", () => web.without(bad("specs"))],
  ["spec", "the callback returned nothing", () => web.withSpec(bad(() => {}))],
  ["metadata.generation", "the server sets this field", () => web.withMetadata(bad({ generation: 1 }))],
  ["metadata.name", "needs a name", () => Deployment("", "prod")],
  ["metadata.namespace", "cluster-scoped", () => (Namespace as (...args: string[]) => unknown)("a", "b")],
  ["", "expected a field's name", () => web.without(bad(undefined))],
  ["", "expected a callback", () => web.when(true, bad(undefined))],
  ["", "the condition of when() is a promise", () => web.when(Promise.resolve(false), (it) => it)],
  ["data.a", "3 MiB", () => ConfigMap("c", "prod").withData({ a: "x".repeat(30e6) })],
  ["data", "3 MiB", () => ConfigMap("c", "prod").withData({ ["x".repeat(30e6)]: "" })],
  ["status[0][0][0][0][0][0][0]", "256 deep", () => unstructured({ ...web.toJSON(), status: nested(500_000, 1) })],
  ["metadata.namespace", "cluster-scoped", () => Namespace("a").merge(bad({ metadata: { namespace: "b" } }))],
  ["status", "Deployment.status()", () => Deployment.from({ ...web.toJSON(), status: { replicas: 1 } })],
  ["spec", "unknown field", () => Deployment.status("web", "prod").merge(bad({ spec: {} }))],
  ["apiVersion", 'expected "apps/v1", got "v1"', () => Deployment.from(Service("web", "prod"))],
  ["", "expected an object, got a string", () => Deployment.from("kind: Deployment")],
  ["metadata.creationTimestamp", "extract(", () => Deployment.from(live)],
  ["metadata.creationTimestamp", "extract(", () => web.merge(bad(live))],
  [
    "metadata.managedFields",
    "extract(",
    () => unstructured({ ...live, metadata: { name: "web", managedFields: [{}] } }),
  ],
  ["kind", "a manifest needs this", () => unstructured({ apiVersion: "v1" })],
  ["spec.free.self.self.self.self.self.self", "contain itself", () => Trait("t", "prod").withSpec({ free: cyclic })],
];

test.for(cases)("%s: %s", ([path, problem, act]) => {
  expect(act).toThrow(expect.objectContaining({ path, message: expect.stringContaining(problem) }));
  expect(act).toThrow(InvalidConfigError);
});

test("only generated built-in types blame their release for an unknown field", () => {
  expect(() => Trait("t").withSpec({ newer: 1 })).toThrow(/unknown field.$/);
  expect(() => web.withMetadata(bad({ newer: 1 }))).toThrow(/unknown field.$/);
  expect(() => Deployment.status("web").merge(bad({ spec: {} }))).toThrow(/unknown field.$/);
});

test("a value that repeats its parts is refused by its size, and not expanded", () => {
  expect(() => unstructured({ ...web.toJSON(), spec: nested(100, 2) })).toThrow("3 MiB");
});

test.for([undefined, null, "", 1, {}, ["a"], Symbol("a"), () => "a"].map((slip) => ({ slip })))(
  "$slip is no name and no manifest, and no namespace",
  ({ slip }) => {
    for (const start of [Deployment, Deployment.status, Deployment.scale]) {
      expect(() => start(bad(slip), "prod")).toThrow(expect.objectContaining({ path: "metadata.name" }));
      expect(() => start("web", bad(slip))).toThrow(expect.objectContaining({ path: "metadata.namespace" }));
    }
    expect(() => Deployment.from(slip)).toThrow(InvalidConfigError);
    expect(() => unstructured(slip)).toThrow(InvalidConfigError);
  },
);

test("a namespace may be left out", () => {
  const configs = [Deployment("a"), Trait.status("a")];
  expect(configs.map((config) => config.toJSON().metadata)).toStrictEqual([{ name: "a" }, { name: "a" }]);
});

test("a status that is an ordinary field is left out only if it holds nothing", () => {
  const statusOf = (status: object) => unstructured({ ...web.toJSON(), status }).toJSON().status;
  expect([statusOf({ ready: false }), statusOf({ loadBalancer: {} })]).toEqual([{ ready: false }, undefined]);
});

test("a refusal never quotes the value", () => {
  expect(() => Secret("s", "prod").withStringData(bad({ pin: 123456 }))).toThrow(
    /^stringData.pin: expected a string, got a number.$/,
  );
});

test.for<[string, unknown]>([
  ["spec.replicas: missing", Deployment.scale("web", "prod").withSpec({})],
  ["Use extract(", live],
  ["Kind.from(manifest)", web.toJSON()],
  ["a part of an object", Container()],
])("apply refuses before any request: %s", async ([message, config]) => {
  const transport = { request: () => expect.unreachable("No request was expected.") };
  await expect(createApplier({ fieldManager: "app", transport }).apply(config as Applicable)).rejects.toThrow(message);
});

describeOnCluster("what kubectl create --dry-run prints", {}, (cluster) => {
  test("goes through from, without its nulls and its empty status, into the context's namespace", async () => {
    const applier = createApplier({ fieldManager: "app", kubeConfig: cluster().kubeConfig });
    const commands = [
      [Deployment, "deployment web --image web"],
      [Service, "service clusterip web --tcp 80"],
    ] as const;
    for (const [kind, command] of commands) {
      const { stdout } = await cluster().kubectl(`create ${command} --dry-run=client -o json`.split(" "));
      const manifest = JSON.parse(stdout);
      expect(manifest.status).toBeDefined();
      // Releases before 1.34 print this too.
      manifest.metadata.creationTimestamp = null;
      const config = kind.from(manifest);
      expect(JSON.stringify(config)).not.toMatch(/null|status/);
      expect((await applier.apply(config as Applicable)).object.metadata.namespace).toBe("default");
    }
  });
});
