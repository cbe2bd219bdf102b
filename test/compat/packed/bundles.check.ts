import { statSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { runIn } from "./consumer.js";
import { COMMAND, copyProgram, plain, root, runOn, writeFiles } from "./user.js";

const APPLY = `
  const name = process.argv[2];
  const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: "web:1" }] } };
  createApplier({ fieldManager: "bundle" })
    .apply(Deployment(name, "default").withSpec({ selector: { matchLabels: { name } }, template }))
    .then(({ outcome }) => console.log(outcome));`;

const PROGRAMS = {
  "imports.js": `import { createApplier } from "gen-applyconfig";
    import { Deployment } from "gen-applyconfig/k8s/apps/v1";${APPLY}`,
  "requires.cjs": `const { createApplier } = require("gen-applyconfig");
    const { Deployment } = require("gen-applyconfig/k8s/apps/v1");${APPLY}`,
};

/** Bundles to a folder from which no package can be found, and resolves with the file and its size. */
async function bundle(entry: string, name: string, format: "esm" | "cjs") {
  const outfile = join(root, "bundles", `${name}.${format === "esm" ? "mjs" : "cjs"}`);
  const { warnings } = await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    minify: true,
    platform: "node",
    format,
  });
  expect(warnings).toEqual([]);
  const { size } = statSync(outfile);
  console.log(`${name}: ${size} bytes`);
  return { outfile, size };
}

describeOnCluster("a program that applies one object", {}, (cluster) => {
  test.for([
    ["imports.js", "esm"],
    ["imports.js", "cjs"],
    ["requires.cjs", "cjs"],
  ] as const)("%s, bundled as %s, runs and is at most 400 kB", async ([file, format]) => {
    const name = `${file.split(".")[0]}-${format}`;
    const { outfile, size } = await bundle(join(writeFiles(join(plain, "bundled"), PROGRAMS), file), name, format);
    expect(await runOn(cluster(), root, process.execPath, outfile, name)).toBe("created\n");
    expect((await cluster().kubectl(["get", "deployment", name])).code).toBe(0);
    expect(size).toBeLessThanOrEqual(400_000);
  });
});

test.for([
  ["Gadget", "./generated/compat.example.com/v1/index.js"],
  ["ConfigMap", "gen-applyconfig/k8s/core/v1"],
] as const)("a bundle that builds one %s is under 25 kB", async ([kind, module]) => {
  const folder = writeFiles(copyProgram(join(plain, `one-${kind}`), "none"), {
    "main.js": `import { ${kind} } from "${module}"; console.log(${kind}("a", "b").withLabels({ a: "1" }).toJSON().kind);`,
  });
  await runIn(folder, "npx", ...COMMAND, "gadgets.yaml");
  const { outfile, size } = await bundle(join(folder, "main.js"), kind, "esm");
  expect(await runIn(root, process.execPath, outfile)).toBe(`${kind}\n`);
  expect(size).toBeLessThan(25_000);
});
