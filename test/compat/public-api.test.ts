import { beforeAll, expect, test } from "vitest";
import { reportApi, type ApiReport } from "./api-report.js";
import { ENTRY_POINTS } from "./entry-points.js";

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

test("the declarations need no other package, not even Node's types", () => {
  expect(report.foreignImports).toEqual([]);
});
