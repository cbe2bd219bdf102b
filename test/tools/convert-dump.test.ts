import { createApplier, toYaml } from "gen-applyconfig";
import { expect, onTestFinished, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { Project } from "../support/project.js";
import { compiledExports } from "./compile.js";
import { crd, deployment } from "./objects.js";

describeOnCluster("convert, of what kubectl prints", {}, (cluster) => {
  test("a dump becomes code that creates the same objects again", async () => {
    const namespace = await cluster().createNamespace();
    const metadata = { name: "web", namespace };
    const { selector, template } = deployment("web", namespace).spec;
    const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const size = { type: "object", properties: { size: { type: "integer" } } };
    await cluster().installCrds([crd("example.com", "Widget", { spec: size, status: size })]);
    const input = toYaml(
      deployment("web", namespace),
      { apiVersion: "v1", kind: "Service", metadata, spec: { ports: [{ port: 80 }] } },
      { apiVersion: "v1", kind: "Secret", metadata, stringData: { password: "hunter2" } },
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
    expect(stdout).toContain(btoa("hunter2"));
    for (const line of ["status (1 object)", "metadata.managedFields (6 objects)", "spec.clusterIP (1 object)"]) {
      expect(stderr).toContain(`  ${line}\n`);
    }
    expect(stderr).toContain("holds the values of 1 Secret");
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
