import { createRequire } from "node:module";
import type * as TsMorph from "ts-morph";
import { checkInstalled } from "../optional-package.js";

/** Compiles one module by itself, which works because every export has its type spelled out. */
export function compile(source: string, format: "js" | "cjs"): { js: string; declarations: string } {
  checkInstalled("ts-morph", "Writing JavaScript");
  // Loaded on first use, and with `require`, since `import` would also scan its source for exports.
  const { ts } = createRequire(import.meta.url)("ts-morph") as typeof TsMorph;
  const compilerOptions = {
    target: ts.ScriptTarget.ES2022,
    module: format === "js" ? ts.ModuleKind.ESNext : ts.ModuleKind.CommonJS,
    newLine: ts.NewLineKind.LineFeed,
    verbatimModuleSyntax: format === "js",
  };
  return {
    js: ts.transpileModule(source, { compilerOptions }).outputText,
    declarations: ts.transpileDeclaration(source, { compilerOptions }).outputText,
  };
}
