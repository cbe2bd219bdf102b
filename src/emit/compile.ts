import { tsMorph } from "./declarations.js";

/** Compiles one module by itself, which works because every export has its type spelled out. */
export function compile(source: string): { js: string; declarations: string } {
  const { ts } = tsMorph();
  const compilerOptions = {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.ESNext,
    newLine: ts.NewLineKind.LineFeed,
    verbatimModuleSyntax: true,
  };
  return {
    js: ts.transpileModule(source, { compilerOptions }).outputText,
    declarations: ts.transpileDeclaration(source, { compilerOptions }).outputText,
  };
}
