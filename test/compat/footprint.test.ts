import { runInNewContext } from "node:vm";
import { build, type BuildOptions } from "esbuild";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/run-program.js";

const common = {
  absWorkingDir: PROJECT_ROOT,
  bundle: true,
  write: false,
  logLevel: "silent",
} satisfies BuildOptions;

/** The packages that an entry point can load, at once or later. */
async function packagesOf(entry: string): Promise<string[]> {
  const { metafile } = await build({
    ...common,
    entryPoints: [entry],
    format: "esm",
    packages: "external",
    metafile: true,
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports.map(({ path }) => path));
  return [...new Set(imports.filter((path) => !path.startsWith("node:")))];
}

test("the runtime can load none of the generator's dependencies", async () => {
  const runtime = new Set([...(await packagesOf("src/index.ts")), ...(await packagesOf("src/testing.ts"))]);
  // Each of these serves kubeconfigs, the memory of applies or `toYaml`.
  expect([...runtime].sort()).toEqual(["js-yaml", "lru-cache"]);
  expect(await packagesOf("src/generator.ts")).toContain("js-yaml");
});

test("bundled builders run with no Node module and no Node global", async () => {
  const contents = `
    import { Deployment } from "./generated/apps/v1/index.ts";
    import { gadget } from "./test/compat/fixtures/0.1.0/program/gadget.ts";
    report(Deployment("web", "prod").withSpec({ replicas: 0 }).toJSON().spec.replicas, gadget.toJSON().spec.mode);`;
  const { outputFiles } = await build({
    ...common,
    stdin: { contents, resolveDir: PROJECT_ROOT },
    platform: "neutral",
    format: "iife",
    alias: { "gen-applyconfig/codegen-v1": "./src/codegen-v1.ts" },
  });
  const reported: unknown[] = [];
  runInNewContext(outputFiles[0]!.text, {
    report: (...values: unknown[]) => reported.push(...values),
  });
  expect(reported).toEqual([0, "Safe"]);
});
