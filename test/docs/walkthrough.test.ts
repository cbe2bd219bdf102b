import { execFile } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { CustomResourceDefinition } from "gen-applyconfig/k8s/apiextensions.k8s.io/v1";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { ClusterRole, Role } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect, onTestFinished, test } from "vitest";
import { createApplier } from "../../src/index.js";
import { refusalsOf, untilRolesCount } from "../controller/rights.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { Project } from "../support/project.js";
import { PROJECT_ROOT } from "../support/run-program.js";
import { waitFor } from "../support/wait-for.js";

const page = readFileSync(join(PROJECT_ROOT, "docs/walkthrough.md"), "utf8");

/** The page's files, and the builders that its command generates. */
async function followPage(): Promise<Project> {
  const files = [...page.matchAll(/^```\w+ file=(\S+)\n(.*?)^```/gms)].map(([, name, text]) => [name, text]);
  const project = new Project(Object.fromEntries(files));
  onTestFinished(() => project.remove());
  for (const name of ["@types", "tsx"]) {
    symlinkSync(join(PROJECT_ROOT, "node_modules", name), project.path(`node_modules/${name}`), "junction");
  }
  expect(await project.cli(/^npx gen-applyconfig (.*)/m.exec(page)![1]!.split(" "))).toMatchObject({ code: 0 });
  return project;
}

test("the walkthrough's code compiles, and its tests pass", { tags: ["slow"] }, async () => {
  const project = await followPage();
  expect(await project.tsc(["*.ts"], { types: ["node"], skipLibCheck: true })).toBe("");
  const { code, stdout } = await project.start(["--import=tsx", "--test-reporter=tap", "operator.test.ts"]).result;
  expect([code, stdout]).toEqual([0, expect.stringContaining("# pass 2")]);
});

test("its build script passes, and fails once a builder is discarded", { tags: ["slow"] }, async () => {
  const project = await followPage();
  const lint = /scripts.build=".* && gen-applyconfig (.*)"/.exec(page)![1]!.split(" ");
  expect(await project.cli(lint)).toMatchObject({ code: 0 });
  project.write({ "operator.ts": `${project.read("operator.ts")}ConfigMap("a").withData({});\n` });
  expect(await project.cli(lint)).toMatchObject({ code: 1, stdout: expect.stringContaining("discarded-builder") });
});

describeOnCluster("the walkthrough's operator", { audit: true }, (cluster) => {
  test("is bundled and deployed, runs with its own rights and probes, and ends on SIGTERM", async () => {
    const project = await followPage();
    async function kubectl(...args: string[]) {
      const result = await cluster().kubectl(args);
      expect(result).toMatchObject({ code: 0 });
      return result.stdout;
    }
    const admin = createApplier({ fieldManager: "kubelet", transport: cluster().transport });
    await kubectl("apply", "-f", project.path("team.yaml"));
    // `kubectl wait` fails while the conditions are null, as a new CRD's are.
    await admin.waitFor(CustomResourceDefinition, "teams.org.example.com", undefined, {
      until: ({ status }) => status?.conditions,
    });
    await kubectl("wait", "--for=condition=Established", "-f", project.path("team.yaml"));
    const esbuild = join(PROJECT_ROOT, "node_modules/.bin/esbuild");
    const bundle = `"$0" ${/^npx esbuild ((?:.*\\\n)*.*)/m.exec(page)![1]!}`;
    await promisify(execFile)("sh", ["-c", bundle, esbuild], { cwd: project.path(".") });
    await kubectl("create", "namespace", "ops");
    const deploy = project.start(["--import=tsx", "deploy.ts"], { env: { KUBECONFIG: cluster().kubeConfigFile } });
    onTestFinished(() => void deploy.child.kill("SIGKILL"));

    // The test plays the kubelet: it runs what the Deployment mounts, as the Deployment's account.
    const deployment = await waitFor("the Deployment", () => admin.get(Deployment, "team-operator", "ops"));
    const { serviceAccountName = "", volumes, containers } = deployment.spec!.template.spec!;
    const code = await admin.get(ConfigMap, volumes![0]!.configMap!.name!, "ops");
    const account = { name: serviceAccountName, namespace: "ops" };
    const roles = [(await admin.get(ClusterRole, "team-operator"))!, (await admin.get(Role, "team-operator", "ops"))!];
    // A kubelet would start the operator again if it were refused.
    await untilRolesCount(cluster(), account, roles);
    const token = (await kubectl("create", "token", "-n", "ops", serviceAccountName)).trim();
    const kubeConfig = {
      clusters: [{ name: "c", cluster: { server: cluster().url, "certificate-authority": cluster().caFile } }],
      users: [{ name: "u", user: { token } }],
      contexts: [{ name: "pod", context: { cluster: "c", user: "u", namespace: "ops" } }],
      "current-context": "pod",
    };
    project.write({ "pod/main.mjs": code!.data!["main.mjs"]!, "pod/config": JSON.stringify(kubeConfig) });
    const { child, result } = project.start(["pod/main.mjs"], {
      env: { KUBECONFIG: project.path("pod/config"), PORT: "0" },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    let log = "";
    child.stderr!.on("data", (chunk) => (log += chunk));
    const port = await waitFor("the port", () => /"port":(\d+)/.exec(log)?.[1]);
    for (const { httpGet } of [containers[0]!.livenessProbe!, containers[0]!.readinessProbe!]) {
      await waitFor(httpGet!.path!, async () => (await fetch(`http://127.0.0.1:${port}${httpGet!.path}`)).ok);
    }
    const counts = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
    const conditions = [
      { type: "Available", status: "True" },
      { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
    ];
    await admin.apply(
      Deployment.status("team-operator", "ops").withStatus({ observedGeneration: 1, ...counts, conditions }),
    );
    expect(await deploy.result).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Deployment ops/team-operator ready"),
    });

    await kubectl("apply", "-f", project.path("web.yaml"));
    await kubectl("wait", "--for=condition=Ready", "--timeout=100s", "team/web");
    await kubectl("get", "serviceaccount", "web-ci");
    child.kill("SIGTERM");
    expect(await result).toMatchObject({ code: 0, stdout: "" });
    const messages = log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).msg);
    expect(messages).toEqual(
      expect.arrayContaining(["Leading", "Created ServiceAccount default/web-ci", "Stopping", "Stopped"]),
    );
    expect(refusalsOf(cluster(), account)).toEqual([]);
  });
});
