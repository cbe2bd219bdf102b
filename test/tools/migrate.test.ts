import { afterAll, expect, test } from "vitest";
import { inParallel } from "../../src/base/in-parallel.js";
import { kubeConfigText } from "../support/cluster.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { answer, pass, reset, startFaultProxy, type FaultProxy } from "../support/fault-proxy.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { Project } from "../support/project.js";
import { sampleCrd } from "../support/sample-crds.js";
import { waitFor } from "../support/wait-for.js";
import { configMap } from "./objects.js";

const project = new Project();
afterAll(() => project.remove());

const HANDOVER = ["--from", "old", "--to", "new"];

describeOnCluster("migrate", {}, (cluster) => {
  const maps = (namespace: string) => `/api/v1/namespaces/${namespace}/configmaps`;
  const run = (...args: string[]) =>
    project.cli(["migrate", ...args], { env: { KUBECONFIG: cluster().kubeConfigFile } });
  const through = (proxy: FaultProxy, ...args: string[]) => {
    project.write({ proxied: kubeConfigText(proxy.entry, { token: cluster().token }) });
    return run("--kubeconfig", "proxied", ...args);
  };

  /** A namespace with ConfigMaps that `old` created, named `c000` and on. */
  async function populated(count: number, labels = {}): Promise<string> {
    const namespace = await cluster().createNamespace();
    const names = Array.from({ length: count }, (_, index) => `c${String(index).padStart(3, "0")}`);
    await inParallel(names, 8, async (name) => {
      const object = { ...configMap(name, namespace), metadata: { name, labels } };
      expect((await cluster().request("POST", `${maps(namespace)}?fieldManager=old`, object)).status).toBe(201);
    });
    return namespace;
  }

  /** Each object's managers, in the order of the objects' names. */
  async function managersIn(namespace: string): Promise<string[]> {
    const items: { metadata: { managedFields?: Record<string, string>[] } }[] = (
      await cluster().request("GET", maps(namespace))
    ).body.items;
    return items.map(
      ({ metadata }) => metadata.managedFields?.map((it) => `${it.manager} ${it.operation}`).join() ?? "",
    );
  }

  test("takes every page, past a refused object and an expired token, and a second run finishes", async () => {
    const namespace = await populated(620);
    const proxy = closedAfterTest(await startFaultProxy(cluster()));
    const status = (code: number, message: string) => answer(code, { kind: "Status", code, message });
    let expired = false;
    proxy.choose = ({ method, path }) => {
      if (method === "PATCH" && path.includes("/c007?")) return status(400, "the webhook says no");
      if (!path.includes("continue=") || expired) return undefined;
      expired = true;
      return status(410, "too old");
    };
    const first = await through(proxy, "cm", "-n", namespace, ...HANDOVER);
    expect(expired).toBe(true);
    expect(first.code).toBe(2);
    expect(first.stdout.trimEnd().split("\n")).toHaveLength(619);
    expect(first.stderr).toMatch(/^configmap\/c007: failed: .*the webhook says no/m);
    expect(first.stderr).toContain("500 objects done of 620.\n");
    expect(first.stderr).toContain(
      `620 configmap objects in ${namespace}: 619 migrated to "new", 0 unchanged, 1 failed.`,
    );

    proxy.choose = () => undefined;
    proxy.requests.length = 0;
    const second = await through(proxy, "cm", "-n", namespace, ...HANDOVER);
    expect(second).toMatchObject({ code: 0, stdout: "configmap/c007: migrated, adopting 2 fields\n" });
    expect(proxy.writes()).toHaveLength(1);
    expect(await managersIn(namespace)).toEqual(Array(620).fill("new Apply"));
  });

  test("a dry run lists what is at stake, and after a real one a dropped field is removed", async () => {
    const namespace = await populated(2);
    const dry = await run("configmap/c001", "-n", namespace, ...HANDOVER, "--dry-run");
    expect(dry).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/would be migrated.*\n {2}data.a\n {2}data.b\n$/),
    });
    expect(await managersIn(namespace)).toEqual(["old Update", "old Update"]);

    expect(await run("ConfigMap/c001", "-n", namespace, ...HANDOVER)).toMatchObject({ code: 0 });
    expect(await managersIn(namespace)).toEqual(["old Update", "new Apply"]);
    const next = configMap("c001", namespace, { a: "1" });
    const path = `${maps(namespace)}/c001?fieldManager=new`;
    expect((await cluster().request("PATCH", path, next, "application/apply-patch+yaml")).body.data).toEqual({
      a: "1",
    });
  });

  test("a dry run does not list a map that the new manager already writes into", async () => {
    const namespace = await populated(1, { app: "web" });
    const next = { ...configMap("c000", namespace, { a: "1" }), metadata: { name: "c000", labels: { app: "web" } } };
    await cluster().request("PATCH", `${maps(namespace)}/c000?fieldManager=new`, next, "application/apply-patch+yaml");
    const { stdout } = await run("cm", "-n", namespace, ...HANDOVER, "--dry-run", "--json");
    expect(JSON.parse(stdout).objects).toMatchObject([{ adopted: ["data.b"], wouldRemove: ["data.b"] }]);
  });

  test("chooses by label in every namespace, and reports as JSON", async () => {
    const [a, b, other] = [await populated(1, { pick: "me" }), await populated(1, { pick: "me" }), await populated(1)];
    const { code, stdout } = await run("configmaps", "-A", "-l", "pick=me", ...HANDOVER, "--json");
    const report = JSON.parse(stdout);
    expect(code).toBe(0);
    expect(report.summary).toEqual({ migrated: 2, unchanged: 0, deleted: 0, failed: 0 });
    expect(report.objects.map((it: { namespace: string }) => it.namespace).sort()).toEqual([a, b].sort());
    expect(await managersIn(other)).toEqual(["old Update"]);
  });

  test("points out untracked objects and a misspelt manager", async () => {
    const namespace = await populated(2);
    const clear = { metadata: { managedFields: [{}] } };
    await cluster().request("PATCH", `${maps(namespace)}/c000`, clear, "application/merge-patch+json");
    const { stderr } = await run("cm", "-n", namespace, "--from", "olde", "--to", "new");
    expect(stderr).toContain("No managedFields on 1 object. To adopt those, add --from before-first-apply.");
    expect(stderr).toContain("They have: old.");

    const args = ["cm", "-n", namespace, "--from", "before-first-apply", ...HANDOVER];
    expect((await run(...args, "--dry-run")).stderr).toContain('2 would be migrated to "new", 0 unchanged, 0 failed');
    expect(await managersIn(namespace)).toEqual(["", "old Update"]);
    expect(await run(...args)).toMatchObject({ code: 0 });
    expect(await managersIn(namespace)).toEqual(["new Apply", "new Apply"]);
  });

  test("with no managers named, it repairs entries at a version that the CRD has dropped", async () => {
    const crd = (...names: string[]) => sampleCrd("Relic", undefined, { versions: names.map((name) => ({ name })) });
    const apply = (version: string, manager: string) =>
      cluster().request(
        "PATCH",
        `/apis/example.com/${version}/namespaces/default/relics/a?fieldManager=${manager}`,
        { apiVersion: `example.com/${version}`, kind: "Relic", metadata: { name: "a" }, spec: { a: "x" } },
        "application/apply-patch+yaml",
      );
    await cluster().installCrds([crd("v2", "v1")]);
    await apply("v1", "old");
    await cluster().installCrds([crd("v2")]);
    await waitFor("applies to be blocked", async () => (await apply("v2", "new&dryRun=All")).status === 500);
    expect(await run("relics", "-n", "default")).toEqual({
      code: 0,
      stdout: "relic.example.com/a: repaired\n",
      stderr: "1 relic.example.com object in default: 1 repaired, 0 unchanged, 0 failed.\n",
    });
    const { managedFields } = (await apply("v2", "new")).body.metadata;
    expect(managedFields.map(({ manager }: { manager: string }) => manager).sort()).toEqual(["new", "old"]);
  });

  test("warns that a namespace does not narrow a cluster-scoped kind", async () => {
    const { stderr } = await run("namespaces", "-n", "default", ...HANDOVER, "--dry-run");
    expect(stderr).toContain("Namespace is cluster-scoped, so --namespace does not narrow the choice.");
  });

  test("an object that is deleted meanwhile is no failure, and stays deleted", async () => {
    const namespace = await populated(1);
    const proxy = closedAfterTest(await startFaultProxy(cluster()));
    proxy.inject(async (...exchange) => {
      await cluster().request("DELETE", `${maps(namespace)}/c000`);
      await pass(...exchange);
    });
    const result = await through(proxy, "cm", "-n", namespace, ...HANDOVER);
    expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining("1 deleted meanwhile, 0 failed") });
    expect(await managersIn(namespace)).toEqual([]);
  });

  test("stops, with a summary, once the server has gone", async () => {
    const namespace = await populated(3);
    const proxy = closedAfterTest(await startFaultProxy(cluster()));
    proxy.choose = () => (proxy.writes().length > 0 ? reset : undefined);
    const { code, stderr } = await through(proxy, "cm", "-n", namespace, ...HANDOVER);
    expect(code).toBe(2);
    expect(stderr).toMatch(/Stopped after 3 configmap objects.*3 failed\. It is safe to run this again\.\nerror: /);
  });

  test.each([
    [["cm", "--from", "old"], "--from needs --to"],
    [["cm"], "no versions to repair. Add --from and --to"],
    [["cm", "--from", "old", "--to", ""], "--to is empty"],
    [["cm/a", "-A", ...HANDOVER], "cannot go with a name"],
    [["cm", "-A", "-n", "a", ...HANDOVER], "cannot be used with"],
    [["cm", "-l", "", ...HANDOVER], "--selector is empty"],
    [["cm/", ...HANDOVER], "is not KIND or KIND/NAME"],
    [["cm/absent", ...HANDOVER], "ConfigMap default/absent does not exist."],
  ])("refuses %j", async (args, message) => {
    expect(await run(...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});
