import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Container, PodSpec } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { setCondition } from "../../src/index.js";
import { warningsOf } from "./warnings.js";

const web = Deployment("web", "prod");
const live = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", namespace: "prod", uid: "1" } };
/** Makes a call and returns the builder from before it. */
const after = <Builder>(_call: unknown, builder: Builder) => builder;

test.for<[string, () => unknown]>([
  ["spec: the callback discards the result of withReplicas()", () => web.withSpec((s) => after(s.withReplicas(3), s))],
  [
    "spec.template: the callback discards the result of withLabels()",
    () => web.withSpec((s) => s.withTemplate((t) => after(t.withLabels({ a: "1" }), t.withName("a")))),
  ],
  ["the callback discards the result of merge()", () => web.when(true, (it) => after(it.merge({ spec: {} }), it))],
  [
    "spec: the callback discards the result of when()",
    () =>
      web.withSpec((s) =>
        after(
          s.when(true, (it) => it.withPaused(true)),
          s,
        ),
      ),
  ],
  ["metadata.labels: what was set here is lost", () => web.withLabels({ a: "1" }).withMetadata({ annotations: {} })],
  [
    "status.conditions: what was set here is lost",
    () =>
      setCondition(Deployment.status("web", "prod"), live, { type: "Ready", status: true, reason: "Up" }).withStatus({
        replicas: 1,
      }),
  ],
  [
    "spec.template.spec.containers: what was set here is lost",
    () =>
      web
        .withSpec({ template: { spec: { containers: [{ name: "a", image: "a" }] } } })
        .withSpec({ template: { spec: { containers: [{ name: "a" }] } } }),
  ],
])("warns once: %s", ([start, act]) => {
  expect(warningsOf(act).map((text) => text.slice(0, start.length))).toEqual([start]);
  expect(warningsOf(act)).toEqual([]);
});

test.for<[string, () => unknown]>([
  [
    "builders that a callback makes and uses",
    () =>
      web.withSpec((spec) => {
        const base = Container().withImage("a");
        const pod = PodSpec().withContainers([base.withName("a"), base.withName("b")]);
        return spec.when(false, (it) => it).withTemplate({ spec: pod.withHostname("a") });
      }),
  ],
  ["a replacement that only changes values", () => web.withSpec({ replicas: 100 }).withSpec({ replicas: 2 })],
  ["a replacement of a bare identity", () => web.withMetadata({ labels: { a: "1" } })],
  ["a replacement after without", () => web.withSpec({ replicas: 1 }).without("spec").withSpec({ paused: true })],
  [
    "a replacement that reorders items",
    () =>
      web
        .withSpec({ template: { spec: { containers: [{ name: "a" }, { name: "b" }] } } })
        .withSpec({ template: { spec: { containers: [{ name: "b" }, { name: "a" }] } } }),
  ],
  [
    "a new atomic value",
    () => web.withSpec((s) => s.withSelector({ matchLabels: { a: "1" } }).withSelector({ matchLabels: { b: "1" } })),
  ],
  [
    "another choice of a one-of",
    () =>
      Container()
        .withLivenessProbe({ httpGet: { port: 80 } })
        .withLivenessProbe({ exec: { command: ["a"] } }),
  ],
])("does not warn of %s", ([, act]) => expect(warningsOf(act)).toEqual([]));
