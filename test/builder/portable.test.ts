import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/run-program.js";

test("bundled builders run with no Node module and no Node global", async () => {
  const contents = `
    import { Deployment } from "./generated/apps/v1/index.ts";
    import { gadget } from "./test/compat/fixtures/format-1/program/gadget.ts";
    report(Deployment("web", "prod").withSpec({ replicas: 0 }).toJSON().spec.replicas, gadget.toJSON().spec.mode);`;
  const { outputFiles } = await build({
    absWorkingDir: PROJECT_ROOT,
    stdin: { contents, resolveDir: PROJECT_ROOT },
    bundle: true,
    write: false,
    platform: "neutral",
    format: "iife",
    alias: { "gen-applyconfig/codegen-v1": "./src/codegen-v1.ts" },
  });
  const reported: unknown[] = [];
  runInNewContext(outputFiles[0]!.text, { report: (...values: unknown[]) => reported.push(...values) });
  expect(reported).toEqual([0, "Safe"]);
});
