import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { runCommand } from "../../support/run-program.js";
import { createProject, runIn, userEnvironment } from "./consumer.js";
import { COMMAND, compile, copyProgram, expectMainJob, root, tarball, WITH_GADGETS, writeFiles } from "./user.js";

test.for(["--include=optional", "--omit=optional"])("installing with %s prints no warning", async (flag) => {
  const cwd = writeFiles(join(root, `quiet${flag}`), { "package.json": "{}" });
  const args = ["install", "--no-audit", "--no-fund", "--loglevel=warn", "--engine-strict", flag, tarball];
  expect(await runCommand("npm", args, { cwd, env: userEnvironment() })).toMatchObject({ code: 0, stderr: "" });
});

describeOnCluster("an install with --omit=optional", WITH_GADGETS, (cluster) => {
  let lean: string;
  beforeAll(async () => {
    lean = await createProject(join(root, "lean"), "--omit=optional", tarball);
  });

  test("takes at most 15 MB, in blocks of 4 KiB, and holds no compiler and no other client", () => {
    const modules = join(lean, "node_modules");
    const entries = readdirSync(modules, { recursive: true, encoding: "utf8" });
    const sizes = entries
      .map((entry) => lstatSync(join(modules, entry)))
      .map((stats) => (stats.isFile() ? stats.size : 0));
    const bytes = sizes.reduce((sum, size) => sum + size);
    const onDisk = sizes.reduce((sum, size) => sum + Math.max(1, Math.ceil(size / 4096)) * 4096, 0);
    console.log(`${bytes} bytes, ${onDisk} on disk`);
    expect(onDisk).toBeLessThanOrEqual(15e6);
    for (const name of ["ts-morph", "prettier", "yaml", "@kubernetes/client-node"]) {
      expect(existsSync(join(modules, name)), name).toBe(false);
    }
  });

  test("applies, with old output and with its own", async () => {
    const folder = copyProgram(join(lean, "program"), "frozen");
    await compile(folder, "6.0");
    await expectMainJob(cluster(), folder, "old");
    await runIn(folder, "npx", ...COMMAND, "gadgets.yaml");
    await compile(folder, "6.0");
    await expectMainJob(cluster(), folder, "new");
  });

  test("says what to install for the rest, and that advice works", async () => {
    const manifest = JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: "web" } });
    const cwd = writeFiles(copyProgram(join(lean, "optional"), "none"), { "web.json": manifest });
    const needs = [
      ["prettier", "gadgets.yaml", "--format"],
      ["ts-morph", "gadgets.yaml", "--emit", "js"],
      ["ts-morph", "convert", "web.json"],
    ];
    for (const [name, ...args] of needs) {
      const { code, stderr } = await runCommand("npx", [...COMMAND, ...args], { cwd, env: userEnvironment() });
      expect(stderr).toContain(`package ${name}, which is not installed. Run "npm install --include=optional"`);
      expect([code, stderr.trim().split("\n").length, existsSync(join(cwd, "generated"))]).toEqual([2, 1, false]);
    }
    await runIn(lean, "npm", "install", "--include=optional", "--no-audit");
    for (const [, ...args] of needs) await runIn(cwd, "npx", ...COMMAND, ...args);
    expect(readFileSync(join(cwd, "generated/compat.example.com/v1/index.js"), "utf8")).toContain("Gadget");
  });
});
