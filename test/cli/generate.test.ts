// @module-tag slow
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CLI } from "../support/project.js";
import { PROJECT_ROOT } from "../support/run-program.js";
import { keyedList, object, sampleCrd, text } from "../support/sample-crds.js";
import { testProject, yamlOf } from "../support/test-project.js";

const [a, b] = [
  sampleCrd("A", { a: { ...text, description: "Its prose." } }),
  sampleCrd("B", undefined, { group: "other.io" }),
];
const files = {
  "crds/a.yaml": yamlOf(a),
  "crds/more/b.yml": yamlOf({ apiVersion: "v1", kind: "Namespace" }, b),
  "crds/notes.txt": ": [",
};
const kindsIn = (snapshot: object) =>
  Object.keys(snapshot).flatMap((path) => /kinds\/(\w+)\.ts$/.exec(path)?.[1] ?? []);

/** Prints the packages that a run has loaded. */
const LIST_MODULES = `import { register } from "node:module";
register("data:text/javascript," + encodeURIComponent('import { writeSync } from "node:fs"; export function load(url, c, next) { writeSync(2, url + " "); return next(url, c); }'));`;

describe("sources", () => {
  test.each([
    [["crds"], ["A", "B"]],
    [["generate", "crds/a.yaml", "./crds/a.yaml"], ["A"]],
    [["crds/**/b.*"], ["B"]],
    [["crds/{a,c}.yaml"], ["A"]],
    [["."], ["A", "B"]],
    [["crds", "--include", "*.io"], ["B"]],
    [["crds", "--include", "*/v1", "--exclude", "other.io/*/B"], ["A"]],
  ])("%j gives %j", async (args, kinds) => {
    const project = testProject(files);
    expect(await project.cli(args)).toMatchObject({
      code: 0,
      stdout: "",
      stderr: expect.stringMatching(/^Generated \d kinds? in generated: .*\n$/),
    });
    expect(kindsIn(project.snapshot())).toEqual(kinds);
  });

  test("standard input, and a URL whose secrets stay out of messages", async () => {
    const server = createServer((request, response) => {
      if (request.url === "/moved") response.writeHead(302, { location: "/b.yaml" }).end();
      else if (request.url === "/page") response.end("<!DOCTYPE html><html>");
      else response.writeHead(request.url === "/b.yaml" ? 200 : 404).end(yamlOf(b));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const project = testProject();
    await project.cli(["-", `http://${host}/moved`], { input: yamlOf(a) });
    expect(kindsIn(project.snapshot())).toEqual(["A", "B"]);
    const { code, stderr } = await project.cli([`http://me:secret@${host}/gone?token=secret`, `http://${host}/page`]);
    expect(code).toBe(2);
    expect(stderr).toContain(`http://${host}/gone: the server answered 404 Not Found.`);
    expect(stderr).toContain("/page: is a web page");
    expect(stderr).not.toContain("secret");
  });

  test("a config's paths start at its folder, and flags win", async () => {
    const project = testProject({
      ...files,
      "conf/c.yaml": "sources: [../crds]\nout: out\ndocs: false\n",
      "gen-applyconfig.yaml": "sources: [crds/more]\n",
    });
    await project.cli([]);
    expect(kindsIn(project.snapshot())).toEqual(["B"]);
    await project.cli(["--config", "conf/c.yaml"]);
    expect(project.read("conf/out/example.com/v1/kinds/A.ts")).not.toContain("Its prose.");
    await project.cli(["--config", "conf/c.yaml", "crds/a.yaml", "--docs", "-o", "flag"]);
    expect(kindsIn(project.snapshot("flag"))).toEqual(["A"]);
    expect(project.read("flag/example.com/v1/kinds/A.ts")).toContain("Its prose.");
  });
});

test("--check lists the stale files, exits 1 and writes nothing", async () => {
  const project = testProject(files);
  expect((await project.cli(["crds", "--check"])).code).toBe(1);
  expect(existsSync(project.path("generated"))).toBe(false);
  await project.cli(["crds"]);
  expect(await project.cli(["crds", "--check"])).toMatchObject({ code: 0, stdout: "" });
  project.write({ "crds/a.yaml": yamlOf(sampleCrd("A")) });
  expect(await project.cli(["crds", "--check"])).toMatchObject({
    code: 1,
    stdout: "generated/example.com/v1/kinds/A.ts\n",
  });
});

test("--emit js runs without a compiler, in a CommonJS package too, and keeps its types", async () => {
  const use =
    'import { A } from "./generated/example.com/v1/index.js";\nexport default A("x", "y").withSpec({ a: "z" });\n';
  const project = testProject({
    ...files,
    "package.json": '{ "type": "commonjs" }',
    "use.mts": `${use}// @ts-expect-error\nA("x", "y").withSpec({ a: 1 });\n`,
    "run.mjs": use.replace("export default", "const it =") + "console.log(it.toJSON().spec.a);",
  });
  await project.cli(["crds", "--emit", "js"]);
  expect((await project.start(["run.mjs"]).result).stdout).toBe("z\n");
  expect(await project.tsc(["use.mts"])).toBe("");
  expect(project.read("generated/example.com/v1/kinds/A.d.ts")).toContain("Its prose.");
});

test("--emit cjs is CommonJS, in a package of ES modules too, and keeps its types", { tags: ["slow"] }, async () => {
  const use =
    'import { A } from "./generated/example.com/v1/index.js";\nconst it = A("x", "y").withSpec({ a: "z" });\n';
  const project = testProject({
    ...files,
    "use.mts": `${use}// @ts-expect-error\nit.withSpec({ a: 1 });\n`,
    "run.mjs": `${use}console.log(it.toJSON().spec.a);`,
  });
  await project.cli(["crds", "--emit", "cjs"]);
  expect(project.read("generated/example.com/v1/index.js")).toContain('require("./kinds/A.js")');
  expect((await project.start(["run.mjs"]).result).stdout).toBe("z\n");
  expect(await project.tsc(["use.mts"])).toBe("");
});

test("--help lists the flags and loads nothing heavy", async () => {
  const project = testProject({ "list.mjs": LIST_MODULES });
  const { code, stdout, stderr } = await project.start(["--import", "./list.mjs", CLI, "--help"]).result;
  expect([code, stdout]).toEqual([0, expect.stringContaining("--include <pattern>")]);
  expect(new Set(stderr.match(/(?<=node_modules\/)[\w@-]+/g))).toEqual(new Set(["commander", "picocolors"]));
});

test("a new version of the generator is noticed", async () => {
  const project = testProject(files);
  for (const part of ["dist/src", "templates", "package.json", "config.schema.json"])
    cpSync(join(PROJECT_ROOT, part), project.path(`copy/${part}`), { recursive: true });
  symlinkSync(join(PROJECT_ROOT, "node_modules"), project.path("copy/node_modules"), "junction");
  const run = () => project.start(["copy/dist/src/cli/main.js", "crds"]).result;
  await run();
  const emitter = "copy/dist/src/generator/emit/nested-declarations.js";
  project.write({ [emitter]: project.read(emitter).replace("Starts a builder", "Begins a builder") });
  await run();
  expect(project.read("generated/example.com/v1/kinds/A.ts")).toContain("Begins a builder");
});

test.each([1, 2, 4, 6])("a kill in the middle of write %i is repaired by the next run", async (nth) => {
  const killer = `const fs = require("node:fs"), write = fs.writeFileSync;
    let left = ${nth};
    fs.writeFileSync = (file, data, ...rest) => {
      if (rest.length > 0 || --left > 0) return write(file, data, ...rest);
      write(file, data.slice(0, ${nth - 1}));
      process.kill(process.pid, "SIGKILL");
    };
    require("node:module").syncBuiltinESMExports();`;
  const project = testProject({ ...files, "kill.cjs": killer });
  expect((await project.start(["--require", "./kill.cjs", CLI, "crds"]).result).code).toBe(-1);
  // The half-written file may be one that is no longer wanted.
  rmSync(project.path("crds/more"), { recursive: true });
  expect((await project.cli(["crds"])).code).toBe(0);
  await project.cli(["crds", "-o", "fresh"]);
  expect(project.snapshot()).toEqual(project.snapshot("fresh"));
});

describe("bad input", () => {
  const renamed = (part: object) => yamlOf({ ...a, spec: { ...a.spec, ...part } });
  const bad = {
    "broken.yaml": "a: [\n",
    "plain.yaml": "kind: Service\n",
    "other-a.yaml": yamlOf(sampleCrd("A", { a: { ...text, description: "Its prose.", maxLength: 3 } })),
    "a-v2.yaml": yamlOf(sampleCrd("A", undefined, { versions: [{ name: "v2" }] })),
    "lower-a.yaml": yamlOf(sampleCrd("a")),
    "group.yaml": renamed({ group: "../../escape" }),
    "kind.yaml": renamed({ names: { kind: "A\x1b[2J; throw 1", plural: "as" } }),
    "config.yaml": "sources: [crds]\nouts: x\nemit: go\n",
    "huge.yaml": "",
    "empty/.keep": "",
  };

  test.each([
    [["missing.yaml"], /^missing\.yaml: no such file or folder/],
    [["empty"], /^empty: holds no \.yaml/],
    [["*.nope"], /matches no \.yaml/],
    [["crds", "broken.yaml"], /^broken\.yaml:2:1: invalid YAML/],
    [["plain.yaml"], /No schema found in plain\.yaml/],
    [["-"], /<stdin>: is empty/],
    [["huge.yaml"], /larger than the limit of 256 MiB/],
    [["crds", "other-a.yaml"], /^other-a\.yaml:\d+:1: example\.com\/v1 A differs from the one at crds\/a\.yaml:\d+:1/],
    [["crds", "a-v2.yaml"], /^crds\/a\.yaml.* serves other versions than the one at a-v2\.yaml/],
    [["crds", "lower-a.yaml"], /a is named too much like A/],
    [["group.yaml"], /^group\.yaml:\d+:3: spec\.group: the group "\.\.\/\.\.\/escape" is invalid/],
    [["kind.yaml"], /the kind "A\\u001b\[2J; throw 1" is invalid/],
    [["crds", "--include", "nope"], /--include nope matches nothing.*example\.com, other\.io/],
    [["crds", "--exclude", "*"], /--exclude leaves nothing/],
    [["crds", "--include", "a/b/c/d"], /is not a pattern/],
    [["crds", "--nope"], /unknown option '--nope'/],
    [["crds", "--emit", "go"], /Allowed choices are ts, js/],
    [["crds", "--check", "--watch"], /cannot be used with/],
    [["-", "--watch"], /cannot follow standard input/],
    [["crds", "--context", "x"], /add --cluster/],
    [["crds", "-o", "plain.yaml"], /is a file, but --out must name a folder/],
    [
      ["--config", "config.yaml"],
      /^config\.yaml:2:1: outs: unknown option.*\nconfig\.yaml:3:1: emit: expected "ts" or "js"/,
    ],
    [["--config", "missing.yaml"], /the config cannot be read/],
    [["--cluster"], /^cluster: .*no-kubeconfig/],
    [[], /Nothing to read/],
  ])("%j exits 2, names the cause and leaves the output alone", async (args, message) => {
    const project = testProject({ ...files, ...bad });
    truncateSync(project.path("huge.yaml"), 257 * 2 ** 20);
    await project.cli(["crds"]);
    const before = [project.snapshot(), readdirSync(project.folder)];
    const { code, stdout, stderr } = await project.cli(args);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
    expect(stderr).not.toMatch(/^\s+at /m);
    expect([project.snapshot(), readdirSync(project.folder)]).toEqual(before);
  });

  test("every fault is reported in one run, with its position and schema path", async () => {
    const faulty = sampleCrd("F", {
      ports: keyedList(object({ a: text })),
      deep: { type: "array", items: object({ "a.b": { type: "text" } }) },
    });
    const content = yamlOf(b, { kind: "List", items: [a, faulty] });
    const position = (needle: string) => {
      const lines = content.slice(0, content.indexOf(needle)).split("\n");
      return `f.yaml:${lines.length}:${lines.at(-1)!.length + 1}`;
    };
    const { stderr } = await testProject({ "f.yaml": content, "g.yaml": "a: ]" }).cli(["f.yaml", "g.yaml", "h.yaml"]);
    expect(stderr.split("\n")).toEqual([
      "h.yaml: no such file or folder.",
      expect.stringContaining(`${position("type: text")}: spec.deep[*]["a.b"] has an invalid type "text".`),
      expect.stringContaining(`${position("x-kubernetes-list-type")}: spec.ports has list type "map" but no`),
      expect.stringMatching(/^g\.yaml:1:4: invalid YAML/),
      "4 problems.",
      "",
    ]);
  });
});
