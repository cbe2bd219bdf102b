// @module-tag slow
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/run-program.js";
import { sampleCrd } from "../support/sample-crds.js";
import { generateIn, testProject } from "../support/test-project.js";

const HEAD = `import { setCondition, unstructured, type Applicable } from "gen-applyconfig";
import { ConfigMap, Container, Namespace, type ContainerBuilder } from "gen-applyconfig/k8s/core/v1";
import { Widget } from "./generated/example.com/v1/index.js";
declare const flag: boolean;
declare function send(config: unknown): Promise<void>;
const map = ConfigMap("a");
const all = [Container()];
const named = (it: ContainerBuilder) => it.withName("a");
const generic = <B extends ContainerBuilder>(it: B) => it;
const later = async (): Promise<Applicable> => map;
`;

const DISCARDS = [
  `map.withLabels({ a: "1" });`,
  `Widget("a").withLabels({}).withAnnotations({});`,
  `Namespace("a").withLabels({});`,
  `unstructured({}).with("a", 1);`,
  `{ const alias = map; alias.without("data"); }`,
  `named(all[0]!);`,
  `function f<B extends ContainerBuilder>(it: B) { generic(it); }`,
  `setCondition(map, {}, { type: "A", status: true, reason: "A" });`,
  `await later();`,
  `for (const it of all) it.withImage("a");`,
  `all.forEach((it) => it.withImage("a"));`,
  `all.forEach(function (it) { return it.withImage("a"); });`,
  `all.forEach(named);`,
  `all.map(named);`,
  `all[0]?.withImage("a");`,
  `flag && map.withData({});`,
  `flag ? map.withData({}) : send(map);`,
  `send(map.withMetadata((it) => { it.withName("b"); return it; }));`,
  `send(map.withMetadata((it) => (it.withName("b"), it)));`,
  `all.forEach((it) => { it = it.withImage("a"); });`,
  `for (let it of all) it = it.withImage("a");`,
  `function g(it: ContainerBuilder) { if (flag) it = it.withImage("a"); }`,
  `{ let it = map; await send(it); it = it.withData({}); }`,
  `for (let [index, it] of all.entries()) it = it.withImage(String(index));`,
  `function h({ it }: { it: ContainerBuilder }) { it = it.withImage("a"); }`,
  `function i(it: ContainerBuilder) { it = flag ? it.withImage("a") : it; }`,
  `function j(it?: ContainerBuilder) { it &&= it.withImage("a"); }`,
  `async function k(it: Applicable) { it = await later(); }`,
  `function l() { var it = map; send(it); it = it.withData({}); }`,
];

const USES = [
  `await send(map.withLabels({}));`,
  `void map.withLabels({});`,
  `{ let it = map; it = it.withData({}); it = it.withLabels({}); await send({ it }); }`,
  `{ let it = map; for (const a of "ab") { await send(it); it = it.withData({ a }); } }`,
  `{ let it = map; ["a"].forEach((a) => (it = it.withData({ a }))); await send(it); }`,
  `{ let it = map; const read = () => it; it = it.withData({}); await send(read()); }`,
  `export let shared = map; shared = shared.withData({});`,
  `all.push(Container()); all.pop(); all.sort(); all.splice(0, 1); Object.freeze(map);`,
  `all[0] = Container(); new Map([["a", map]]).set("b", map);`,
  `send(all.map((it) => it.withImage("a")));`,
  `all.forEach((it) => { send(all.map(() => { return it.withImage("a"); })); });`,
  `send(map.when(flag, (it) => it.withData({})));`,
  `({ when() { return this; }, withName() { return this; } }).withName();`,
  `map.toJSON();`,
  `{ let [it] = all; it = flag ? it?.withImage("a") : it; await send(it); }`,
  `function m() { if (flag) { var it = map; it = it.withData({}); } send(it!); }`,
  `export let [first] = all; first = first?.withImage("a");`,
];

test("discarded-builder finds each way to throw a builder away, and no use of one", async () => {
  const project = testProject({
    "crds/widget.json": JSON.stringify(sampleCrd("Widget", {})),
    "discards.ts": HEAD + DISCARDS.join("\n"),
    "uses.ts": HEAD + USES.join("\n"),
  });
  await generateIn(project);
  const { code, stdout } = await project.cli(["lint", "*.ts", "crds", "--json"]);
  const report = JSON.parse(stdout);
  const first = HEAD.split("\n").length;
  expect(report.findings.map(({ file, line }: { file: string; line: number }) => `${file}:${line}`)).toEqual(
    DISCARDS.map((_, index) => `discards.ts:${first + index}`),
  );
  expect(report.findings[0]).toMatchObject({ rule: "discarded-builder", column: 1, fixable: false });
  expect([code, report.files, report.kinds]).toEqual([1, 2, 1]);
});

test("a tsconfig gives its files, its paths and the projects that it refers to", async () => {
  const project = testProject({
    "tsconfig.json": `{ "files": [], "references": [{ "path": "./app" }] } // a comment`,
    "app/tsconfig.json": `{ "compilerOptions": { "module": "nodenext", "paths": { "@/*": ["./*"] } } }`,
    "app/base.ts": `import { ConfigMap } from "gen-applyconfig/k8s/core/v1";\nexport const base = ConfigMap("a");`,
    "app/main.ts": `\ufeffimport { base } from "@/base.js";\r\n\r\n  base.withData({});\r\n`,
  });
  expect(await project.cli(["lint", "tsconfig.json", "app/main.ts"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /^app.main.ts:3:3 {2}discarded-builder: the result of withData\(\) is thrown away\n\n/,
    ),
    stderr: "1 finding in 2 files of code.\n",
  });
});

test.for([
  ["absent.ts", "absent.ts: it cannot be read: no such file or folder."],
  ["early.ts", 'early.ts:1:19: "./generated/index.js" is not found'],
  ["broken.ts", "broken.ts:1:11: Expression expected."],
  ["tsconfig.empty.json", "tsconfig.empty.json: it includes no files."],
  ["tsconfig.bad.json", "tsconfig.bad.json:1:"],
] as const)("code that cannot be checked is an error: %s", async ([source, message]) => {
  const project = testProject({
    "early.ts": `import { A } from "./generated/index.js";\nA("a").withSpec({});`,
    "broken.ts": "const a = ;",
    "tsconfig.empty.json": `{ "include": ["none"] }`,
    "tsconfig.bad.json": `{ "include": [`,
  });
  expect(await project.cli(["lint", source])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("code that lies among CRDs is not passed over in silence", async () => {
  const project = testProject({ "src/widget.json": JSON.stringify(sampleCrd("Widget", {})), "src/a.ts": "" });
  expect((await project.cli(["lint", "src"])).stderr).toContain("src holds YAML or JSON, so its code is not checked");
  expect((await project.cli(["lint", "src", "src/a.ts"])).stderr).not.toContain("not checked");
});

test("ts-morph is loaded only for code", async () => {
  const project = testProject({ "crds/widget.json": JSON.stringify(sampleCrd("Widget", {})), "src/a.ts": "" });
  const loads = async (source: string) =>
    (await project.cli(["lint", source], { env: { NODE_DEBUG: "esm" } })).stderr.includes("ts-morph");
  expect([await loads("crds"), await loads("src")]).toEqual([false, true]);
});

test("the examples raise no alarm", async () => {
  const project = testProject();
  expect(await project.cli(["lint", join(PROJECT_ROOT, "examples/tsconfig.json")])).toMatchObject({ code: 0 });
});
