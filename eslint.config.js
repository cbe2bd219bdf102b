import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

const engine = ["base", "schema", "fieldpath", "merge"];
const runtime = [...engine, "builder", "openapi", "http", "cluster", "runtime"];

/** Imports go one way: each folder of `src` and the folders that it may import. */
const layers = {
  base: [],
  schema: ["base"],
  fieldpath: ["base", "schema"],
  merge: ["base", "schema", "fieldpath"],
  builder: engine,
  openapi: ["base", "schema"],
  http: engine,
  cluster: [...engine, "openapi", "http"],
  runtime: runtime,
  reader: runtime,
  testing: [...runtime, "reader"],
  generator: [...runtime, "reader", "tools"],
  tools: [...runtime, "reader", "generator"],
  cli: [...runtime, "reader", "generator", "tools"],
};

/** Builders run in any JavaScript runtime, so these folders import no package and no Node module. */
const portable = [...engine, "builder"];
const generatorPackages =
  "^(ts-morph|code-block-writer|prettier|js-yaml|commander|chokidar|tinyglobby|picocolors)(/|$)";

function importRules(layer) {
  const forbidden = Object.keys(layers).filter((other) => other !== layer && !layers[layer].includes(other));
  const patterns = [];
  if (forbidden.length > 0) {
    const message = `${layer}/ may import only: ${layers[layer].join(", ") || "nothing"}.`;
    patterns.push({ regex: `^(\\.\\./)+(${forbidden.join("|")})/`, message });
  }
  patterns.push({ regex: "^(\\.\\./)+(index|generator|testing|codegen-v1)\\.js$", message: "Not an entry point." });
  if (portable.includes(layer)) patterns.push({ regex: "^[^.]", message: "Builders must run without Node." });
  else if ([...runtime, "testing"].includes(layer)) {
    patterns.push({ regex: generatorPackages, message: "The runtime loads none of the generator's dependencies." });
  }
  return { files: [`src/${layer}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  { ignores: ["dist", "**/generated", "templates", "test/**/fixtures", "**/.scratch"] },
  js.configs.recommended,
  tseslint.configs.strict,
  { rules: { "no-undef": "off", "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  {
    files: ["src/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  { files: ["test/**", "bench/**", "**/*.test.ts"], rules: { "@typescript-eslint/no-non-null-assertion": "off" } },
  Object.keys(layers).map(importRules),
);
