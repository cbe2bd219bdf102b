import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { loadAll } from "js-yaml";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { outputOf } from "../../support/run-program.js";
import { STRICT_OPTIONS } from "../../support/strict-options.js";
import { frozen } from "../frozen.js";
import { createProject, findNode, pack, runIn, snapshot, userEnvironment } from "./consumer.js";

const FIXTURES = frozen("program");
const TYPESCRIPT = { "5.9": "~5.9", "6.0": "~6.0", "7": "7" };
const TOOLS = ["publint@0.3", "@arethetypeswrong/cli@0.18"];

describeOnCluster("the package, installed outside the checkout", {}, (cluster) => {
  let root: string, tarball: string, tools: string, project: string;

  beforeAll(async () => {
    root = mkdtempSync(join(tmpdir(), "gen-applyconfig-package-"));
    await snapshot(join(root, "repository"));
    tarball = await pack(join(root, "repository"));
    const compilers = Object.entries(TYPESCRIPT).map(([name, range]) => `typescript-${name}@npm:typescript@${range}`);
    tools = await createProject(join(root, "tools"), ...TOOLS, ...compilers);
    project = await createProject(join(root, "from-tarball"), tarball);
    await cluster().installCrds(loadAll(readFileSync(join(FIXTURES, "gadgets.yaml"), "utf8")) as object[]);
  });
  afterAll(() => rmSync(root, { recursive: true, force: true }));

  function run(cwd: string, program: string, ...args: string[]) {
    const env = userEnvironment({
      KUBECONFIG: cluster().kubeConfigFile,
      XDG_CACHE_HOME: join(root, "cache"),
    });
    return outputOf(program, args, { cwd, env, timeout: 300_000 });
  }

  /** Copies the user's program into a folder of its own, with the frozen output or with none. */
  function copyProgram(into: string, name: string, output: "frozen" | "none"): string {
    const folder = join(into, name);
    cpSync(FIXTURES, folder, { recursive: true });
    if (output === "none") rmSync(join(folder, "generated"), { recursive: true });
    return folder;
  }

  async function compile(folder: string, version: string, options: object = {}) {
    const compilerOptions = {
      ...STRICT_OPTIONS,
      rootDir: ".",
      outDir: "out",
      ...options,
    };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    const tsc = join(tools, "node_modules", `typescript-${version}`, "bin", "tsc");
    expect(await runIn(folder, process.execPath, tsc, "--version")).toContain(`Version ${version}.`);
    await runIn(folder, process.execPath, tsc);
  }

  async function expectMainJob(folder: string, node: string, name: string) {
    const printed = await run(folder, node, "--eval", `import("./out/main-job.js").then(({ run }) => run("${name}"))`);
    expect(printed).toBe("9007199254740993n 1 NotFound true\n");
    const { stdout } = await cluster().kubectl(["get", "gadget,deployment", name, "--output=name"]);
    expect(stdout).toBe(`gadget.compat.example.com/${name}\ndeployment.apps/${name}\n`);
  }

  test("publint finds nothing", async () => {
    expect(await runIn(tools, "npx", "--no", "--", "publint", "run", tarball, "--strict")).toContain("All good");
  });

  test("arethetypeswrong finds nothing", async () => {
    const extra = ["--include-entrypoints", "k8s/apps/v1", "--exclude-entrypoints", "config.schema.json"];
    const report = await runIn(tools, "npx", "--no", "--", "attw", tarball, "--profile", "esm-only", ...extra);
    expect(report).toContain("gen-applyconfig/k8s/apps/v1");
  });

  test.each([20, 22])("from `npm pack`, on Node %i, it runs the main job and can be required", async (major) => {
    const node = await findNode(major);
    const folder = copyProgram(project, `node-${major}`, "none");
    const command = join(project, "node_modules", ".bin", "gen-applyconfig");
    await run(folder, node, command, "--cluster", "--include", "compat.example.com");
    await compile(folder, "6.0");
    await expectMainJob(folder, node, `node-${major}`);

    const entries = ["", "/testing", "/generator", "/codegen-v1", "/k8s/core/v1"];
    const source = `for (const entry of ${JSON.stringify(entries)}) require("gen-applyconfig" + entry); process.version`;
    expect(await run(folder, node, "--input-type=commonjs", "--print", source)).toContain(`v${major}.`);
  });

  test("from a git URL, it runs the main job", async () => {
    const installed = await createProject(join(root, "from-git"), `git+${pathToFileURL(join(root, "repository"))}`);
    const folder = copyProgram(installed, "program", "none");
    await run(folder, "npx", "--no", "--", "gen-applyconfig", "gadgets.yaml");
    await compile(folder, "6.0");
    await expectMainJob(folder, process.execPath, "from-git");
  });

  test.each(Object.keys(TYPESCRIPT))(
    "TypeScript %s compiles old and new output, and our own types",
    async (version) => {
      const folder = copyProgram(project, `typescript-${version}`, "frozen");
      await run(
        folder,
        "npx",
        "--no",
        "--",
        "gen-applyconfig",
        "gadgets.yaml",
        "--cluster",
        "--include",
        "apps/v1",
        "--include",
        "compat.example.com",
        "--out",
        "new",
      );
      writeFileSync(
        join(folder, "entries.ts"),
        ["testing", "generator"].map((entry) => `export * from "gen-applyconfig/${entry}";`).join("\n"),
      );
      await compile(folder, version, {
        module: "preserve",
        moduleResolution: "bundler",
        noEmit: true,
      });
      await compile(folder, version);
      await expectMainJob(folder, process.execPath, `typescript-${version.replace(".", "-")}`);
    },
  );

  test("the runtime works with the generator's dependencies deleted", async () => {
    const lean = await createProject(join(root, "lean"), tarball);
    for (const name of [
      "ts-morph",
      "@ts-morph",
      "prettier",
      "js-yaml",
      "commander",
      "chokidar",
      "tinyglobby",
      "picocolors",
    ]) {
      rmSync(join(lean, "node_modules", name), { recursive: true });
    }
    const folder = copyProgram(lean, "program", "frozen");
    await compile(folder, "6.0");
    await expectMainJob(folder, process.execPath, "lean");
  });

  test("a KubeConfig of @kubernetes/client-node 2.x fits, by type and at run time", async () => {
    const folder = await createProject(join(root, "client-node-2"), tarball, "@kubernetes/client-node@2");
    const source = `
      import { KubeConfig } from "@kubernetes/client-node";
      import { createApplier } from "gen-applyconfig";
      import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
      const kubeConfig = new KubeConfig();
      kubeConfig.loadFromDefault();
      console.log((await createApplier({ fieldManager: "test", kubeConfig }).apply(ConfigMap("two", "default"))).outcome);`;
    writeFileSync(join(folder, "main.ts"), source);
    await compile(folder, "6.0", { skipLibCheck: true });
    expect(await run(folder, await findNode(22), "out/main.js")).toBe("created\n");
  });
});
