// @module-tag slow
import { existsSync, renameSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Project } from "../support/project.js";
import { sampleCrd, text } from "../support/sample-crds.js";
import { testProject, yamlOf } from "../support/test-project.js";
import { startWatching } from "../support/watching.js";

const withField = (field: string, kind = "A") => yamlOf(sampleCrd(kind, { [field]: text }));
const moduleOf = (kind: string) => `generated/example.com/v1/kinds/${kind}.ts`;
const has =
  (project: Project, kind: string, words = "") =>
  () =>
    existsSync(project.path(moduleOf(kind))) && project.read(moduleOf(kind)).includes(words);

test.each(["crds", "crds/a.yaml", "crds/*.yaml"])(
  "follows saves by rename, and a fault that is corrected, in %s",
  async (source) => {
    const project = testProject({ "crds/a.yaml": withField("first") });
    const watcher = await startWatching(project, [source]);
    for (const field of ["second", "third"]) {
      project.write({ "crds/.a.swp": withField(field) });
      renameSync(project.path("crds/.a.swp"), project.path("crds/a.yaml"));
      await watcher.until(field, has(project, "A", field));
    }
    project.write({ "crds/a.yaml": "a: [" });
    await watcher.said("invalid YAML");
    expect(project.read(moduleOf("A"))).toContain("third");
    project.write({ "crds/a.yaml": withField("fourth") });
    await watcher.until("fourth", has(project, "A", "fourth"));
    expect((await watcher.interrupt()).code).toBe(0);
  },
);

test("follows new and deleted files, a folder that is made again, and the config", async () => {
  const project = testProject({
    "crds/a.yaml": withField("a"),
    "more/c.yaml": withField("c", "C"),
    "gen-applyconfig.yaml": "sources: [crds]",
  });
  const watcher = await startWatching(project, []);
  project.write({ "crds/new/b.yaml": withField("b", "B") });
  await watcher.until("B", has(project, "B"));
  rmSync(project.path("crds/a.yaml"));
  await watcher.until("A to go", () => !existsSync(project.path(moduleOf("A"))));
  rmSync(project.path("crds"), { recursive: true });
  await watcher.said("no such file or folder");
  project.write({ "crds/a.yaml": withField("back") });
  await watcher.until("A", has(project, "A", "back"));
  project.write({ "gen-applyconfig.yaml": "sources: [crds, more]" });
  await watcher.until("C", has(project, "C"));
  project.write({ "more/c.yaml": withField("later", "C") });
  await watcher.until("the edit", has(project, "C", "later"));
});

test("follows the sources of every target, and a target that is added", async () => {
  const config = "targets:\n- {out: gen/a, sources: [a]}\n- {out: gen/b, sources: [b]}\n";
  const project = testProject({
    "a/a.yaml": withField("a"),
    "b/a.yaml": withField("b"),
    "c/a.yaml": withField("c"),
    "gen-applyconfig.yaml": config,
  });
  const watcher = await startWatching(project, []);
  project.write({ "gen-applyconfig.yaml": `${config}- {out: gen/c, sources: [c]}\n` });
  for (const name of ["c", "b", "a"]) {
    const file = `gen/${name}/example.com/v1/kinds/A.ts`;
    await watcher.until(file, () => existsSync(project.path(file)));
    project.write({ [`${name}/a.yaml`]: withField("edited") });
    await watcher.until("the edit", () => project.read(file).includes("edited"));
  }
});

test("a fault in a folder that holds the output does not set off run after run", async () => {
  const project = testProject({ "a.yaml": "a: [" });
  const watcher = await startWatching(project, [".", "-o", "src/generated"]);
  await sleep(1000);
  expect((await watcher.interrupt()).stderr.match(/invalid YAML/g)).toHaveLength(1);
});
