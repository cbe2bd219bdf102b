import { inspect } from "node:util";
import { Deployment, DeploymentSpec } from "gen-applyconfig/k8s/apps/v1";
import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { ConfigMap, Container, Event, Namespace, PodSpec, Secret, Volume } from "gen-applyconfig/k8s/core/v1";
import { NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { describe, expect, test } from "vitest";
import { unstructured } from "../../src/index.js";
import { setterNames } from "../../src/schema/setter-names.js";
import { constructorOf, crdOf, object, Trait } from "../scenarios/kinds.js";

const web = Deployment("web", "prod");
const identity = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", namespace: "prod" } };

describe("sparseness", () => {
  test("a new builder holds its identity alone", () => {
    expect(web.toJSON()).toStrictEqual(identity);
    expect(Namespace("prod").toJSON()).toStrictEqual({
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name: "prod" },
    });
    expect(Deployment.scale("web", "prod").toJSON()).toStrictEqual({
      ...identity,
      apiVersion: "autoscaling/v1",
      kind: "Scale",
    });
  });

  test("saying nothing makes nothing up", () => {
    const silent = web
      .withSpec(undefined)
      .withLabels({})
      .withLabels({ a: undefined })
      .withFinalizers()
      .withOwnerReferences(undefined)
      .merge({ metadata: { labels: {} } })
      .merge(undefined)
      .without("labels", "absent");
    expect(silent.toJSON()).toStrictEqual(identity);
    expect(PodSpec({ volumes: [] }).withContainers().withOverhead({}).toJSON()).toStrictEqual({});
  });

  test("zero values that were set stay", () => {
    expect(DeploymentSpec().withReplicas(0).withPaused(false).toJSON()).toStrictEqual({ replicas: 0, paused: false });
    expect(Container().withImage("").withArgs([]).toJSON()).toStrictEqual({ image: "", args: [] });
    expect(Volume().withEmptyDir({}).toJSON()).toStrictEqual({ emptyDir: {} });
    expect(Volume().merge({ emptyDir: {} }).toJSON()).toStrictEqual({ emptyDir: {} });
    expect(PodSpec().withNodeSelector({}).toJSON()).toStrictEqual({ nodeSelector: {} });
  });

  test("an emptied granular object goes, and an atomic one stays", () => {
    const spec = DeploymentSpec({ strategy: { type: "Recreate" }, selector: { matchLabels: { a: "1" } } })
      .withStrategy((strategy) => strategy.without("type"))
      .withSelector((selector) => selector.without("matchLabels", "a"));
    expect(spec.toJSON()).toStrictEqual({ selector: {} });
  });
});

describe("merging", () => {
  test("a config merges into an object, and a callback edits it", () => {
    const base = web.withSpec({ replicas: 1, paused: true });
    expect(base.withSpec({ replicas: 2 }).toJSON().spec).toStrictEqual({ replicas: 2, paused: true });
    expect(base.without("spec").withSpec({ replicas: 2 }).toJSON().spec).toStrictEqual({ replicas: 2 });
    expect(
      web
        .withLabels({ a: "1" })
        .withMetadata({ annotations: { b: "2" } })
        .toJSON().metadata,
    ).toStrictEqual({
      ...identity.metadata,
      labels: { a: "1" },
      annotations: { b: "2" },
    });
    expect(base.withSpec((spec) => spec.withReplicas(2)).toJSON().spec).toStrictEqual({ replicas: 2, paused: true });
  });

  test("a map merges, unless it is atomic", () => {
    expect(web.withLabels({ a: "1", b: "1" }).withLabels({ b: "2" }).toJSON().metadata?.labels).toStrictEqual({
      a: "1",
      b: "2",
    });
    expect(PodSpec().withNodeSelector({ a: "1" }).withNodeSelector({ b: "2" }).toJSON().nodeSelector).toStrictEqual({
      b: "2",
    });
  });

  test("items merge by key, and key defaults count", () => {
    const container = Container()
      .withPorts({ containerPort: 80, name: "http" }, { containerPort: 80, protocol: "UDP" })
      .withPorts({ containerPort: 80, protocol: "TCP", hostPort: 1 });
    const [tcp, udp] = [
      { containerPort: 80, name: "http", protocol: "TCP", hostPort: 1 },
      { containerPort: 80, protocol: "UDP" },
    ];
    expect(container.toJSON().ports).toStrictEqual([tcp, udp]);
    expect(container.without("ports", 80).toJSON().ports).toStrictEqual([udp]);
    expect(container.without("ports", { containerPort: 80, protocol: "UDP" }).toJSON().ports).toStrictEqual([tcp]);
    expect(container.without("ports", 80, udp).toJSON()).toStrictEqual({});
  });

  test("keyed lists and sets take an array too, and pass over undefined and false", () => {
    const [a, b] = [{ name: "A" }, { name: "B" }];
    expect(Container().withEnv([a, false, undefined, b]).toJSON().env).toStrictEqual([a, b]);
    expect(Container().withEnv(false, a, undefined).withEnv([]).toJSON().env).toStrictEqual([a]);
    expect(web.withFinalizers(["a", false]).toJSON().metadata?.finalizers).toStrictEqual(["a"]);
    expect(Container().withEnv([false]).withEnv(undefined).toJSON()).toStrictEqual({});
  });

  test("where false or an array can be a member of a set, it is one", () => {
    const setOf = (items: object) => ({ type: "array", items, "x-kubernetes-list-type": "set" });
    const Sets = constructorOf(
      crdOf("Sets", { flags: setOf({ type: "boolean" }), rows: setOf({ type: "array", items: { type: "string" } }) }),
    );
    const config = Sets("a", "b").withFlags!([false]).withRows!(["a", "b"]);
    expect(config.toJSON()).toMatchObject({ flags: [false], rows: [["a", "b"]] });
  });

  test("a set adds what is not there", () => {
    const config = web.withFinalizers("a", "b").withFinalizers("b", "c").without("finalizers", "a");
    expect(config.toJSON().metadata?.finalizers).toStrictEqual(["b", "c"]);
  });

  test("an atomic list is replaced or edited", () => {
    const container = Container().withArgs(["a"]).withArgs(["b"]);
    expect(container.withArgs((args) => [...args, "c"]).toJSON().args).toStrictEqual(["b", "c"]);
  });

  test("merge is deep, and replaces atomic values", () => {
    const base = DeploymentSpec({
      selector: { matchLabels: { a: "1" } },
      template: { spec: { containers: [{ name: "app", args: ["x"], image: "i" }] } },
    });
    const top = DeploymentSpec({
      selector: { matchLabels: { b: "2" } },
      template: { spec: { containers: [Container({ name: "app", args: ["y"] })] } },
    });
    expect(base.merge(top).toJSON()).toStrictEqual({
      selector: { matchLabels: { b: "2" } },
      template: { spec: { containers: [{ name: "app", args: ["y"], image: "i" }] } },
    });
  });

  test("the destination's rules apply to a builder of another type", () => {
    const item = Container().withName("a");
    const config = Trait("t", "prod")
      .withSpec({ items: [{ name: "a", value: "1" }] })
      .merge({ spec: { items: [item] } });
    expect(config.toJSON().spec).toStrictEqual({ items: [{ name: "a", value: "1" }] });
    expect(() => Trait("t", "prod").withSpec({ items: [item.withImage("i")] })).toThrow(
      'spec.items[name="a"].image: unknown field',
    );
  });

  test("when edits only if its condition holds", () => {
    const paused = (condition: unknown) =>
      DeploymentSpec()
        .when(condition, (spec) => spec.withPaused(true))
        .toJSON();
    expect([paused(true), paused(undefined)]).toStrictEqual([{ paused: true }, {}]);
  });

  test("an object keeps its identity", () => {
    expect(web.withMetadata({ labels: { a: "1" } }).toJSON().metadata).toStrictEqual({
      ...identity.metadata,
      labels: { a: "1" },
    });
    expect(web.withLabels({ a: "1" }).without("metadata").without("kind").toJSON()).toStrictEqual(identity);
  });
});

describe("immutability", () => {
  test("neither a later call nor a later change to an argument reaches a builder", () => {
    const [labels, args] = [{ a: "1" }, ["x"]];
    const config = web.withLabels(labels).withSpec({ template: { spec: { containers: [{ name: "app", args }] } } });
    const before = structuredClone(config.toJSON());
    labels.a = "2";
    args.push("y");
    config.withLabels({ b: "1" }).without("spec");
    expect(config.toJSON()).toStrictEqual(before);
    expect(Object.isFrozen(config.toJSON().spec?.template?.spec?.containers?.[0]?.args)).toBe(true);
  });

  test("builders are deeply equal if they hold the same, however they were made", () => {
    expect(web.withLabels({ a: "1" }).withLabels({ b: "2" })).toEqual(web.withLabels({ a: "1", b: "2" }));
    expect(web.withLabels({ a: "1" })).not.toEqual(web.withLabels({ a: "2" }));
  });

  test("a builder prints as its config", () => {
    expect(inspect(Container().withName("app"))).toBe("{ name: 'app' }");
  });

  test("a Secret prints without its values, wherever it is", () => {
    const secret = Secret("db")
      .withData({ a: "aHVudGVy" })
      .withStringData({ b: "hunter" })
      .withAnnotations({ c: "hunter" });
    const holder = unstructured({
      apiVersion: "a/v1",
      kind: "Object",
      metadata: { name: "a" },
      spec: { items: [secret] },
    });
    for (const shown of [secret, unstructured(secret), [secret], { ...secret }, holder]) {
      const text = inspect(shown, { depth: null, showHidden: true });
      expect(text).toContain("b: '***'");
      expect(text).not.toMatch(/hunter|aHVudGVy/);
    }
    expect(secret.toJSON().stringData).toStrictEqual({ b: "hunter" });
  });
});

describe("values", () => {
  test("a Date gets the field's precision", () => {
    const date = new Date("2026-01-02T03:04:05.678Z");
    expect(Lease("l", "prod").withSpec({ renewTime: date }).toJSON().spec?.renewTime).toBe(
      "2026-01-02T03:04:05.678000Z",
    );
    expect(Event("e", "prod").withLastTimestamp(date).toJSON().lastTimestamp).toBe("2026-01-02T03:04:05Z");
  });

  test("client-node's models are sent under their wire names, with or without a schema", async () => {
    const models = await import("@kubernetes/client-node");
    const peer = Object.assign(new models.V1NetworkPolicyPeer(), { podSelector: new models.V1LabelSelector() });
    const rule = Object.assign(new models.V1NetworkPolicyIngressRule(), { _from: [peer] });
    const policy = NetworkPolicy("a", "b")
      .withSpec({ ingress: [rule] })
      .toJSON();
    expect(policy.spec).toStrictEqual({ ingress: [{ from: [{ podSelector: {} }] }] });
    expect(unstructured({ ...policy, spec: { ingress: [rule] } }).toJSON()).toStrictEqual(policy);
  });

  test("a template from a server before 1.34 goes in without its null creationTimestamp", () => {
    const template = JSON.parse('{ "metadata": { "creationTimestamp": null, "name": "a" } }');
    expect(DeploymentSpec({ template }).toJSON()).toStrictEqual({ template: { metadata: { name: "a" } } });
  });

  test("null is a value only where the field is nullable", () => {
    expect(Trait("t", "prod").withSpec({ maybe: null }).toJSON().spec).toStrictEqual({ maybe: null });
    expect(() => Trait("t", "prod").withSpec({ g: null })).toThrow("spec.g: expected an object, got null.");
  });

  test("keys that objects inherit are ordinary data", () => {
    const data = JSON.parse('{"__proto__":"a","constructor":"b","toJSON":"c"}');
    const config = ConfigMap("c", "prod").withData(data).withData({ toString: "d" }).without("data", "constructor");
    expect(JSON.stringify(config.toJSON().data)).toBe('{"__proto__":"a","toJSON":"c","toString":"d"}');
  });
});

describe("setter names", () => {
  test.for([
    [
      ["replicas", "$ref", "x-kubernetes-a", "proxyURL", "proxyUrl"],
      ["withReplicas", "withRef", "withXKubernetesA", "withProxyURL", "withProxyUrl"],
    ],
    [["pod_class"], ["withPodClass"]],
    [
      ["pod_class", "podClass"],
      ["with_pod_class", "with_podClass"],
    ],
    [
      ["größe", "-", ""],
      ["with_größe", "with_-", "with_"],
    ],
  ])("%j", ([fields, names]) => {
    expect([...setterNames(fields!).values()]).toEqual(names);
  });

  test("a type's own field wins over a metadata shortcut", () => {
    const Own = constructorOf(crdOf("Own", { labels: { type: "string" }, spec: object({}) }));
    const config = Own("o", "prod").merge({ labels: "mine" }).withAnnotations({ a: "1" });
    expect((config.withLabels as (value: unknown) => typeof config)("changed").toJSON()).toMatchObject({
      labels: "changed",
    });
    expect(config.without("labels").toJSON()).not.toHaveProperty("labels");
  });
});
