// @module-tag slow
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { holdsOn, scenarios } from "../scenarios/all.js";
import { Project } from "../support/project.js";
import { PROJECT_ROOT } from "../support/run-program.js";

const pages = [
  "README.md",
  "examples/README.md",
  ...readdirSync(join(PROJECT_ROOT, "docs")).map((page) => `docs/${page}`),
];
const read = (page: string) => readFileSync(join(PROJECT_ROOT, page), "utf8");
const prose = (page: string) => read(page).replace(/^```.*?^```/gms, "");

test("every block of TypeScript compiles against the built package", async () => {
  const blocks = pages.flatMap((page) =>
    [...read(page).matchAll(/^```(?:ts|typescript)\n(.*?)^```/gms)].map(([, code], index) => [
      `${page}.${index + 1}.ts`,
      code!,
    ]),
  );
  expect(blocks.length).toBeGreaterThan(15);
  const project = new Project(Object.fromEntries(blocks));
  onTestFinished(() => project.remove());
  for (const name of ["@types", "@kubernetes", "vitest"]) {
    symlinkSync(join(PROJECT_ROOT, "node_modules", name), project.path(`node_modules/${name}`), "junction");
  }
  const options = { types: ["node"], skipLibCheck: true, noUnusedLocals: false };
  expect(
    await project.tsc(
      blocks.map(([file]) => file!),
      options,
    ),
  ).toBe("");
});

test.for(pages)("the links of %s lead somewhere", (page) => {
  const anchorsOf = (target: string) =>
    [...prose(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title!
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const [link, file, anchor] of prose(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)) {
    const target = file ? join(dirname(page), file) : page;
    expect(existsSync(join(PROJECT_ROOT, target)), link).toBe(true);
    if (anchor) expect(anchorsOf(target), link).toContain(anchor);
  }
});

test("the README lists every page", () => {
  for (const page of pages.slice(1)) expect(read("README.md")).toContain(`](${page})`);
});

test("the table of server versions says what the scenarios prove", () => {
  const verdict = (topic: string, minor: number) => {
    const holding = scenarios
      .filter((scenario) => scenario.topic === topic)
      .map((scenario) => holdsOn(scenario, minor));
    return holding.every(Boolean) ? "holds" : holding.some(Boolean) ? "main only" : "refused";
  };
  const proven = Object.fromEntries(
    scenarios.map(({ topic }) => [topic, [18, 21, 29, 34].map((minor) => verdict(topic, minor))]),
  );
  const rows = [...read("docs/server-versions.md").matchAll(/^\| ([^|]*) \|( (?:holds|refused) .*)\|$/gm)];
  expect(
    Object.fromEntries(rows.map(([, topic, cells]) => [topic, cells!.split("|").map((cell) => cell.trim())])),
  ).toEqual(proven);
});
