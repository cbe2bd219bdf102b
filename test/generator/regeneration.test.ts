import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Document } from "../../src/reader/document.js";
import { sampleCrd, text } from "../support/sample-crds.js";
import { generateIn, testProject, yamlOf } from "../support/test-project.js";

const MANIFEST = ".gen-applyconfig-files";
const [A, B, INDEX] = ["example.com/v1/kinds/A.ts", "other.io/v1/kinds/B.ts", "example.com/v1/index.ts"];
const [a, b] = [sampleCrd("A"), sampleCrd("B", undefined, { group: "other.io" })];

async function generated() {
  const project = testProject({ "crds/a.yaml": yamlOf(a), "crds/b.yaml": yamlOf(b) });
  await generateIn(project);
  return { project, before: project.snapshot() };
}

function countParses(): () => number {
  const spy = vi.spyOn(Document.prototype, "parse");
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.length;
}

test("unchanged inputs are neither parsed nor written again", async () => {
  const { project } = await generated();
  const parses = countParses();
  const { mtimeMs } = statSync(project.path(`generated/${B}`));
  expect(await generateIn(project)).toMatchObject({ stale: false, written: [], kinds: 2 });
  expect(parses()).toBe(0);
  project.write({ "crds/a.yaml": yamlOf(sampleCrd("A", { other: text })) });
  expect(await generateIn(project)).toMatchObject({ written: [A], removed: [] });
  expect(parses()).toBe(1);
  expect(statSync(project.path(`generated/${B}`)).mtimeMs).toBe(mtimeMs);
});

test("an edited or missing file is noticed, even with its size and time kept", async () => {
  const { project, before } = await generated();
  const file = project.path(`generated/${A}`);
  utimesSync(file, 1000, 1000);
  // Long enough for the cache to trust the file's stamp.
  await sleep(100);
  await generateIn(project);
  writeFileSync(file, before[A]!.replaceAll("export", "EXPORT"));
  utimesSync(file, 1000, 1000);
  rmSync(project.path(`generated/${INDEX}`));
  expect(await generateIn(project, { check: true })).toMatchObject({ stale: true, written: [INDEX, A] });
  expect(existsSync(project.path(`generated/${INDEX}`))).toBe(false);
  await generateIn(project);
  expect(project.snapshot()).toEqual(before);
});

test("a checkout with CRLF line ends is current, with a cache and without", async () => {
  const { project, before } = await generated();
  for (const [path, content] of Object.entries({ ...before, "../crds/a.yaml": yamlOf(a) })) {
    project.write({ [`generated/${path}`]: content.replaceAll("\n", "\r\n") });
  }
  expect(await generateIn(project, { check: true })).toMatchObject({ stale: false });
  rmSync(project.path("node_modules/.cache"), { recursive: true });
  expect(await generateIn(project)).toMatchObject({ stale: false });
  appendFileSync(project.path(`generated/${A}`), "// edit\r\n");
  expect((await generateIn(project)).written).toEqual([A]);
});

test("changed options are noticed", async () => {
  const { project, before } = await generated();
  expect((await generateIn(project, { importExtension: "ts" })).written).toContain(INDEX);
  expect((await generateIn(project, { emit: "js" })).removed).toContain(A);
  expect((await generateIn(project, { include: ["other.io"] })).kinds).toBe(1);
  await generateIn(project);
  expect(project.snapshot()).toEqual(before);
});

test("stale files and their folders go; a user's files stay", async () => {
  const { project, before } = await generated();
  const own = {
    "generated/example.com/v1/kinds/Copy.ts": before[A]!,
    "generated/README.md": "mine",
    "generated/other.io/v1/index.ts": "mine now",
  };
  project.write({ ...own, "victim.ts": before[A]! });
  appendFileSync(project.path(`generated/${MANIFEST}`), "../victim.ts\n");
  rmSync(project.path("crds/b.yaml"));
  expect((await generateIn(project)).removed).toEqual([B]);
  expect(readdirSync(project.path("generated/other.io/v1"))).toEqual(["index.ts"]);
  for (const [name, content] of Object.entries(own)) expect(project.read(name)).toBe(content);
  expect(existsSync(project.path("victim.ts"))).toBe(true);
});

test("a hand-written file in a generated one's place stops the run; one that gained a licence is still ours", async () => {
  const { project, before } = await generated();
  project.write({ [`generated/${A}`]: `${"// Copyright.\n".repeat(20)}${before[A]}` });
  expect((await generateIn(project)).written).toEqual([A]);
  project.write({ [`generated/${A}`]: "export const mine = 1;\n" });
  await expect(generateIn(project)).rejects.toThrow(/A\.ts: has taken the place of a generated file/);
  expect(project.read(`generated/${A}`)).toBe("export const mine = 1;\n");
});

test.each(["file", "link", "folder"])("a user's %s in the way stops the run before it writes", async (what) => {
  const project = testProject({ "crds/a.yaml": yamlOf(a, b), "mine.ts": "mine" });
  const path = project.path(`generated/${INDEX}`);
  mkdirSync(project.path("generated/example.com/v1"), { recursive: true });
  if (what === "file") writeFileSync(path, "mine");
  else if (what === "link") symlinkSync(project.path("mine.ts"), path);
  else mkdirSync(path);
  const before = project.snapshot();
  await expect(generateIn(project)).rejects.toThrow(/index\.ts: is in the way/);
  expect(project.snapshot()).toEqual(before);
  expect(project.read("mine.ts")).toBe("mine");
});

test("a lost manifest or a damaged cache costs only time", async () => {
  const { project, before } = await generated();
  const folder = "node_modules/.cache/gen-applyconfig";
  for (const name of readdirSync(project.path(folder)))
    project.write({ [`${folder}/${name}`]: project.read(`${folder}/${name}`).slice(0, -9) });
  rmSync(project.path(`generated/${MANIFEST}`));
  appendFileSync(project.path(`generated/${A}`), "// edit");
  expect((await generateIn(project)).written).toEqual([MANIFEST, A]);
  expect(project.snapshot()).toEqual(before);
});

test("the same input gives the same bytes, in any order, split, format and place", async () => {
  const fields = { x: text, y: { type: "object", additionalProperties: text, default: { p: "1", q: "2" } } };
  const reversed = (_key: string, value: unknown) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  const c = sampleCrd("C", fields);
  const one = testProject({ "crds/all.yaml": yamlOf(a, b, c) });
  const other = testProject({
    "crds/1.json": JSON.stringify({ kind: "List", items: [c, b] }, reversed),
    "crds/z/2.yml": yamlOf(a, a, c),
  });
  await Promise.all([generateIn(one), generateIn(other)]);
  expect(other.snapshot()).toEqual(one.snapshot());
});

test("prettier runs only under a config that does not ignore the output, or when asked", async () => {
  const { project, before } = await generated();
  project.write({ ".prettierrc": '{ "singleQuote": true }' });
  await generateIn(project);
  expect(project.read(`generated/${A}`)).toContain("from 'gen-applyconfig/codegen-v1'");
  expect((await generateIn(project, { check: true })).stale).toBe(false);
  project.write({ ".prettierrc": '{ "semi": false }' });
  await generateIn(project);
  expect(project.read(`generated/${A}`)).toContain('from "gen-applyconfig/codegen-v1"\n');
  await generateIn(project, { format: false });
  expect(project.snapshot()).toEqual(before);
  project.write({ ".prettierignore": "generated\n" });
  expect((await generateIn(project)).stale).toBe(false);
  expect((await generateIn(project, { format: true })).stale).toBe(true);
  project.write({ ".prettierrc": "{ broken" });
  await expect(generateIn(project)).rejects.toThrow(/prettier cannot format .* pass --no-format/);
});
