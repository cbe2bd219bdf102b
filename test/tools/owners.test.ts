import { createApplier, owners, toYaml, unstructured } from "gen-applyconfig";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseYaml } from "../../src/reader/parse-yaml.js";
import { kubeConfigText } from "../support/cluster.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { Project } from "../support/project.js";
import { configMap, crd, deployment } from "./objects.js";

const project = new Project();
afterAll(() => project.remove());

/** Without the padding before each comment. */
const tidy = (text: string): string => text.replace(/ +#/g, " #");

describeOnCluster("owners", {}, (cluster) => {
  let namespace: string;
  const run = (args: string[], input = "") =>
    project.cli(["owners", ...args], { input, env: { KUBECONFIG: cluster().kubeConfigFile } });
  const live = (...args: string[]) => run([...args, "-n", namespace]);
  const kubectl = async (args: string[], input?: object) => {
    const result = await cluster().kubectl([...args, "-n", namespace], input && { input: toYaml(input) });
    expect(result.code, result.stderr).toBe(0);
    return result.stdout;
  };
  const apply = (manager: string, object: object) =>
    kubectl(["apply", "--server-side", `--field-manager=${manager}`, "-f", "-"], object);
  const dump = (name: string, format = "yaml") => kubectl(["get", name, "--show-managed-fields", "-o", format]);

  beforeAll(async () => {
    namespace = await cluster().createNamespace();
    const web = deployment("web", namespace);
    await apply("operator", { ...web, spec: { ...web.spec, paused: false, strategy: {} } });
    const containers = [{ name: "proxy", image: "proxy:1" }];
    await apply("mesh", { ...web, spec: { template: { spec: { containers } } } });
    const scale = `/apis/apps/v1/namespaces/${namespace}/deployments/web/scale?fieldManager=hpa`;
    await cluster().request("PATCH", scale, { spec: { replicas: 5 } }, "application/merge-patch+json");
  });

  test("puts each line's managers beside it", async () => {
    const { code, stdout, stderr } = await live("deploy/web");
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    for (const lines of [
      `  name: web\n  namespace: ${namespace}\n`,
      "  labels:\n    app: web # mesh, operator [shared]\n",
      "  replicas: 5 # hpa (scale)\n",
      "  revisionHistoryLimit: 10 # [unowned]\n",
      // An atomic value is its owner's throughout, but the defaults inside an applied {} are nobody's.
      "  selector: # operator\n    matchLabels: # operator\n      app: web # operator\n",
      "  strategy: # operator\n",
      "    type: RollingUpdate # [unowned]\n",
      "      - name: app # operator\n",
      '        args: # operator\n        - "--port" # operator\n',
      "        - containerPort: 80 # operator\n          protocol: TCP # [unowned]\n",
      "      - name: proxy # mesh\n",
      "# Owned, but not in the object:\n#   spec.paused: operator\n",
    ]) {
      expect(tidy(stdout)).toContain(lines);
    }
    expect(stdout).not.toMatch(/leftover|\p{Cc}\[/u);
  });

  test("its output is the object, as YAML", async () => {
    const data = { script: "a: 1 # text\n\n  b\n", on: "no", "x.y": "\u001b[31m\u202e", long: "word ".repeat(40) };
    await apply("operator", configMap("texts", namespace, data));
    for (const name of ["deploy/web", "cm/texts"]) {
      const { stdout } = await live(name);
      expect(parseYaml(stdout)).toEqual({ value: JSON.parse(await kubectl(["get", name, "-o", "json"])) });
      expect(stdout).not.toMatch(/\u202e|[^\P{Cc}\n]/u);
    }
  });

  test("--json names the paths that the server records, from a cluster and from a file alike", async () => {
    const saved = await dump("deploy/web", "json");
    const report = JSON.parse((await live("deployments.apps/web", "--json")).stdout);
    const offline = JSON.parse((await run(["-f", "-", "--json"], saved)).stdout);
    expect(new Set(offline.objects[0].fields)).toEqual(new Set(report.objects[0].fields));
    const fields: { path: string; owners: object[]; unowned: boolean }[] = report.objects[0].fields;
    const byPath = (all: readonly { path: string; owners: readonly object[] }[]) =>
      new Map(all.map((it) => [it.path, new Set(it.owners)]));
    expect(byPath(fields.filter(({ unowned }) => !unowned))).toEqual(byPath(owners(JSON.parse(saved))));
    const unmarked = { shared: false, unowned: false, leftover: false, owners: expect.anything() };
    expect(fields).toContainEqual({ ...unmarked, path: "metadata.labels.app", shared: true, value: "web" });
    expect(fields).toContainEqual({ ...unmarked, path: "spec.selector", value: { matchLabels: { app: "web" } } });
    expect(fields).toContainEqual({ ...unmarked, path: "spec.paused", absent: true });
  });

  test("finds a custom resource's items by the recorded keys, with no schema", async () => {
    const string = { type: "string" };
    const properties = { port: { type: "integer" }, protocol: { ...string, default: "TCP" }, note: string };
    const keyed = { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port", "protocol"] };
    const spec = {
      ports: { type: "array", ...keyed, items: { type: "object", required: ["port"], properties } },
      tags: { type: "array", "x-kubernetes-list-type": "set", items: string },
    };
    await cluster().installCrds([crd("example.com", "Widget", { spec: { type: "object", properties: spec } })]);
    const widget = (spec: object) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" }, spec });
    await apply("a", widget({ ports: [{ port: 53, note: "x" }], tags: ["a<b", "both"] }));
    await apply("b", widget({ ports: [{ port: 53, protocol: "UDP" }], tags: ["both"] }));
    const { stdout } = await run(["-f", "-"], await dump("widget/w"));
    expect(tidy(stdout)).toContain(`spec:
  ports:
  - port: 53 # a
    protocol: TCP # [unowned]
    note: x # a
  - port: 53 # b
    protocol: UDP # b
  tags:
  - "a<b" # a
  - both # a, b [shared]
`);

    // A conflict's message gives the command.
    const applier = closedAfterTest(
      createApplier({ fieldManager: "b", force: false, kubeConfig: cluster().kubeConfig }),
    );
    const taking = unstructured(widget({ ports: [{ port: 53, note: "y" }] })).withNamespace(namespace);
    const { message } = (await applier.apply(taking).catch((error: unknown) => error)) as Error;
    const args = message.split("npx gen-applyconfig owners ")[1]!.split(" ");
    expect(args[0]).toBe("widget.example.com/w");
    expect((await run(args)).stdout).toBe(stdout);
  });

  test("marks leftovers, and the command that it prints clears them", async () => {
    await kubectl(["create", "-f", "-"], configMap("old", namespace));
    expect((await live("cm/old")).stdout).not.toContain("leftover");
    await apply("web operator", configMap("old", namespace, { a: "1" }));
    await kubectl(["label", "cm/old", "by=hand"]);
    const text = tidy((await live("cm/old")).stdout);
    expect(text).toContain('  b: "2" # kubectl-create [leftover]\n');
    expect(text).toContain("    by: hand # kubectl-label\n");
    const args = ["migrate", "configmap/old", "-n", namespace, "--from", "kubectl-create", "--to"];
    expect(text).toContain(`npx gen-applyconfig ${args.join(" ")} 'web operator' --dry-run\n`);
    await project.cli([...args, "web operator", "--kubeconfig", cluster().kubeConfigFile]);
    expect(tidy((await live("cm/old")).stdout)).toContain('  b: "2" # web operator\n');
  });

  test("masks a Secret's values, also where an annotation repeats them", async () => {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData: { password: "hunter2" } };
    await kubectl(["apply", "-f", "-"], secret);
    const saved = await dump("secret/s");
    expect(saved).toContain("hunter2");
    const list = JSON.stringify((await cluster().request("GET", `/api/v1/namespaces/${namespace}/secrets`)).body);
    const runs = [
      live("secret/s"),
      live("secret/s", "--json"),
      run(["-f", "-"], saved),
      run(["-f", "-", "--json"], list),
    ];
    for (const { stdout, stderr } of await Promise.all(runs)) {
      expect(stdout).toMatch(/password.*"\*\*\*"/s);
      expect(stdout + stderr).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));
    }
  });

  test("takes the context's namespace, and the chosen context", async () => {
    const { url, caFile, token } = cluster();
    const config = JSON.parse(kubeConfigText({ server: url, "certificate-authority": caFile }, { token }, namespace));
    project.write({ kubeconfig: JSON.stringify({ ...config, "current-context": "" }) });
    const { stdout } = await run(["deploy/web", "--kubeconfig", "kubeconfig", "--context", "test"]);
    expect(stdout).toContain(`# Deployment ${namespace}/web`);
  });

  test("says what is missing", async () => {
    const refusal = (message: string) => ({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
    const plain = await kubectl(["get", "deploy/web", "-o", "yaml"]);
    expect(await run(["-f", "-"], plain)).toEqual(refusal("--show-managed-fields"));
    const future = (await dump("deploy/web")).replace("FieldsV1", "FieldsV2");
    expect(await run(["-f", "-"], future)).toEqual(refusal("metadata.managedFields[0].fieldsType: unknown format"));
    expect(await live("deploy/none")).toEqual(refusal(`Deployment ${namespace}/none does not exist.`));
    expect(await live("nothing/web")).toEqual(refusal('serves no kind named "nothing"'));
    expect(await live("deploy")).toEqual(refusal("Name one object"));
    expect(await run(["deploy/web", "--kubeconfig", "absent"])).toEqual(refusal("absent"));
  });
});
