import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { createApplier, InvalidConfigError, unstructured } from "gen-applyconfig";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { startTestCluster } from "gen-applyconfig/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { findBinaries, missingBinaries } from "../support/binaries.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { setEnv, tempFiles } from "../support/for-one-test.js";
import { outputOf, PROJECT_ROOT } from "../support/run-program.js";
import { waitFor } from "../support/wait-for.js";
import { widget } from "./scenario.js";

test("a missing program is named, with the ways to get it", async () => {
  const file = tempFiles({ etcd: "", "kube-apiserver": "" });
  setEnv({ KUBEBUILDER_ASSETS: undefined, PATH: "", XDG_CACHE_HOME: file("cache") });
  await expect(startTestCluster()).rejects.toThrow(/no etcd or kube-apiserver on PATH.*install: true.*conda-forge/);
  await expect(startTestCluster({ install: true })).rejects.toThrow("Put micromamba, mamba or conda on PATH");
  setEnv({ KUBEBUILDER_ASSETS: file("") });
  await expect(startTestCluster({ controllers: true })).rejects.toThrow("no kube-controller-manager on PATH");
});

test("a program that exits is reported with the end of its log", async () => {
  const file = tempFiles({
    etcd: "#!/bin/sh\necho disk is full; exit 1",
    "kube-apiserver": '#!/bin/sh\n[ "$1" = --version ] || sleep 100',
  });
  setEnv({ KUBEBUILDER_ASSETS: file("") });
  await expect(startTestCluster()).rejects.toThrow(/etcd exited:\ndisk is full/);
});

test("slips, and crds that hold no CRD, are refused before anything starts", async () => {
  const file = tempFiles({ "a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}" });
  setEnv({ KUBEBUILDER_ASSETS: undefined, PATH: "" });
  await expect(startTestCluster({ crds: [file("a.yaml")] })).rejects.toThrow(/crds\[0\]: .*a\.yaml holds no Custom/);
  await expect(startTestCluster({ crds: "config/crd" as never })).rejects.toThrow("crds: expected an array");
  await expect(startTestCluster({ controller: true } as never)).rejects.toThrow('Did you mean "controllers"?');
  await expect(startTestCluster({ install: "false" as never })).rejects.toThrow("install: expected true or false");
  await expect(startTestCluster({ crds: [file("b.yaml")] })).rejects.toThrow("b.yaml");
  await expect(startTestCluster({ crds: [ConfigMap("a")] })).rejects.toThrow(InvalidConfigError);
});

describe.skipIf(process.env.CI !== "true" && missingBinaries())("with the real programs", { tags: ["server"] }, () => {
  test("it serves CRDs from a folder, collects garbage, streams, and leaves nothing when stopped", async () => {
    const { folder } = await findBinaries();
    setEnv({ KUBEBUILDER_ASSETS: folder });
    const file = tempFiles({
      "crd/bases/widget.yaml": stringify(widget.crd),
      "crd/kustomization.yaml": "resources: [bases/widget.yaml]",
      "crd/patches/webhook.yaml": stringify({ ...widget.crd, spec: { conversion: { strategy: "Webhook" } } }),
    });
    const cluster = await startTestCluster({ crds: [file("crd")], controllers: true });
    onTestFinished(() => cluster.stop());
    await createApplier({ fieldManager: "other", transport: cluster }).close();

    const applier = createApplier({ fieldManager: "test", transport: cluster });
    const { apiVersion, kind } = widget.constructor;
    const { object: owner } = await applier.apply(unstructured({ apiVersion, kind, metadata: { name: "w" } }));
    await applier.apply(
      ConfigMap("child").withOwnerReferences({ apiVersion, kind, name: "w", uid: owner.metadata.uid }),
    );
    // With no version, the watch fails if anything of another kind has been written since the last ConfigMap.
    const query = "watch=true&resourceVersion=0&fieldSelector=metadata.name%3Dchild";
    const path = `/api/v1/namespaces/default/configmaps?${query}`;
    const { body } = await cluster.stream({ method: "GET", path, headers: {} });
    const flags = ["--kubeconfig", cluster.kubeconfig, "--cache-dir", file("cache")];
    await outputOf(`${folder}/kubectl`, [...flags, "delete", kind, "w"]);
    let events = "";
    for await (const chunk of body) if ((events += Buffer.from(chunk)).includes('"DELETED"')) break;
    expect(events.match(/ADDED|DELETED/g)).toEqual(["ADDED", "DELETED"]);

    expect(await processesIn(dirname(cluster.kubeconfig))).toMatch(/kube-controller-manager/);
    await cluster.stop();
    await expectNothingLeft(cluster.kubeconfig);
  });

  test.each(["is killed", "ends without stopping it"])("nothing outlives a test that %s", async (fate) => {
    const source = `import { startTestCluster } from "./src/testing.ts";
      console.log((await startTestCluster()).kubeconfig);
      process.stdin.resume();`;
    const env = { ...process.env, KUBEBUILDER_ASSETS: (await findBinaries()).folder };
    const args = ["--import", "tsx", "--input-type=module", "-e", source];
    const child = spawn(process.execPath, args, { cwd: PROJECT_ROOT, env, stdio: ["pipe", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    const kubeconfig = String(await once(child.stdout, "data")).trim();
    expect(readFileSync(kubeconfig, "utf8")).toContain("https://127.0.0.1:");
    expect(await processesIn(dirname(kubeconfig))).toMatch(/kube-apiserver/);
    if (fate === "is killed") child.kill("SIGKILL");
    else child.stdin.end();
    await once(child, "exit");
    await expectNothingLeft(kubeconfig);
  });
});

describeOnCluster("the project's own cluster", { audit: true }, (cluster) => {
  test("records requests in an audit log, which outlasts a restart", async () => {
    const namespace = await cluster().createNamespace();
    const writes = () =>
      cluster()
        .auditLog()
        .filter(({ verb }) => verb !== "get");
    // A reply may be recorded after it is sent, and a killed server records nothing more.
    await waitFor("the reply to be recorded", () => writes()[0]?.status, 60_000);
    await cluster().restartApiServer();
    await createApplier({ fieldManager: "test", transport: cluster().transport }).apply(ConfigMap("a", namespace));
    expect(writes()).toMatchObject([
      { verb: "create", resource: "namespaces", userAgent: "test", status: 201 },
      { verb: "patch", resource: "configmaps", namespace, name: "a", user: "admin" },
    ]);
  });
});

/** The command lines that name the folder. */
async function processesIn(folder: string): Promise<string> {
  const lines = (await outputOf("ps", ["-A", "-ww", "-o", "args"])).split("\n");
  return lines.filter((line) => line.includes(folder)).join("\n");
}

async function expectNothingLeft(kubeconfig: string): Promise<void> {
  await expect.poll(() => processesIn(dirname(kubeconfig)), { timeout: 60_000, interval: 200 }).toBe("");
  expect(existsSync(dirname(kubeconfig))).toBe(false);
}
