import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { Project } from "../support/project.js";
import { PROJECT_ROOT } from "../support/run-program.js";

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

test("the walkthrough's code compiles, and its test passes", { tags: ["slow"] }, async () => {
  const project = await followPage();
  expect(await project.tsc(["*.ts"], { types: ["node"], skipLibCheck: true })).toBe("");
  const { code, stdout } = await project.start(["--import=tsx", "--test-reporter=tap", "operator.test.ts"]).result;
  expect([code, stdout]).toEqual([0, expect.stringContaining("# pass 1")]);
});

describeOnCluster("the walkthrough's operator", {}, (cluster) => {
  test("runs as a program, and ends by itself on SIGTERM", async () => {
    const project = await followPage();
    async function kubectl(...args: string[]) {
      expect(await cluster().kubectl(args)).toMatchObject({ code: 0 });
    }
    await kubectl("apply", "-f", project.path("team.yaml"));
    await kubectl("wait", "--for=condition=Established", "-f", project.path("team.yaml"));
    const { child, result } = project.start(["--import=tsx", "main.ts"], {
      env: { KUBECONFIG: cluster().kubeConfigFile },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await kubectl("apply", "-f", project.path("web.yaml"));
    await kubectl("wait", "--for=condition=Ready", "--timeout=100s", "team/web");
    await kubectl("get", "serviceaccount", "web-ci");
    child.kill("SIGTERM");
    expect(await result).toMatchObject({ code: 0, stdout: "Watching Teams.\n" });
  });
});
