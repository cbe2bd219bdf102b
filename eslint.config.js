import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";
import { importOrder } from "./.ci/import-order.js";

/** Builders run in any JavaScript runtime, so these folders import no package and no Node module. */
const portable = ["base", "schema", "fieldpath", "merge", "builder", "built-ins"];
const runtime = [...portable, "openapi", "http", "cluster", "runtime"];

/** The parts of a folder, lowest first. A part imports only those before it. */
const orders = {
  src: [...runtime, "controller", "reader", "testing", "generator", "tools", "cli"],
  "src/runtime": [
    "quirks",
    "intent",
    "helpers",
    "readiness",
    "ownership",
    "plan",
    "skip",
    "writer",
    "migration",
    "strategy",
    "operations",
    "groups",
    "applier.ts",
    "call-checks.ts",
    "core.ts",
    "create-applier.ts",
  ],
  "src/controller": ["cache", "children", "production", "loop"],
  "src/generator": ["loader", "model", "emit", "output", "config", "generation.ts", "generate.ts"],
};

const generatorPackages = "^(ts-morph|prettier|yaml|commander|chokidar|tinyglobby|picocolors)(/|$)";

/** What a folder may not import, although the order would allow it. */
function restrictions(layer) {
  const patterns = [];
  const forbid = (regex, message) => patterns.push({ regex, message });
  const folders = (names) => `^(\\.\\./)+(${names.join("|")})/`;

  forbid("^(\\.\\./)+(index|generator|manifests|testing|controller|codegen-v1)\\.js$", "Entry points are for users.");
  forbid(folders(["controller", "testing"].filter((name) => name !== layer)), "Only its own entry point loads this.");
  if (portable.includes(layer)) forbid("^[^.]", "Builders must run without Node.");
  else if ([...runtime, "controller", "testing"].includes(layer)) {
    forbid(generatorPackages, "The runtime loads none of the generator's dependencies.");
  }
  return { files: [`src/${layer}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

const TIME = "Take time from a Clock (base/clock.ts), so that a test can replace it.";
const CHANCE = "Take chance from a Random (base/random.ts), so that a test can seed it.";
const timers = "/^set(Timeout|Interval|Immediate)$/";
const randomIds = "/^(random(UUID|Bytes|Int|Fill|FillSync)|getRandomValues)$/";

/** With the clock and the source of chance swapped, a run must repeat exactly. So these folders use no other. */
const repeatable = {
  files: [...runtime, "controller", "testing/fake"].map((folder) => `src/${folder}/**`),
  ignores: ["src/base/clock.ts", "src/base/random.ts"],
  rules: {
    "no-restricted-syntax": [
      "error",
      ...[
        `Identifier[name=${timers}]`,
        "Identifier[name='performance']",
        "MemberExpression[object.name='Date'][property.name='now']",
        "NewExpression[callee.name='Date'][arguments.length=0]",
        "CallExpression[callee.name='Date']",
        "MemberExpression[object.name='process'][property.name=/^(hrtime|uptime)$/]",
        "MemberExpression[object.name='AbortSignal'][property.name='timeout']",
        ":matches(ImportDeclaration, ImportExpression)[source.value=/^(node:)?timers/]",
      ].map((selector) => ({ selector, message: TIME })),
      ...["MemberExpression[object.name='Math'][property.name='random']", `Identifier[name=${randomIds}]`].map(
        (selector) => ({ selector, message: CHANCE }),
      ),
    ],
  },
};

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
  {
    files: ["src/**/*.ts"],
    plugins: { local: { rules: { "import-order": importOrder(import.meta.dirname, orders) } } },
    rules: { "local/import-order": "error" },
  },
  orders.src.map(restrictions),
  repeatable,
);
