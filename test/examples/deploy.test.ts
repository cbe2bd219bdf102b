import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { World } from "../scenarios/world.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { tempFiles } from "../support/for-one-test.js";
import { PROJECT_ROOT, runCommand } from "../support/run-program.js";

describeOnCluster("the deploy example", {}, (cluster) => {
  test("previews, applies, says what is not ready, and prunes", async () => {
    const world = await World.on(cluster());
    const { ns } = world;
    const env = { ...process.env, KUBECONFIG: cluster().kubeConfigFile };
    const deploy = (folder: string, seconds = "100") =>
      runCommand(process.execPath, ["--import", "tsx", "examples/deploy/main.ts", folder, ns, seconds], {
        env,
        cwd: PROJECT_ROOT,
      });

    const unready = await deploy("examples/deploy/manifests", "3");
    expect(unready).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`Deployment ${ns}/web is not ready after 3 s.`),
    });
    expect(unready.stdout).toMatch(
      /ConfigMap \S+ would be created\n {2}\+ data\["index.html"\]: "Hello".*Deployment \S+ created/s,
    );

    const conditions = [
      { type: "Available", status: "True" },
      { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
    ];
    const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    await world.update(
      Deployment,
      "web",
      { status: { observedGeneration: 1, ...counts, conditions } },
      "controller",
      "status",
    );
    const ready = await deploy("examples/deploy/manifests");
    expect(ready).toMatchObject({
      code: 0,
      stderr: "",
      stdout: expect.stringMatching(/^Nothing would change.*Deployment \S+ ready/s),
    });

    const other = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: other }\n";
    const broken = await deploy(tempFiles({ "a.yaml": other, "b.yaml": "kind: [\n" })(""));
    expect(broken).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/b\.yaml:\d/) });
    expect(await world.read(ConfigMap, "other")).toBeUndefined();
    const smaller = await deploy(tempFiles({ "a.yaml": other })(""));
    expect(smaller).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/web would be deleted.*Deployment \S+ pruned/s),
    });
  });
});
