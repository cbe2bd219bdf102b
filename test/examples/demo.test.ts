// @module-tag slow
import { expect, test } from "vitest";
import { outputOf, PROJECT_ROOT, runProgram } from "../support/run-program.js";

test("the demo prints the sparse patch, and two managers sharing an object", async () => {
  const { stdout, code } = await runProgram('await import("./examples/demo/main.ts")');
  expect(code).toBe(0);
  expect(stdout).toContain("spec:\n  eviction: lru\n  persistent: false\n  clients:\n  - name: web\n\n");
  expect(stdout).toMatch(/spec.eviction +operator\n.*\n +spec.replicas +scaler/);
  expect(stdout).toContain("reconciles again: skipped");
});

test("the examples type-check", async () => {
  expect(
    await outputOf(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "examples"], { cwd: PROJECT_ROOT }),
  ).toBe("");
});
