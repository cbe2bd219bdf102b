import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { brokenCommands, reportCommands } from "./command-report.js";
import { frozen } from "./frozen.js";
import { lostLines } from "./lost-lines.js";
import { readWidenings } from "./widenings.js";

test("what was frozen from the release is all there, and unchanged", () => {
  const files = readdirSync(frozen(), { recursive: true, encoding: "utf8" }).sort();
  const digest = createHash("sha256");
  for (const file of files) if (statSync(frozen(file)).isFile()) digest.update(file).update(readFileSync(frozen(file)));
  expect(digest.digest("hex")).toBe("df3cbd6f3dd8c823a2613708e5b77dcd55e6ae6aa29fd4cfe0e575270a23b924");
});

test("the API report has only gained lines, but for those in widened.yaml", () => {
  const released = readFileSync(frozen("public-api.txt"), "utf8");
  const today = readFileSync(join(import.meta.dirname, "public-api.txt"), "utf8");
  expect(lostLines(released, today, readWidenings())).toEqual([]);
});

test("a changed line needs a record with a reason, and nothing excuses a lost export", () => {
  const released = "// index exports:\n//   A\n//   B\n\ninterface A {\n    a: 1;\n    b: 1;\n}\n";
  const today = "// index exports:\n//   A\n\ninterface A {\n    a: 2;\n    c: 1;\n}\n\ninterface C {\n    b: 1;\n}\n";
  expect(lostLines(released, today, readWidenings(""))).toEqual(["index: //   B", "A.a: a: 1;", "A.b: b: 1;"]);
  expect(lostLines(released, today, readWidenings("A.a: why"))).toEqual(["index: //   B", "A.b: b: 1;"]);
  expect(lostLines(released, today, readWidenings('"*": why'))).toEqual(["index: //   B"]);
  expect(() => readWidenings("A.a:")).toThrow("A.a needs a reason");
});

test("every released command, argument and flag is still taken", () => {
  const released = readFileSync(frozen("commands.txt"), "utf8").trim().split("\n");
  expect(brokenCommands(released, reportCommands(createProgram()))).toEqual([]);
});

test("a lost flag and a new demand are breaks, and a new flag is not", () => {
  const released = reportCommands(new Command("run").option("-a, --all").argument("[file]"));
  const today = reportCommands(new Command("run").option("--all").option("--new").argument("<file>"));
  expect(brokenCommands(released, today)).toEqual(["no longer: run takes -a", "now: run requires argument 1"]);
});
