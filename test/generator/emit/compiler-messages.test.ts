import { expect, test } from "vitest";
import { testProject } from "../../support/test-project.js";

const HEAD = `import type { Applier } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Container, PodSpec } from "gen-applyconfig/k8s/core/v1";
declare const applier: Applier;
const [web, pod, app] = [Deployment("web", "prod"), PodSpec(), Container()];`.split("\n");

const slips: [code: string, message: string][] = [
  ["web.withSpec((spec) => spec.withReplica(1))", "on type 'DeploymentSpecBuilder'. Did you mean 'withReplicas'?"],
  ["web.withSpec({ replica: 1 })", "'replica' does not exist"],
  ['pod.merge({ containers: [{ name: "a", imag: "b" }] })', "Did you mean to write 'image'?"],
  ['pod.withContainers({ image: "a" })', "Property 'name' is missing"],
  ['pod.withContainers([{ image: "a" }])', "Property 'name' is missing"],
  ['web.withSpec({ template: { spec: { containers: [{ image: "a" }] } } })', "Property 'name' is missing"],
  ['app.withPorts({ name: "http" })', "Property 'containerPort' is missing"],
  ['app.withImagePullPolicy("Alwys")', `'"Always" | "IfNotPresent" | "Never" | undefined'`],
  ['app.withEnv({ name: "PORT", value: 80 })', "Type 'number' is not assignable to type 'string'"],
  ['app.withArgs("-v")', "parameter of type 'readonly string[]"],
  ["web.withSpec((spec) => { spec.withReplicas(1); })", "'void' is not assignable to type 'DeploymentSpecBuilder'"],
  ["web.withSpec(pod)", "'PodSpecBuilder' is not assignable to parameter of type 'Input<DeploymentSpecApplyConfig"],
  ["web.withStatus({})", "'withStatus' does not exist on type 'DeploymentBuilder'"],
  ['Deployment("web", undefined)', "'undefined' is not assignable to parameter of type 'string'"],
  ['applier.apply({ apiVersion: "v1", kind: "Pod" })', "Pass Kind.from(manifest) or unstructured(manifest)"],
];

test("the compiler's message for a common slip names it", { tags: ["slow"] }, async () => {
  const project = testProject({ "slips.ts": [...HEAD, ...slips.map(([code]) => `${code};`)].join("\n") });
  const errors = (await project.tsc(["slips.ts"], { skipLibCheck: true })).trim().split(/\n(?=\S)/);
  expect(errors).toEqual(slips.map(([, message]) => expect.stringContaining(message)));
  expect(errors.filter((error) => error.includes("'toJSON' is missing"))).toEqual([]);
});
