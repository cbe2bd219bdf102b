import { createApplier, toYaml } from "gen-applyconfig";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { closedAfterTest } from "../../support/for-one-test.js";
import { Project } from "../../support/project.js";
import { object, sampleCrd, text } from "../../support/sample-crds.js";
import { generateIn, testProject, yamlOf } from "../../support/test-project.js";
import { compiledExports } from "../compile.js";
import { crd, deployment } from "../objects.js";

function setEnv(name: string, value: string): void {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describeOnCluster("convert, of what kubectl prints", {}, (cluster) => {
  test("a dump becomes code that creates the same objects again", async () => {
    const namespace = await cluster().createNamespace();
    const metadata = { name: "web", namespace };
    const ownerReferences = [{ apiVersion: "example.com/v1", kind: "Absent", name: "owner", uid: "1" }];
    const owned = { ...metadata, ownerReferences, labels: { "applyset.kubernetes.io/part-of": "applyset-a-v1" } };
    const { selector, template } = deployment("web", namespace).spec;
    const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const size = { type: "object", properties: { size: { type: "integer" } } };
    await cluster().installCrds([crd("example.com", "Widget", { spec: size, status: size })]);
    const input = toYaml(
      deployment("web", namespace),
      { apiVersion: "v1", kind: "Service", metadata, spec: { ports: [{ port: 80 }] } },
      { apiVersion: "v1", kind: "Secret", metadata: owned, stringData: { password: "hunter2" } },
      {
        ...{ apiVersion: "batch/v1", kind: "Job", metadata },
        spec: { template: { ...template, spec: { ...template.spec, restartPolicy: "Never" } } },
      },
      {
        ...{ apiVersion: "apps/v1", kind: "StatefulSet", metadata },
        spec: { selector, template, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }] },
      },
      // Without the subresource, status is the user's data.
      { apiVersion: "example.com/v1", kind: "Widget", metadata, spec: { size: 1 }, status: { size: 2 } },
    );
    expect(await cluster().kubectl(["apply", "-f", "-"], { input })).toMatchObject({ code: 0 });
    const status = `/apis/apps/v1/namespaces/${namespace}/deployments/web/status`;
    await cluster().request("PATCH", status, { status: { replicas: 2 } }, "application/merge-patch+json");

    const project = new Project();
    onTestFinished(() => project.remove());
    const env = { KUBECONFIG: cluster().kubeConfigFile };
    const all = ["deploy,svc,secret,job,sts,widget", "-n", namespace];
    const convertDump = async () => {
      const dump = await cluster().kubectl(["get", ...all, "-o", "yaml", "--show-managed-fields"]);
      return project.cli(["convert", "-", "--schemas", "cluster"], { input: dump.stdout, env });
    };
    const { code, stdout, stderr } = await convertDump();
    expect(code).toBe(0);
    expect(stdout).not.toMatch(/[uU]id|ResourceVersion|ManagedFields|Timestamp|last-applied|withClusterIP|Pending/);
    expect(stdout).toContain('from "gen-applyconfig/k8s/apps/v1"');
    expect(stdout).toContain(".withStatus({ size: 2 })");
    expect(stdout).not.toContain(btoa("hunter2"));
    expect(stdout).not.toMatch(/OwnerReferences|part-of/);
    for (const line of ["status (1 object)", "metadata.managedFields (6 objects)", "spec.clusterIP (1 object)"]) {
      expect(stderr).toContain(`  ${line}\n`);
    }
    expect(stderr).toContain("  metadata.ownerReferences (1 object)\n");
    expect(stderr).toContain("  WEB_PASSWORD_BASE64: data.password of Secret web\n");
    setEnv("WEB_PASSWORD_BASE64", btoa("hunter2"));
    expect(stderr).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));

    expect(await project.cli(["--cluster", "--include", "example.com"], { env })).toMatchObject({ code: 0 });
    project.write({ "objects.ts": stdout });
    const builders = Object.values(await compiledExports(project, "objects.ts"));
    expect(builders).toHaveLength(6);
    expect(await cluster().kubectl(["delete", ...all, "--all"])).toMatchObject({ code: 0 });
    const applier = closedAfterTest(createApplier({ fieldManager: "test", kubeConfig: cluster().kubeConfig }));
    for (const builder of builders) expect((await applier.apply(builder)).outcome).toBe("created");
    expect((await convertDump()).stdout).toBe(stdout);
  });
});

const open = { "x-kubernetes-preserve-unknown-fields": true };
const samples = sampleCrd("Sample", {
  map: { type: "object", additionalProperties: text },
  defaulted: { type: "object", additionalProperties: { ...text, default: "z" } },
  free: { type: "object", additionalProperties: open },
  maybe: { ...text, nullable: true },
  open: object({ typed: object({ a: text }) }, open),
});

const TYPES: Record<string, string> = {
  ClusterRole: "rbac.authorization.k8s.io/v1",
  NetworkPolicy: "networking.k8s.io/v1",
  Sample: "example.com/v1",
};
const manifest = (kind: string, name: string, body: string, metadata = "") =>
  `apiVersion: ${TYPES[kind] ?? "v1"}\nkind: ${kind}\nmetadata: { name: ${name}, ${metadata} }\n${body}\n`;
const pod = (name: string, container: string, spec = "") =>
  manifest("Pod", name, `spec: { containers: [{ name: app, image: app, ${container} }], ${spec} }`);

const ODD_MANIFESTS = [
  manifest("NetworkPolicy", "selector", "spec:\n  podSelector:\n    matchLabels:\n      trusted:"),
  manifest("NetworkPolicy", "rules", "spec: { podSelector: {}, ingress: [null], egress: [{}], policyTypes: [] }"),
  manifest("ConfigMap", "nulls", "data: { a: null, on: 'off' }", "labels: { a: null }, annotations: {}"),
  manifest("Secret", "nulls", "stringData: { a: null, b: c }\ndata: { d: null }"),
  manifest("ClusterRole", "placed", "rules: [{ apiGroups: [null], resources: [pods], verbs: [get] }]", "namespace: a"),
  manifest(
    "Service",
    "stray",
    "spec: { clusterIP: 10.0.0.77, ports: [{ port: 80 }] }",
    "creationTimestamp: 2020-01-01T00:00:00Z",
  ),
  pod("items", "args: [a, null], resources: { limits: { cpu: null, memory: 1e9 } }, env: [], tty: no"),
  pod(
    "volumes",
    "",
    "volumes: [{ name: a, emptyDir: null }, { name: b, secret: { secretName: b, defaultMode: 0400 } }]",
  ),
  manifest(
    "Sample",
    "nulls",
    "spec: { defaulted: { a: null }, free: { a: null, b: [null] }, maybe: null, map: {} }",
    "generation: 5",
  ),
  manifest("Sample", "pruned", "spec: { open: { kept: 1, typed: { a: b, typo: c } } }"),
].join("---\n");

describeOnCluster("convert, of what people write", { crds: [samples] }, (cluster) => {
  const kubectl = (input: string) =>
    cluster().kubectl("apply --server-side --dry-run=server -o json -f -".split(" "), { input });
  const comparable = ({ metadata, ...rest }: { metadata: object }) => ({
    ...rest,
    metadata: { ...metadata, uid: 0, creationTimestamp: 0, managedFields: 0, resourceVersion: 0 },
  });

  test.each([
    ["typed", ["--schemas", "crd.yaml"]],
    ["unstructured", []],
  ])("the code stores what kubectl stores, with the custom kind %s", async (_title, flags) => {
    const project = testProject({ "crd.yaml": yamlOf(samples), "odd.yaml": ODD_MANIFESTS });
    await generateIn(project, { sources: ["crd.yaml"] });
    const { stdout, stderr } = await project.cli(["convert", "odd.yaml", "-n", "default", ...flags]);
    expect(stderr).toContain("  metadata.namespace (1 object)\n");
    expect(stderr).toMatch(flags.length > 0 ? /odd.yaml:\d+:\d+: spec.open.typed.typo: unknown field/ : /No schema/);
    project.write({ "objects.ts": stdout });
    setEnv("NULLS_B", "c");
    const applier = closedAfterTest(createApplier({ fieldManager: "test", kubeConfig: cluster().kubeConfig }));
    const stored = [];
    for (const builder of Object.values(await compiledExports(project, "objects.ts"))) {
      stored.push((await applier.apply(builder, { dryRun: true })).object as { metadata: object });
    }
    const { items } = JSON.parse((await kubectl(ODD_MANIFESTS)).stdout);
    expect(items).toHaveLength(10);
    expect(stored.map(comparable)).toEqual(items.map(comparable));
  });

  test.each([
    ["spec.map.a", manifest("Sample", "a", "spec: { map: { a: null } }")],
    ['spec.containers[name="app"].env[0]', pod("a", "env: [null]")],
    ['spec.containers[name="app"].env[name="A"]', pod("a", "env: [{ name: A }, { name: A }]")],
  ])("what the server refuses at %s is refused", async (path, input) => {
    const result = await testProject({ "crd.yaml": yamlOf(samples) }).cli(["convert", "-", "--schemas", "crd.yaml"], {
      input,
    });
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(`: ${path}: `) });
    expect((await kubectl(input)).code).toBe(1);
  });
});
