import { ESLint } from "eslint";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/run-program.js";

const eslint = new ESLint({ cwd: PROJECT_ROOT, overrideConfig: tseslint.configs.disableTypeChecked as never });

async function complaints(file: string, code: string): Promise<string> {
  const [result] = await eslint.lintText(code, { filePath: `src/${file}` });
  const messages = result!.messages.filter(({ ruleId }) => ruleId === null || /import/.test(ruleId));
  return messages.map(({ message }) => message).join("\n");
}

test.for([
  ["cluster/new.ts", 'import "../runtime/applier.js";', "runtime may import cluster, but not the reverse"],
  ["runtime/plan/new.ts", 'import "../skip/skipper.js";', "skip may import plan, but not the reverse"],
  ["runtime/skip/new.ts", 'import type { A } from "../writer/writer.js";', "writer may import skip"],
  ["generator/new.ts", 'await import("../tools/lint/lint.js");', "tools may import generator"],
  ["generator/emit/new.ts", 'export * from "../../cli/terminal.js";', "cli may import generator"],
  ["unheard-of/new.ts", 'import "../base/json.js";', "Give src/unheard-of its place"],
  ["builder/state.ts", 'import type { A } from "./builder.js";', "A cycle in src/builder: state.ts → builder.ts"],
  ["builder/state.ts", 'type A = import("./builder.js").A;', "A cycle in src/builder"],
  ["http/api-error.ts", 'import "./credentials/new.js";', "A cycle in src/http: api-error.ts → credentials"],
  ["controller/new.ts", 'import "../index.js";', "Entry points are for users"],
  ["controller/cache/new.ts", 'import "../loop/queue.js";', "loop may import cache"],
  ["runtime/new.ts", 'import "../index.js";', "Entry points are for users"],
  ["runtime/new.ts", 'import "ts-morph";', "none of the generator's dependencies"],
  ["merge/new.ts", 'import "node:fs";', "without Node"],
] as const)("the linter refuses, in %s: %s", async ([file, code, complaint]) => {
  expect(await complaints(file, code)).toContain(complaint);
});

test.for([
  ["controller/new.ts", 'import "../runtime/core.js"; import "../base/json.js";'],
  ["runtime/skip/new.ts", 'import "../../cluster/objects.js";'],
] as const)("the linter allows, in %s: %s", async ([file, code]) => {
  expect(await complaints(file, code)).toBe("");
});
