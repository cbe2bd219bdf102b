import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { servedVersions } from "../../src/cluster/served-resources.js";
import { Api } from "../../src/http/api.js";
import { kubeConfigText, type Cluster } from "../support/cluster.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import type { Project } from "../support/project.js";
import { everyShape, sampleCrd, text } from "../support/sample-crds.js";
import { testProject, yamlOf } from "../support/test-project.js";
import { waitFor } from "../support/wait-for.js";
import { startWatching } from "../support/watching.js";

const old = sampleCrd("Old", undefined, {
  scope: "Cluster",
  versions: [{ deprecated: true }, { name: "v2", served: false }],
});
const crds = [everyShape, old];
const GADGET = "example.com/v1/kinds/Gadget.ts";
const envOf = (cluster: Cluster) => ({ env: { KUBECONFIG: cluster.kubeConfigFile } });

async function run(project: Project, cluster: Cluster, ...args: string[]) {
  const result = await project.cli(args, envOf(cluster));
  expect(result).toMatchObject({ code: 0 });
  return result;
}

describeOnCluster("--cluster", {}, (cluster) => {
  test("a CRD gives the same bytes from a file, from the cluster and from a dump", async () => {
    await cluster().installCrds(crds);
    const dump = (await cluster().kubectl(["get", "crd", "-o", "yaml"])).stdout;
    const project = testProject({ "crds.yaml": yamlOf(...crds), "dump.yaml": dump });
    await run(project, cluster(), "crds.yaml");
    await run(project, cluster(), "--cluster", "--include", "example.com", "-o", "live");
    await run(project, cluster(), "--cluster", "--include", "example.com", "crds.yaml", "dump.yaml", "-o", "all");
    expect(project.snapshot("live")).toEqual(project.snapshot());
    expect(project.snapshot("all")).toEqual(project.snapshot());
  });

  test("a user who may not list CRDs gets the same builders from OpenAPI", async () => {
    await cluster().installCrds(crds);
    await cluster().kubectl(["create", "serviceaccount", "reader"]);
    const token = (await cluster().kubectl(["create", "token", "reader"])).stdout.trim();
    const kubeconfig = kubeConfigText({ server: cluster().url, "certificate-authority": cluster().caFile }, { token });
    await waitFor("OpenAPI", async () =>
      (await cluster().request("GET", "/openapi/v3/apis/example.com/v1")).text.includes("Gadget"),
    );
    const project = testProject({ "crds.yaml": yamlOf(...crds), kubeconfig });
    await run(project, cluster(), "crds.yaml");
    const flags = ["--cluster", "--kubeconfig", "kubeconfig", "--context", "test", "--include", "example.com"];
    expect((await run(project, cluster(), ...flags, "-o", "live")).stderr).toContain("may not list CRDs");
    expect(project.read(`live/${GADGET}`)).toBe(
      project.read(`generated/${GADGET}`).replace(/scale: \{.*\}/, "scale: true"),
    );
  });

  test("built-in kinds come with the types that they need, live or from saved documents", async () => {
    const saved = async (path: string) => (await cluster().request("GET", path)).text;
    const project = testProject({
      "v3.json": await saved("/openapi/v3/apis/apps/v1"),
      "v2.json": await saved("/openapi/v2"),
    });
    const only = ["--include", "apps/v1/Deployment"];
    await run(project, cluster(), "--cluster", ...only);
    await run(project, cluster(), "v3.json", ...only, "-o", "v3");
    await run(project, cluster(), "v2.json", ...only, "-o", "v2");
    expect(project.snapshot("v3")).toEqual(project.snapshot());
    expect(project.read("generated/core/v1/index.ts")).not.toContain("const Service:");
    expect(project.read("v2/core/v1/index.ts")).toContain('protocol: $.defaulted($.string, "TCP")');
    expect(await project.tsc(["generated", "v2"])).toBe("");
    // Only the cache is left of the document when a CRD joins it.
    project.write({ "crd.yaml": yamlOf(old) });
    await run(project, cluster(), "v3.json", "-o", "mixed");
    await run(project, cluster(), "v3.json", "crd.yaml", "-o", "mixed");
    await run(project, cluster(), "crd.yaml", "v3.json", "-o", "fresh");
    expect(project.snapshot("mixed")).toEqual(project.snapshot("fresh"));
  });

  test("a broken aggregated API is named, and can be excluded", async () => {
    const path = "/apis/apiregistration.k8s.io/v1/apiservices";
    // Its service does not exist, so the server has nowhere to connect to.
    const spec = {
      group: "broken.example.com",
      version: "v1",
      service: { namespace: "default", name: "absent" },
      groupPriorityMinimum: 1,
      versionPriority: 1,
    };
    await cluster().request("POST", path, { metadata: { name: "v1.broken.example.com" }, spec });
    onTestFinished(async () => void (await cluster().request("DELETE", `${path}/v1.broken.example.com`)));
    // The command reads aggregated discovery, which a server updates apart from the plain list.
    const api = new Api({ transport: cluster().transport });
    await waitFor("the API to be listed", async () =>
      (await servedVersions(api)).some(({ apiVersion }) => apiVersion === "broken.example.com/v1"),
    );
    const project = testProject();
    const { code, stderr } = await project.cli(["--cluster"], envOf(cluster()));
    expect([code, stderr]).toEqual([
      2,
      expect.stringMatching(
        /^cluster: broken\.example\.com\/v1 cannot be read: .*--exclude broken\.example\.com\/v1\n$/,
      ),
    ]);
    expect((await run(project, cluster(), "--cluster", "--exclude", "broken.example.com/v1")).stderr).toMatch(
      /^Generated/,
    );
  });

  test("a refusing cluster is exit 2, and the token stays secret", async () => {
    const project = testProject({
      kubeconfig: kubeConfigText(
        { server: cluster().url, "certificate-authority": cluster().caFile },
        { token: "wrong-secret" },
      ),
    });
    const { code, stderr } = await project.cli(["--cluster"], { env: { KUBECONFIG: project.path("kubeconfig") } });
    expect([code, stderr]).toEqual([2, expect.stringContaining("401 Unauthorized")]);
    expect(stderr).not.toContain("wrong-secret");
  });

  test("--watch follows CRDs, through a restart", async () => {
    const project = testProject();
    const file = "generated/watch.example.com/v1/kinds/Seen.ts";
    const install = (field: string) =>
      cluster().installCrds([sampleCrd("Seen", { [field]: text }, { group: "watch.example.com" })]);
    const has = (field: string) => () => existsSync(project.path(file)) && project.read(file).includes(field);
    const watcher = await startWatching(
      project,
      ["--cluster", "--include", "*.example.com", "--include", "policy"],
      envOf(cluster()),
    );
    await install("first");
    await watcher.until("the new CRD", has("first"));
    await cluster().killApiServer();
    await watcher.said("Trying again.");
    expect(await project.cli(["--cluster"], envOf(cluster()))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(new URL(cluster().url).host),
    });
    await cluster().restartApiServer();
    await install("second");
    await watcher.until("the changed CRD", has("second"));
    expect((await watcher.interrupt()).code).toBe(0);
  });
});

describeOnCluster("OpenAPI saved from another release", { version: "1.29.4" }, (cluster) => {
  test("gives that release's built-in kinds, with no cluster", async () => {
    const save = async (path: string) => (await cluster().kubectl(["get", "--raw", `/openapi/v3/${path}`])).stdout;
    const project = testProject({
      "openapi/core.json": await save("api/v1"),
      "openapi/apps.json": await save("apis/apps/v1"),
      "use.ts": `import { Deployment } from "./k8s/apps/v1/index.js";
        import { Container, PodSpec } from "./k8s/core/v1/index.js";
        const pod = PodSpec().withContainers(Container().withName("app"));
        export default Deployment("web", "prod").withSpec((spec) => spec.withTemplate((each) => each.withSpec(pod)));
        // @ts-expect-error Pods gained resources of their own in 1.32.
        pod.withResources({});`,
    });
    expect(await project.cli(["openapi", "-o", "k8s"])).toMatchObject({ code: 0 });
    expect(await project.tsc(["use.ts"])).toBe("");
    await run(project, cluster(), "--cluster", "--include", "core", "--include", "apps", "-o", "live");
    expect(project.snapshot("k8s")).toEqual(project.snapshot("live"));
  });
});

describeOnCluster("--cluster with only OpenAPI v2", { version: "1.21.2" }, (cluster) => {
  test("gives built-ins that compile and merge by key, and CRDs with their defaults", async () => {
    await cluster().installCrds([everyShape]);
    const project = testProject({ "crds.yaml": yamlOf(everyShape) });
    await run(project, cluster(), "--cluster");
    await run(project, cluster(), "crds.yaml", "-o", "file");
    expect(project.read(`generated/${GADGET}`)).toBe(project.read(`file/${GADGET}`));
    expect(await project.tsc(["generated"])).toBe("");
    const { Container } = await import(project.path("generated/core/v1/index.ts"));
    const container = Container()
      .withPorts({ containerPort: 80 }, { containerPort: 80, protocol: "TCP" })
      .withEnv({ name: "a" })
      .withEnv({ name: "a", value: "b" });
    expect(container.toJSON()).toEqual({
      ports: [{ containerPort: 80, protocol: "TCP" }],
      env: [{ name: "a", value: "b" }],
    });
  });
});
