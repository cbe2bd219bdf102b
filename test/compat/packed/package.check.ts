import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { ENTRY_POINTS, EVERY_ENTRY_POINT, specifierOf } from "../entry-points.js";
import { createProject, findNode, runIn, TYPESCRIPT } from "./consumer.js";
import * as user from "./user.js";

const { COMMAND, compile, copyProgram, expectMainJob, plain, root, runOn, tarball, tools, writeFiles } = user;

test("the package exports each entry point, and no other", () => {
  const { exports } = JSON.parse(readFileSync(join(plain, "node_modules/gen-applyconfig/package.json"), "utf8"));
  const offered = Object.keys(exports).filter((path) => !/\*|\.json$/.test(path));
  expect(offered.map((path) => join("gen-applyconfig", path)).sort()).toEqual(ENTRY_POINTS.map(specifierOf).sort());
});

test("publint finds nothing", async () => {
  expect(await runIn(tools, "npx", "--no", "--", "publint", "run", tarball, "--strict")).toContain("All good");
});

test("arethetypeswrong finds nothing, however modules are resolved", async () => {
  const report = await runIn(tools, "npx", "--no", "--", "attw", tarball, "--include-entrypoints", "k8s/apps/v1");
  expect(report).toContain("gen-applyconfig/k8s/apps/v1");
  expect(report).toContain("No problems found");
});

describeOnCluster("a plain install", user.WITH_GADGETS, (cluster) => {
  test.each([20, 22, 24])(
    "on Node %i, it generates and runs the main job, and `require` gives no second copy",
    async (major) => {
      const node = await findNode(major);
      const folder = copyProgram(join(plain, `node-${major}`), "none");
      const command = join(plain, "node_modules", ".bin", "gen-applyconfig");
      await runOn(cluster(), folder, node, command, "--cluster", "--include", "compat.example.com");
      await compile(folder, "6.0");
      await expectMainJob(cluster(), folder, `node-${major}`, [node]);

      const source = `
      for (const entry of ${JSON.stringify([...ENTRY_POINTS.map(specifierOf), "gen-applyconfig/k8s/core/v1"])}) {
        const required = Object.values(require(entry))[0];
        import(entry).then((imported) => assert(Object.values(imported).includes(required), entry));
      }
      process.version`;
      expect(await runIn(folder, node, "--input-type=commonjs", "--print", source)).toContain(`v${major}.`);
    },
  );

  test("it writes formatted JavaScript and converts, with no further step", async () => {
    const manifest = JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: "web" } });
    const folder = writeFiles(copyProgram(join(plain, "optional"), "none"), { "web.json": manifest });
    await runIn(folder, "npx", ...COMMAND, "gadgets.yaml", "--emit", "js", "--format");
    expect(readFileSync(join(folder, "generated/compat.example.com/v1/index.js"), "utf8")).toContain("Gadget");
    expect(await runIn(folder, "npx", ...COMMAND, "convert", "web.json")).toContain('Namespace("web")');
  });

  test("from a git URL, it runs the main job", async () => {
    const installed = await createProject(join(root, "from-git"), `git+${pathToFileURL(join(root, "repository"))}`);
    const folder = copyProgram(join(installed, "program"), "none");
    await runIn(folder, "npx", ...COMMAND, "gadgets.yaml");
    await compile(folder, "6.0");
    await expectMainJob(cluster(), folder, "from-git");
    const required = ["--no-experimental-require-module", "--print", 'require.resolve("gen-applyconfig")'];
    expect(await runIn(folder, process.execPath, ...required)).toContain("index.cjs");
  });

  test.each(Object.keys(TYPESCRIPT))(
    "TypeScript %s compiles old and new output, and our own types",
    async (version) => {
      const folder = copyProgram(join(plain, `typescript-${version}`), "frozen");
      const sources = ["gadgets.yaml", "--cluster", "--include", "apps/v1", "--include", "compat.example.com"];
      await runOn(cluster(), folder, "npx", ...COMMAND, ...sources, "--out", "new");
      writeFiles(folder, { "entries.ts": EVERY_ENTRY_POINT });
      await compile(folder, version, { module: "preserve", moduleResolution: "bundler", noEmit: true });
      await compile(folder, version);
      await expectMainJob(cluster(), folder, `typescript-${version.replace(".", "-")}`);
    },
  );

  test.each([1, 2])("a KubeConfig of @kubernetes/client-node %i.x fits, by type and at run time", async (major) => {
    const folder = await createProject(join(root, `client-node-${major}`), tarball, `@kubernetes/client-node@${major}`);
    const source = `
      import { KubeConfig } from "@kubernetes/client-node";
      import { createApplier } from "gen-applyconfig";
      import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
      const kubeConfig = new KubeConfig();
      kubeConfig.loadFromDefault();
      const applier = createApplier({ fieldManager: "test", kubeConfig });
      console.log((await applier.apply(ConfigMap("client-${major}", "default"))).outcome);`;
    await compile(writeFiles(folder, { "main.ts": source }), "6.0", { skipLibCheck: true });
    expect(await runOn(cluster(), folder, await findNode(22), "out/main.js")).toBe("created\n");
  });
});
