import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { testProject } from "../support/test-project.js";
import { FORMATS, frozen } from "./frozen.js";

function releasedProject() {
  const project = testProject();
  for (const folder of ["program", "configured"]) cpSync(frozen(folder), project.path(folder), { recursive: true });
  return project;
}

test("what was frozen is all there, and unchanged", () => {
  const digests = FORMATS.map((format) => {
    const digest = createHash("sha256");
    for (const name of readdirSync(frozen("", format), { recursive: true, encoding: "utf8" }).sort()) {
      const file = frozen(name, format);
      if (statSync(file).isFile()) digest.update(name).update(readFileSync(file));
    }
    return digest.digest("hex");
  });
  expect(digests).toEqual([
    "05028f3f370017b403ec00b86e62f345b2ecfe18e6556285bfe8a691a24773f8",
    "ee7de9daa204e3800e3fd95f286619a830d13027f87eb90d6eb7532365751ca5",
  ]);
});

const CONFIG = ["--config", "configured/gen-applyconfig.yaml"];

test("a config file with every released key means what it meant", { tags: ["slow"] }, async () => {
  const project = releasedProject();
  const released = Object.keys(project.snapshot("configured"));
  project.write({ "configured/src/kinds/compat.example.com/v1/kinds/Depot.js": "" });
  expect(await project.cli(CONFIG)).toMatchObject({ code: 0 });
  expect(Object.keys(project.snapshot("configured"))).toEqual(released);
  expect(project.read("configured/src/kinds/compat.example.com/v1/kinds/Depot.js")).toContain("export const Depot");
});

test("its lint settings still hold", async () => {
  const project = releasedProject();
  const lint = async (...args: string[]) =>
    (await project.cli(["lint", "program/gadgets.yaml", "--all", "--json", ...args])).stdout;
  const [plain, configured] = await Promise.all([lint(), lint(...CONFIG)]);
  expect(plain).toContain("default-in-atomic");
  expect(JSON.parse(configured)).toBeTypeOf("object");
  expect(configured).not.toContain("default-in-atomic");
});

test("the output's manifest still says which files are the generator's to remove", async () => {
  const project = releasedProject();
  const kinds = "program/generated/compat.example.com/v1/kinds";
  project.write({ [`${kinds}/Copy.ts`]: project.read(`${kinds}/Depot.ts`) });
  const args = ["program/gadgets.yaml", "--out", "program/generated", "--exclude", "*/*/Depot", "--no-format"];
  expect(await project.cli(args)).toMatchObject({ code: 0 });
  expect(Object.keys(project.snapshot(kinds))).toEqual(["Copy.ts", "Gadget.ts"]);
});

test("output in JavaScript still runs", async () => {
  const source = `import { Depot } from "./configured/src/kinds/compat.example.com/v1/index.js";
    console.log(JSON.stringify(Depot("main").with("a", 1)));`;
  const { stdout } = await releasedProject().start(["--input-type=module", "--eval", source]).result;
  const expected = { apiVersion: "compat.example.com/v1", kind: "Depot", metadata: { name: "main" }, a: 1 };
  expect(JSON.parse(stdout)).toEqual(expected);
});

function targetsProject() {
  const project = testProject();
  for (const format of FORMATS) cpSync(frozen("", format), project.path(`format-${format}`), { recursive: true });
  return project;
}

const TARGETS = "format-2/configured";

test("a config file with targets means what it meant", { tags: ["slow"] }, async () => {
  const project = targetsProject();
  const released = Object.keys(project.snapshot(TARGETS));
  const gadget = `${TARGETS}/gadgets/compat.example.com/v1/kinds/Gadget.ts`;
  const depot = `${TARGETS}/depots/compat.example.com/v1/kinds/Depot.js`;
  project.write({ [gadget]: "", [depot]: "" });
  expect(await project.cli(["--config", `${TARGETS}/gen-applyconfig.yaml`])).toMatchObject({ code: 0 });
  expect(Object.keys(project.snapshot(TARGETS))).toEqual(released);
  expect(project.read(gadget)).toContain("bytes?: number;");
  expect(project.read(gadget)).toContain("branch: string;");
  expect(project.read(depot)).toContain("exports.Depot");
});

test("a target's manifest still says which files are the generator's to remove", async () => {
  const project = targetsProject();
  const args = ["format-1/program/gadgets.yaml", "--out", `${TARGETS}/gadgets`, "--include", "*/*/Depot"];
  expect(await project.cli([...args, "--no-format"])).toMatchObject({ code: 0 });
  expect(Object.keys(project.snapshot(`${TARGETS}/gadgets/compat.example.com/v1/kinds`))).toEqual(["Depot.ts"]);
});

test("output in CommonJS still runs", async () => {
  const source = `const { Depot } = require("./${TARGETS}/depots/compat.example.com/v1/index.js");
    console.log(JSON.stringify(Depot("main").with("a", 1)));`;
  const { stdout } = await targetsProject().start(["--input-type=commonjs", "--eval", source]).result;
  expect(JSON.parse(stdout)).toMatchObject({ kind: "Depot", metadata: { name: "main" }, a: 1 });
});
