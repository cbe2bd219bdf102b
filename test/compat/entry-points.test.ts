import { build, type Metafile } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/run-program.js";
import { ENTRY_POINTS } from "./entry-points.js";

const BUILDERS = ["base", "schema", "fieldpath", "merge", "builder"];
const RUNTIME = [...BUILDERS, "built-ins", "openapi", "http", "cluster", "runtime", "lru-cache", "diff"];
const READER = ["reader", "js-yaml", "tinyglobby"];

/** The folders of `src` and the packages that each entry point may load when it is imported, and only when needed. */
const ALLOWED: Record<string, { atOnce: string[]; later: string[] }> = {
  "codegen-v1": { atOnce: BUILDERS, later: [] },
  index: { atOnce: RUNTIME, later: ["js-yaml"] },
  controller: { atOnce: [...RUNTIME, "controller"], later: ["js-yaml"] },
  manifests: { atOnce: [...RUNTIME, ...READER], later: [] },
  testing: { atOnce: [...RUNTIME, ...READER, "re2js", "testing"], later: [] },
  generator: { atOnce: [...RUNTIME, ...READER, "generator"], later: ["prettier"] },
};

let modules: Metafile["inputs"];
beforeAll(async () => {
  const { metafile } = await build({
    absWorkingDir: PROJECT_ROOT,
    entryPoints: ENTRY_POINTS.map((entry) => `src/${entry}.ts`),
    outdir: "unused",
    bundle: true,
    write: false,
    format: "esm",
    packages: "external",
    metafile: true,
  });
  modules = metafile.inputs;
});

function loadedBy(entry: string, when: "at once" | "ever"): string[] {
  const loaded = new Set([`src/${entry}.ts`]);
  for (const file of loaded) {
    for (const { path, kind } of modules[file]?.imports ?? []) {
      if (when === "ever" || kind !== "dynamic-import") loaded.add(path);
    }
  }
  const parts = [...loaded].slice(1).map((path) => (path.startsWith("src/") ? path.split("/")[1]! : path));
  return [...new Set(parts)].filter((part) => !part.startsWith("node:"));
}

test.for(ENTRY_POINTS)("%s loads only what it needs", (entry) => {
  const { atOnce, later } = ALLOWED[entry]!;
  expect(loadedBy(entry, "at once")).toContain("base");
  expect(loadedBy(entry, "at once").filter((part) => !atOnce.includes(part))).toEqual([]);
  expect(loadedBy(entry, "ever").filter((part) => ![...atOnce, ...later].includes(part))).toEqual([]);
});
