import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { loadAll } from "js-yaml";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/project.js";
import { CORPUS, yamlFiles } from "./corpus-files.js";

interface Crd {
  kind: string;
  spec: { group: string; version: string; names: { kind: string }; versions?: { name: string; served: boolean }[] };
}

const projects = readdirSync(CORPUS).filter((name) => existsSync(join(CORPUS, name, "crds")));
const project = new Project();
afterAll(() => project.remove());
beforeAll(async () => {
  const result = await project.cli(projects.map((name) => join(CORPUS, name, "crds")));
  expect(result).toMatchObject({ code: 0 });
});

const groups = (): string[] => readdirSync(project.path("generated")).filter((name) => /^[a-z].*\./.test(name));

test("every served version of every CRD has its module, and nothing else has", () => {
  const wanted: string[] = [];
  let count = 0;
  for (const file of projects.flatMap((name) => yamlFiles(name, "crds"))) {
    for (const crd of loadAll(readFileSync(file, "utf8")) as (Crd | null)[]) {
      if (crd?.kind !== "CustomResourceDefinition") continue;
      count++;
      const { group, names, version, versions = [{ name: version, served: true }] } = crd.spec;
      for (const { name, served } of versions) if (served) wanted.push(`${group}/${name}/kinds/${names.kind}.ts`);
    }
  }
  const files = readdirSync(project.path("generated"), { recursive: true, encoding: "utf8" });
  expect(count).toBe(2133);
  expect(files.filter((path) => path.includes("/kinds/")).sort()).toEqual(wanted.sort());
});

test("the output passes strict tsc", async () => {
  const isAws = (group: string): boolean => group.endsWith("upbound.io");
  const aws = groups().filter(
    (group) => isAws(group) && (process.env.CORPUS_ALL === "true" || group.startsWith("ec2.")),
  );
  // All of aws is too much for one compiler's heap.
  const batches = [groups().filter((group) => !isAws(group))];
  while (aws.length > 0) batches.push(aws.splice(0, 24));
  expect(batches.length).toBeGreaterThan(1);
  for (const batch of batches) expect(await project.tsc(batch.map((group) => `generated/${group}/**/*`))).toBe("");
});

test("a minified bundle that builds one ServiceMonitor stays under 25 kB", async () => {
  project.write({
    "monitor.ts": `import { ServiceMonitor } from "./generated/monitoring.coreos.com/v1/index.js";
      const monitor = ServiceMonitor("web", "prod").withSpec((spec) =>
        spec.withSelector({ matchLabels: { app: "web" } }).withEndpoints([{ port: "metrics", interval: "30s" }]),
      );
      console.log(JSON.stringify(monitor));`,
  });
  const options = { bundle: true, minify: true, format: "esm", write: false } as const;
  const { outputFiles } = await build({ ...options, entryPoints: [project.path("monitor.ts")] });
  expect(outputFiles[0]!.contents.length).toBeLessThan(25_000);
});
