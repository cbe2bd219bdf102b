// @module-tag slow
import { gzipSync } from "node:zlib";
import { toYaml } from "gen-applyconfig";
import { afterAll, describe, expect, test } from "vitest";
import { Project } from "../../support/project.js";
import { configMap, crd, deployment } from "../objects.js";

const string = { type: "string" };
const widget = (name: string, group = "example.com") => ({
  apiVersion: `${group}/v1`,
  kind: "Widget",
  metadata: { name, namespace: "prod" },
  spec: { size: "big" },
});
const widgets = (group: string) => crd(group, "Widget", { spec: { type: "object", properties: { size: string } } });

const project = new Project({
  "crds.yaml": toYaml(widgets("example.com"), widgets("other.example.com")),
  "widget.yaml": toYaml(widget("w")),
  ".prettierrc": '{ "printWidth": 100 }',
});
afterAll(() => project.remove());

const convert = (input: string | object[], ...flags: string[]) =>
  project.cli(["convert", "-", ...flags], { input: typeof input === "string" ? input : toYaml(...input) });

describe("the code", () => {
  test("reads as a person would write it, in the project's format", async () => {
    const script = configMap("web", "prod", { "run.sh": "echo `id` ${HOME} \\\n  done\n" });
    expect(await convert([deployment("web", "prod"), script])).toEqual({
      code: 0,
      stderr: "",
      stdout: `import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";

export const webDeployment = Deployment("web", "prod")
  .withLabels({ app: "web" })
  .withSpec((spec) =>
    spec
      .withReplicas(2)
      .withSelector({ matchLabels: { app: "web" } })
      .withTemplate((template) =>
        template
          .withLabels({ app: "web" })
          .withSpec((templateSpec) =>
            templateSpec.withContainers({
              name: "app",
              image: "web:1",
              args: ["--port", "80"],
              ports: [{ containerPort: 80 }],
            }),
          ),
      ),
  );

export const webConfigMap = ConfigMap("web", "prod").withData({
  "run.sh": \`echo \\\`id\\\` \\\${HOME} \\\\
  done
\`,
});
`,
    });
  });

  test("reads YAML as kubectl does, and keeps a 64-bit integer exact", async () => {
    const pod = `{ apiVersion: v1, kind: Pod, metadata: { name: p, namespace: a }, spec: { hostPID: yes, priority: 0755,
      activeDeadlineSeconds: 9007199254740993 } }`;
    const { stdout } = await convert(pod);
    expect(stdout).toMatch(/hostPID: true,\s+priority: 493,\s+activeDeadlineSeconds: 9007199254740993n/);
  });

  test("keeps both choices of a one-of, which a chain of setters would not", async () => {
    const spec = { minAvailable: 1, maxUnavailable: 1, selector: { matchLabels: { app: "web" } } };
    const { stdout } = await convert([
      { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "a" }, spec },
    ]);
    expect(stdout).toMatch(/withSpec\(\{\s+minAvailable: 1,\s+maxUnavailable: 1,/);
  });

  test("gives every export and import a name of its own", async () => {
    const at = (apiVersion: string, kind: string, name: string) => ({
      ...{ apiVersion, kind },
      metadata: { name, namespace: "a" },
    });
    const objects = [
      ...[configMap("web", "prod"), configMap("web", "dev"), configMap("a.b", "x"), configMap("a-b", "x")],
      ...[configMap("3scale", "x"), at("v1", "Service", "my-service"), at("v1", "Event", "e")],
      ...[at("events.k8s.io/v1", "Event", "f"), widget("g"), widget("h", "other.example.com")],
      ...["v1", "v2"].map((version) => at(`autoscaling/${version}`, "HorizontalPodAutoscaler", version)),
    ];
    const { stdout } = await convert(objects, "--schemas", "crds.yaml");
    expect([...stdout.matchAll(/^export const (\w+) = (\w+)/gm)].map(([, name, kind]) => `${name} ${kind}`)).toEqual([
      ...["prodWebConfigMap ConfigMap", "devWebConfigMap ConfigMap", "abConfigMap ConfigMap"],
      ...["abConfigMap2 ConfigMap", "configMap3scale ConfigMap", "myService Service", "eEvent CoreEvent"],
      ...["fEvent EventsEvent", "gWidget ExampleWidget", "hWidget OtherWidget"],
      ...["v1HorizontalPodAutoscaler HorizontalPodAutoscalerV1", "v2HorizontalPodAutoscaler HorizontalPodAutoscalerV2"],
    ]);
    expect(stdout).toContain('import { Widget as OtherWidget } from "./generated/other.example.com/v1/index.js";');
  });

  test("leaves a missing namespace to the context, unless one is given", async () => {
    const objects = [
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "a", labels: {} } },
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "b", namespace: "ignored" } },
    ];
    expect((await convert(objects)).stdout).toContain('= ServiceAccount("a");');
    const { stdout } = await convert(objects, "-n", "prod");
    expect(stdout).toContain('= ServiceAccount("a", "prod");');
    expect(stdout).toContain('= Namespace("b");');
  });
});

test("no value of a Secret reaches the code, which asks the environment for it", async () => {
  const input = `apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: a
  annotations: { kapp.k14s.io/original: '{"pin":"c2VjcmV0MQ=="}', team: shop }
stringData:
  # password: secret2
  password: secret1
  tls.key: |
    secret3
    secret4
  tls-key: secret5
  blank: ""
---
apiVersion: example.com/v1
kind: Template
metadata: { name: t }
objects: [{ apiVersion: v1, kind: Secret, metadata: { name: 2nd }, data: { a: c2VjcmV0Ng== } }]
`;
  const { code, stdout, stderr } = await convert(input);
  expect(code).toBe(0);
  expect(stdout + stderr).not.toMatch(/secret\d|c2Vj/);
  const names = ["DB_KAPP_K14S_IO_ORIGINAL", "DB_PASSWORD", "DB_TLS_KEY", "DB_TLS_KEY_2", "SECRET_2ND_A_BASE64"];
  expect(stdout.match(/(?<=fromEnv\(")\w+/g)).toEqual(names);
  expect(stderr.match(/(?<=^ {2})\w+/gm)?.sort()).toEqual(names);
  expect(stderr).toContain("Left out 1 comment in Secrets");
  for (const kept of ['team: "shop"', 'blank: ""']) expect(stdout).toContain(kept);
});

test("nor does one in a tool's copy of the object, however it is written, or in a Secret whose type is misspelt", async () => {
  const annotations = {
    escaped: '{"stringData":{"a":"secret1\\u0026"}}',
    former: "kind: Secret\nstringData:\n  a: secret2\n",
    zipped: gzipSync("secret3").toString("base64"),
    team: "shop",
  };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, stringData: { a: "secret1&" } };
  const { code, stdout, stderr } = await convert([
    { ...secret, metadata: { name: "a", annotations } },
    { apiVersion: "example.com/v1", kind: "Template", metadata: { name: "b", annotations }, objects: [secret] },
    { ...secret, kind: "secret" },
    { ...secret, apiVersion: "core/v1" },
  ]);
  expect(code).toBe(0);
  expect(stdout + stderr).not.toMatch(/secret\d|H4sI/);
  expect(stdout.match(/team: "shop"/g)).toHaveLength(2);
});

describe("schemas", () => {
  test.each([
    [["--import-from", "../gen/"], "../gen/example.com/v1/index.js"],
    [["--import-from", "@acme/crds", "--import-extension", "none"], "@acme/crds/example.com/v1/index"],
    [["--import-from", "node_modules"], "./node_modules/example.com/v1/index.js"],
  ])("%j imports from %s", async (flags, module) => {
    const { stdout } = await project.cli(["convert", "widget.yaml", "--schemas", "crds.yaml", ...flags]);
    expect(stdout).toContain(`import { Widget } from "${module}";`);
  });

  test("come from the config, as does the generated folder", async () => {
    project.write({ "conf/c.yaml": "{ sources: [../crds.yaml], out: ../src/gen, exclude: [other.example.com] }" });
    const { stdout } = await convert([widget("a"), widget("b", "other.example.com")], "--config", "conf/c.yaml");
    expect(stdout).toContain('import { Widget } from "./src/gen/example.com/v1/index.js";');
    expect(stdout).toContain("bWidget = unstructured(");
  });

  test("a kind that has none is unstructured, with one notice", async () => {
    const { code, stdout, stderr } = await convert([widget("a"), widget("b")]);
    expect(code).toBe(0);
    expect(stdout).toContain('import { unstructured } from "gen-applyconfig";');
    expect(stderr).toMatch(/^warning: No schema for Widget \(example.com\/v1\).*--schemas.*\n$/);
  });
});

describe("bad input", () => {
  test("is all reported, with positions and without values, and nothing is printed", async () => {
    const input = `apiVersion: v1
kind: Pod
metadata: { name: p }
spec:
  containers:
    - name: a
    - name: b
      imagee: x
---
{ apiVersion: v1, kind: Secret, metadata: { name: s }, stringData: { pin: 31337 } }
---
{ apiVersion: batch/v1, kind: Job, metadata: { generateName: j- } }
---
replicas: 3
---
{ apiVersion: ../v1, kind: Pod }
---
apiVersion: v1
kind: Secret
stringData: { a: *hunter2 }
---
apiVersion: v1
kind: Secret
stringData: { a: !hunter2 }
`;
    const { code, stdout, stderr } = await convert(input);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toContain('<stdin>:8:7: spec.containers[name="b"].imagee: unknown field.');
    expect(stderr).toMatch(/<stdin>:10:\d+: stringData.pin: expected a string, got a number./);
    expect(stderr).toMatch(/<stdin>:12:\d+: metadata.name: an apply needs a name./);
    expect(stderr).toContain("<stdin>:14:1: this is not a Kubernetes object");
    expect(stderr).toMatch(/<stdin>:16:\d+: the group ".." is invalid/);
    expect(stderr).toContain("7 problems.");
    expect(stderr).not.toMatch(/31337|hunter2/);
  });

  test.each([
    [["missing.yaml"], "missing.yaml: no such file"],
    [["-"], "<stdin>: is empty"],
    [["widget.yaml", "--schemas", "missing"], "missing: no such file"],
    [["-", "--schemas", "-"], "but not both"],
    [["widget.yaml", "--context", "x"], "add --schemas cluster"],
    [["widget.yaml", "--import-from", ""], "--import-from is empty"],
  ])("%j", async (args, message) => {
    const result = await project.cli(["convert", ...args]);
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});
