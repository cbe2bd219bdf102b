import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import ts from "typescript";
import { expect, test } from "vitest";
import { emitKind } from "../../../src/generator/emit/emit.js";
import type { EmitOptions } from "../../../src/generator/emit/module-context.js";
import { createApplier } from "../../../src/index.js";
import { readCrd } from "../../../src/openapi/read-crd.js";
import { memberSchema, type Schema } from "../../../src/schema/schema.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { PROJECT_ROOT } from "../../support/run-program.js";
import { object, sampleCrd, text } from "../../support/sample-crds.js";
import { testProject } from "../../support/test-project.js";
import { openInEditor } from "./editor.js";

/** A built-in shape as controller-gen embeds it in a CRD: with no enums, and with its list keys required. */
function embedded(schema: Schema, required: readonly string[] = []): object {
  if (schema.type === "list") return { type: "array", items: embedded(schema.items, schema.keys) };
  if (schema.type === "map") return { type: "object", additionalProperties: embedded(schema.values) };
  if (schema.type === "object") {
    if (schema.objectMeta) return { type: "object" };
    return object(Object.fromEntries(Array.from(schema.fields(), ([name, field]) => [name, embedded(field)])), {
      required,
    });
  }
  if (schema.type === "quantity" || schema.type === "intOrString") return { "x-kubernetes-int-or-string": true };
  if (schema.type === "int32") return { type: "integer", format: "int32" };
  return schema.type === "integer" ? int64 : { type: schema.type };
}

const int64 = { type: "integer", format: "int64" };
const at = (schema: Schema, ...path: string[]) =>
  path.reduce((parent, field) => memberSchema(parent.type === "list" ? parent.items : parent, field)!, schema);
const pod = at(Deployment["~kind"].schema, "spec", "template", "spec");
const probe = object({ path: text });
const site = sampleCrd("Site", undefined, {
  root: object(
    {
      spec: object({
        tolerations: embedded(at(pod, "tolerations")),
        affinity: embedded(at(pod, "affinity")),
        volumes: embedded(at(pod, "volumes")),
        env: embedded(at(pod, "containers", "env")),
        resources: embedded(at(pod, "containers", "resources")),
        pullPolicy: text,
        livenessProbe: probe,
        readinessProbe: probe,
        mode: { ...text, default: "fast" },
        bytes: int64,
        percent: { ...int64, minimum: 0, maximum: 100 },
        positive: { ...int64, minimum: 0 },
        bounded: object({ limit: { ...int64, minimum: 0, maximum: 9 } }),
        unbounded: object({ limit: int64 }),
      }),
      status: object({ observedGeneration: int64, retryCount: int64 }, { required: ["observedGeneration"] }),
    },
    { required: ["spec"] },
  ),
});

const HEAD = `import * as core from "gen-applyconfig/k8s/core/v1";
import * as v1 from "./example.com/v1/kinds/Site.js";
declare const site: v1.Site;
const [pod, app] = [core.PodSpec(), core.Container()];
`;

function projectWith(options: Partial<EmitOptions>, code = "") {
  const files = emitKind(readCrd(site)[0]!, { docs: true, emit: "ts", importExtension: "js", ...options });
  return testProject({ ...Object.fromEntries(files), "main.ts": HEAD + code });
}

const compile = (project: ReturnType<typeof testProject>) =>
  project.tsc(["main.ts"], { noUnusedLocals: false, skipLibCheck: true });

test("a reply's values and client-node's models go into setters with no cast", { tags: ["slow"] }, async () => {
  const project = projectWith(
    {},
    `
    import type * as models from "@kubernetes/client-node";
    pod.withTolerations(site.spec.tolerations).withAffinity(site.spec.affinity).withVolumes(site.spec.volumes);
    app.withEnv(site.spec.env).withResources(site.spec.resources).withImagePullPolicy(site.spec.pullPolicy);
    (from: core.PodSpec) => v1.SiteSpec().withTolerations(from.tolerations).withAffinity(from.affinity).withVolumes(from.volumes);
    (from: models.V1PodSpec) => pod.withContainers(from.containers[0]).withTolerations(from.tolerations).withAffinity(from.affinity).merge(from);
    (from: models.V1PodTemplateSpec) => core.PodTemplateSpec(from);

    (site.metadata.generation ?? 0) - site.status!.observedGeneration;
    [site.status?.retryCount, site.spec.percent] satisfies (number | undefined)[];
    // @ts-expect-error it has no upper bound
    site.spec.positive satisfies number | undefined;
    // @ts-expect-error it shares its type with a field that has bounds, yet it has none
    site.spec.unbounded?.limit satisfies number | undefined;
    ({}) satisfies v1.SiteSpec;
    v1.SiteSpec().withReadinessProbe(v1.LivenessProbe()).withLivenessProbe(v1.ReadinessProbe());
    v1.SiteSpec().withReadinessProbe((probe: v1.LivenessProbeBuilder) => probe.withPath("/"));`,
  );
  symlinkSync(join(PROJECT_ROOT, "node_modules/@kubernetes"), project.path("node_modules/@kubernetes"), "junction");
  expect(await compile(project)).toBe("");
});

test("replies can be read with every integer a number and every default present", { tags: ["slow"] }, async () => {
  const project = projectWith(
    { int64: "number", defaults: "present" },
    `
    site.spec.bytes satisfies number | undefined;
    site.spec.mode satisfies string;
    v1.Site("a", "b").withSpec({ bytes: 2n ** 60n });`,
  );
  expect(await compile(project)).toBe("");
});

test("an editor shows each field's own type name, and offers an open enum's literals", { tags: ["slow"] }, () => {
  const source = `${HEAD}site.spec.readinessProbe;
    v1.SiteSpec().withReadinessProbe((probe) => probe.withPath("/"));
    app.withImagePullPolicy("");
    pod.withTolerations([{ operator: "" }]);
    app.withPorts([{ containerPort: 80, protocol: "" }]);`;
  const { service, file } = openInEditor(projectWith({}), source);
  const hover = (word: string) =>
    ts.displayPartsToString(service.getQuickInfoAtPosition(file, source.indexOf(word))?.displayParts);
  const offers = (before: string) =>
    service
      .getCompletionsAtPosition(file, source.indexOf(before) + before.length, {})
      ?.entries.map(({ name }) => name)
      .sort();
  expect(hover("readinessProbe")).toMatch(/: v1.ReadinessProbe \| undefined$/);
  expect(hover("withReadinessProbe")).toMatch(/ReadinessProbeApplyConfig.*ReadinessProbeBuilder/);
  expect(hover("withPath")).toMatch(/: v1.ReadinessProbeBuilder$/);
  expect(offers('Policy("')).toEqual(["Always", "IfNotPresent", "Never"]);
  expect(offers('operator: "')).toEqual(["Equal", "Exists"]);
  expect(offers('protocol: "')).toEqual(["SCTP", "TCP", "UDP"]);
});

describeOnCluster("with every integer typed as a number", {}, (cluster) => {
  test("a larger one is still sent and read exactly, and is never rounded", async () => {
    await cluster().installCrds([site]);
    const { Site } = await import(projectWith({ int64: "number" }).path("example.com/v1/kinds/Site.ts"));
    const applier = createApplier({ fieldManager: "app", kubeConfig: cluster().kubeConfig });
    const { object: reply } = await applier.apply(Site("a", "default").withSpec({ bytes: 2n ** 53n + 1n, percent: 5 }));
    expect(reply).toHaveProperty("spec", { bytes: 2n ** 53n + 1n, percent: 5, mode: "fast" });
    expect(() => Site("a", "default").withSpec({ bytes: 2 ** 53 + 2 })).toThrow("lost digits");
  });
});
