import { existsSync, symlinkSync } from "node:fs";
import { generate, InputError } from "gen-applyconfig/generator";
import { expect, test } from "vitest";
import { keyedList, object, sampleCrd, text } from "../../support/sample-crds.js";
import { testProject, yamlOf } from "../../support/test-project.js";

const [A, B] = ["example.com/v1/kinds/A.ts", "other.io/v1/kinds/B.ts"];
const fields = {
  size: { type: "integer", format: "int64", description: "Its prose." },
  ports: { type: "array", items: object({ name: text }, { required: ["name"] }) },
};
const [a, b] = [sampleCrd("A", fields), sampleCrd("B", fields, { group: "other.io" })];
const CONFIG = `docs: false
targets:
  - out: gen/ours
    sources: [ours]
    docs: true
  - out: gen/vendor
    sources: [vendor]
`;
const projectWith = (config = CONFIG) =>
  testProject({ "ours/a.yaml": yamlOf(a), "vendor/b.yaml": yamlOf(b), "gen-applyconfig.yaml": config });

test("the top of a config gives defaults, a target wins over them, and a flag over both", async () => {
  const project = projectWith();
  expect((await project.cli([])).stderr).toMatch(/^Generated 1 kind in gen\/ours: .*\nGenerated 1 kind in gen\/vendor/);
  expect(project.read(`gen/ours/${A}`)).toContain("Its prose.");
  expect(project.read(`gen/vendor/${B}`)).not.toContain("Its prose.");
  await project.cli(["--no-docs"]);
  expect(project.read(`gen/ours/${A}`)).not.toContain("Its prose.");
});

test("a source on the command line sets the targets aside", async () => {
  const project = projectWith();
  await project.cli(["ours"]);
  expect(project.read(`generated/${A}`)).not.toContain("Its prose.");
  expect(existsSync(project.path("gen"))).toBe(false);
});

test("--check lists the stale files of every target", async () => {
  const project = projectWith();
  await project.cli([]);
  expect(await project.cli(["--check"])).toMatchObject({ code: 0, stdout: "" });
  const edit = (path: string) => project.write({ [path]: `${project.read(path)}// edited` });
  edit(`gen/ours/${A}`);
  expect(await project.cli(["--check"])).toMatchObject({ code: 1, stdout: `gen/ours/${A}\n` });
  edit(`gen/vendor/${B}`);
  expect(await project.cli(["--check"])).toMatchObject({ code: 1, stdout: `gen/ours/${A}\ngen/vendor/${B}\n` });
});

test("a fault in the last target leaves the first unwritten, and a shared one is told once", async () => {
  const project = projectWith(`${CONFIG}  - { out: gen/again, sources: [vendor] }\n`);
  project.write({ "vendor/bad.yaml": yamlOf(sampleCrd("C", { list: keyedList(object({})) })) });
  const { code, stderr } = await project.cli([]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^vendor\/bad\.yaml:.*\n$/)]);
  expect(existsSync(project.path("gen"))).toBe(false);
});

test("targets can share standard input", async () => {
  const project = projectWith(
    "sources: ['-']\ntargets: [{out: x, include: [other.io]}, {out: z, exclude: [other.io]}]",
  );
  await project.cli([], { input: yamlOf(a, b) });
  expect([existsSync(project.path(`x/${B}`)), existsSync(project.path(`z/${A}`))]).toEqual([true, true]);
});

test("the library names files from the folder that holds all targets, and gives each one's result", async () => {
  const project = projectWith();
  const result = await generate({ config: project.path("gen-applyconfig.yaml") });
  expect(result).toMatchObject({ out: project.path("gen"), kinds: 2, stale: true });
  expect(result.written).toEqual(expect.arrayContaining([`ours/${A}`, `vendor/${B}`]));
  expect(result.targets).toMatchObject([{ out: project.path("gen/ours") }, { written: expect.arrayContaining([B]) }]);

  const targets = [{ out: project.path("gen/ours"), sources: [project.path("ours")], docs: true }];
  expect(await generate({ docs: false, targets })).toMatchObject({ out: project.path("gen/ours"), stale: false });
});

test("lint checks every target, and convert imports a kind from the one that has it", { tags: ["slow"] }, async () => {
  const project = projectWith();
  const { findings } = JSON.parse((await project.cli(["lint", "--json", "--all"])).stdout);
  expect(findings.map(({ file }: { file: string }) => file)).toEqual(["ours/a.yaml", "vendor/b.yaml"]);
  const metadata = { name: "x" };
  const input = yamlOf(
    { apiVersion: "example.com/v1", kind: "A", metadata },
    { apiVersion: "other.io/v1", kind: "B", metadata },
  );
  const { stdout } = await project.cli(["convert", "-"], { input });
  expect(stdout).toContain('{ A } from "./gen/ours/example.com/v1/index.js"');
  expect(stdout).toContain('{ B } from "./gen/vendor/other.io/v1/index.js"');
});

test.each([
  ["int64: number", ["--int64", "number"]],
  ["defaults: present", ["--defaults", "present"]],
])("%s changes the output, as its flag does", async (setting, flags) => {
  const project = projectWith(`sources: [ours]\ntargets: [{out: plain}, {out: set, ${setting}}]`);
  project.write({ "ours/a.yaml": yamlOf(sampleCrd("A", { ...fields, mode: { ...text, default: "x" } })) });
  await project.cli([]);
  expect(project.read(`set/${A}`)).not.toBe(project.read(`plain/${A}`));
  await project.cli(["ours", "-o", "plain", ...flags]);
  expect(project.read(`plain/${A}`)).toBe(project.read(`set/${A}`));
});

test.each([
  ["targets: []", [], /^gen-applyconfig\.yaml:1:1: targets: expected at least one target/],
  [
    "targets:\n- out: x\n  source: [ours]",
    [],
    /^gen-applyconfig\.yaml:3:3: targets\[0\]\.source: unknown option. Did you mean "sources"/,
  ],
  ["targets:\n- emit: go", [], /:2:3: targets\[0\]\.emit: expected "ts" or "js"/],
  ["int64: bigint", [], /int64: expected "number" or "number-or-bigint"/],
  [
    "sources:\n- url: https://example.test/a",
    [],
    /:2:3: sources\[0\]\.sha256: expected 64 hexadecimal .* got undefined/,
  ],
  ["sources:\n- {url: ours, sha256: abc}", [], /url: expected a URL that starts with http/],
  [
    "sources:\n- {url: 'https://example.test/a', sha256: abc}",
    [],
    /:2:35: sources\[0\]\.sha256: expected 64 hexadecimal/,
  ],
  ["- ours", [], /:1:1: options: expected an object of options, got an array/],
  ["sources: [[ours]]", [], /sources\[0\]: expected an object/],
  ["targets: [{sources: [ours]}, {sources: [vendor]}]", [], /^generated: two targets have this folder/],
  ["sources: [ours]\ntargets: [{out: vendor}, {out: link}]", [], /is another target's folder, by another name/],
  ["targets: [{sources: [ours]}, {out: x}]", [], /^x: Nothing to read/],
  [CONFIG, ["-o", "x"], /--out names one folder, but the config has 2 targets/],
])("%j with %j is refused", async (config, args, message) => {
  const project = projectWith(config);
  symlinkSync(project.path("vendor"), project.path("link"), "junction");
  expect(await project.cli(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(Object.keys(project.snapshot("vendor"))).toEqual(["b.yaml"]);
});

test.each<[unknown, RegExp]>([
  [{ check: "false" }, /^check: expected true or false/],
  [{ signal: new AbortController() }, /pass the controller's \.signal/],
  [{ onWarning: "log" }, /^onWarning: expected a function/],
  [{ source: ["ours"] }, /Did you mean "sources"/],
  [{ output: "x" }, /^output: unknown option/],
  [{ sources: "ours" }, /^sources: expected an array/],
  [{ sources: [undefined] }, /^sources\[0\]: expected a string/],
  [{ targets: [null] }, /^targets\[0\]: expected an object/],
])("the library refuses %o", async (slip, message) => {
  const project = projectWith();
  const options = { sources: [project.path("ours")], out: project.path("generated"), ...(slip as object) };
  const error = await generate(options).catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
  expect(existsSync(project.path("generated"))).toBe(false);
});

test.each([undefined, null, "crds", ["crds"]])("the library refuses %j for its options", async (options) => {
  await expect(generate(options as never)).rejects.toBeInstanceOf(InputError);
});
