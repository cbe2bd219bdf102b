import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { testProject } from "../support/test-project.js";
import { frozen } from "./frozen.js";

function releasedProject() {
  const project = testProject();
  for (const folder of ["program", "configured"]) cpSync(frozen(folder), project.path(folder), { recursive: true });
  return project;
}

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
