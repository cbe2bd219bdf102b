// @module-tag slow
import { beforeAll, expect, test } from "vitest";
import { testProject } from "../support/test-project.js";
import { reportApi, type ApiReport } from "./api-report.js";
import { ENTRY_POINTS, EVERY_ENTRY_POINT } from "./entry-points.js";

let report: ApiReport;
beforeAll(() => {
  report = reportApi(ENTRY_POINTS);
});

test("the public API is as recorded (after a deliberate change: npm run update:api)", async () => {
  await expect(report.text).toMatchFileSnapshot("public-api.txt");
});

test("every export has hover text", () => {
  expect(report.undocumented).toEqual([]);
});

test("the public types hold no `any`", () => {
  expect(report.text.split("\n").filter((line) => /\bany\b(?!")/.test(line))).toEqual([]);
});

test("the declarations need no other package, not even Node's types", async () => {
  expect(report.foreignImports).toEqual([]);
  expect(await testProject({ "entries.ts": EVERY_ENTRY_POINT }).tsc(["entries.ts"], { lib: ["es2022", "dom"] })).toBe(
    "",
  );
});
