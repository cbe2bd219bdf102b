import { readFileSync, rmSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { testProject } from "../support/test-project.js";
import { frozen } from "./frozen.js";
import { checkOfModule, checkOfReport } from "./stand-ins.js";
import { readWidenings } from "./widenings.js";

const OPTIONS = { noUnusedLocals: false, verbatimModuleSyntax: false, skipLibCheck: true, lib: ["es2023", "dom"] };

test("today's types stand in for the released ones", { tags: ["slow"] }, async () => {
  const check = checkOfReport(readFileSync(frozen("public-api.txt"), "utf8"), readWidenings());
  expect(check.match(/ satisfies /g)!.length).toBeGreaterThan(200);
  expect(await testProject({ "api.ts": check }).tsc(["api.ts"], OPTIONS)).toBe("");
});

test("today's built-in kinds stand in for the released ones, name by name", { tags: ["slow"] }, async () => {
  const modules: Record<string, string> = JSON.parse(
    gunzipSync(readFileSync(frozen("k8s-declarations.json.gz"))).toString(),
  );
  const isRecorded = readWidenings();
  // A correction: no server sends a counter that needs a bigint, and the type kept replies out of arithmetic.
  const corrected = (text: string) =>
    text.replace(/\b((?:observedGeneration|generation|count|resourceSliceCount)\??: number) \| bigint;/g, "$1;");
  const files = Object.entries(modules).map(([entry, text]) => [
    `${entry}.ts`,
    checkOfModule(entry, corrected(text), isRecorded),
  ]);
  expect(files).toHaveLength(35);
  const errors = await testProject(Object.fromEntries(files)).tsc(["k8s"], OPTIONS);
  expect(errors.slice(0, 8000)).toBe("");
});

test("the check tells a break from a widening", { tags: ["slow"] }, async () => {
  const breaks = {
    "export-gone": ["interface A { a: 1 }", "interface B { a: 1 }"],
    "value-gone": ["declare const A: 1", "type A = 1"],
    "optional-member-gone": ["interface AOptions { a?: 1; b?: 1 }", "interface AOptions { a?: 1 }"],
    "option-required": ["interface AOptions { a?: 1 }", "interface AOptions { a?: 1; b: 1 }"],
    "setter-narrowed": ["interface ABuilder { with(a: 1 | 2): void }", "interface ABuilder { with(a: 1): void }"],
    "result-widened": ["interface AResult { a: 1 }", "interface AResult { a: 1 | 2 }"],
    "union-grown": ["type A = 1 | 2", "type A = 1 | 2 | 3"],
    "method-to-implement": ["interface A { a(): void }", "interface A { a(): void; b(): void }"],
    "parameter-required": ["declare function f(a: 1): void", "declare function f(a: 1, b: 1): void"],
    "constructor-changed": ["declare class A { constructor(a: 1) }", "declare class A { constructor(a: 2) }"],
    "not-on-record": ["interface BOptions { a?: 1 }", "interface BOptions { a?: 1 | 2 }"],
  };
  const widenings = {
    "on-record": ["interface AOptions { a?: 1 }", "interface AOptions { a?: 1 | 2; b?: 1 }"],
    overload: ["interface ABuilder { with(a: 1): void }", "interface ABuilder { with(a: 2): void; with(a: 1): void }"],
  };
  const isRecorded = readWidenings("k8s/A*: for this test");
  const project = testProject();
  rmSync(project.path("node_modules/gen-applyconfig"));
  for (const [name, [released, today]] of Object.entries({ ...breaks, ...widenings })) {
    project.write({
      [`node_modules/gen-applyconfig/${name}.d.ts`]: `export ${today}`,
      [`${name}.ts`]: checkOfModule(name, released!, isRecorded),
    });
  }
  const errors = await project.tsc(["*.ts"], { ...OPTIONS, module: "preserve" });
  expect([...new Set(errors.match(/^[\w-]+(?=\.ts\()/gm))].sort()).toEqual(Object.keys(breaks).sort());
});
