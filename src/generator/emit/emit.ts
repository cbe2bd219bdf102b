import { createRequire } from "node:module";
import type * as TsMorph from "ts-morph";
import { indexModules } from "../model/index-modules.js";
import { kindModule } from "../model/kind-module.js";
import { META_MODULE } from "../model/module-paths.js";
import type { IndexedKind, IndexModule, KindNames, SourceKind, TypeModule } from "../model/type-model.js";
import { checkInstalled } from "../optional-package.js";
import { Declarations } from "./declarations.js";
import { declareKind } from "./kind-declarations.js";
import { ModuleContext, type EmitOptions } from "./module-context.js";
import { declareNested } from "./nested-declarations.js";
import { template } from "./templates.js";

/** Texts by their path in the output folder. */
export type Files = Map<string, string>;

/** The module of one kind of a CRD. */
export function emitKind(kind: SourceKind, options: EmitOptions): Files {
  const module = kindModule(kind);
  return new Map(filesOf(module.path, declarationsOf(module, options), options));
}

/** Every version's index, which holds its built-in kinds and passes on those of its CRDs. */
export function emitIndexes(
  builtIns: readonly SourceKind[],
  customs: readonly IndexedKind[],
  options: EmitOptions,
): Files {
  const sources = new Map<string, string[]>();
  for (const module of indexModules(builtIns, customs)) {
    sources.set(module.path, [...declarationsOf(module, options), ...reexportsOf(module, options)]);
  }
  if (builtIns.length > 0) {
    sources.set(META_MODULE, [...(sources.get(META_MODULE) ?? [template("imports.ts")]), template("meta.ts")]);
  }
  return new Map([...sources].flatMap(([path, sections]) => filesOf(path, sections, options)));
}

/** Files that only help, and that give way to a user's own of the same name. */
export function emitExtras({ emit }: EmitOptions): Files {
  const files = new Map([["README.md", template("README.md")]]);
  if (emit === "ts") return files;
  return files.set("package.json", template(emit === "js" ? "package.json.txt" : "package.commonjs.json.txt"));
}

function declarationsOf(module: TypeModule, options: EmitOptions): string[] {
  if (module.kinds.length + module.types.length === 0) return [];
  const context = new ModuleContext(module, options);
  const out = new Declarations();
  for (const kind of module.kinds) declareKind(out, kind, context);
  for (const type of module.types) declareNested(out, type, context);
  return [[template("imports.ts").trimEnd(), ...context.imports(), ""].join("\n"), `${out.toString()}\n`];
}

function reexportsOf(module: IndexModule, options: EmitOptions): string[] {
  const context = new ModuleContext(module, options);
  const typesOf = ({ config, builder, status }: KindNames): string[] =>
    status ? [config, builder, status.config, status.builder] : [config, builder];
  return module.reexports.map(({ path, own, exported }) => {
    const aliases = typesOf(exported);
    const types = typesOf(own).map(
      (name, index) => `  type ${name}${aliases[index] === name ? "" : ` as ${aliases[index]}`},\n`,
    );
    return `export {\n  ${own.object},\n${types.join("")}} from ${context.specifier(path)};\n`;
  });
}

function filesOf(path: string, sections: readonly string[], { emit }: EmitOptions): [string, string][] {
  if (emit === "ts") return [[`${path}.ts`, [template("header.ts"), ...sections].join("\n")]];
  const header = `${template("header.ts")}\n`;
  const { js, declarations } = compile(sections.join("\n"), emit);
  return [
    [`${path}.js`, header + js],
    [`${path}.d.ts`, header + declarations],
  ];
}

/** Compiles one module by itself, which works because every export has its type spelled out. */
function compile(source: string, format: "js" | "cjs"): { js: string; declarations: string } {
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
