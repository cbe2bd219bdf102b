import { expect, test } from "vitest";
import { flag, optionsOf, text } from "../../src/base/arguments.js";

const check = optionsOf<{ dryRun?: boolean; fieldManager: string; uid?: string; wait?: boolean }>(
  { dryRun: flag, fieldManager: text, uid: text, wait: flag },
  { required: ["fieldManager"], ignored: ["force"] },
);

const read = (options: object, inForce = {}) => check({ fieldManager: "app", ...options }, "", inForce);

test.for([
  ...["dryrun", "dry_run", "dry-run", "DRY_RUN", "dryRuns", "dyrRun", "drRun"].map((key) => [key, "dryRun"]),
  ...["fieldmanager", "feildManager", "fieldManger", "filedManagr"].map((key) => [key, "fieldManager"]),
  ["UID", "uid"],
  ["wiat", "wait"],
])("%s is a slip for %s", ([key, meant]) => {
  expect(() => read({ [key!]: true })).toThrow(`${key}: unknown option. Did you mean "${meant}"?`);
});

test.for(["id", "want", "logger", "run"])("%s is refused, with the options that there are", (key) => {
  const message = `${key}: unknown option. The options here are: dryRun, fieldManager, uid, wait.`;
  for (const value of [1, undefined]) expect(() => read({ [key]: value })).toThrow(message);
});

test("null is unset, and the options of related calls are ignored", () => {
  expect(read({ dryRun: null, force: true })).toEqual({ fieldManager: "app" });
});

test("an option of the applier is accepted only with the value that is in force", () => {
  expect(read({ timeout: 5 }, { timeout: 5 })).toEqual({ fieldManager: "app" });
  expect(() => read({ timeout: 6 }, { timeout: 5 })).toThrow("timeout: unknown option");
});

test("inherited options count, and a refused value is never quoted", () => {
  expect(check(Object.create({ fieldManager: "app", dryRun: true }), "")).toEqual({
    fieldManager: "app",
    dryRun: true,
  });
  expect(() => read({ dryRun: "hunter2" })).toThrow(/^dryRun: expected true or false, got a string\.$/);
  expect(() => check(undefined, "")).toThrow("fieldManager: expected");
  expect(() => check(Promise.resolve({}), "")).toThrow("must be awaited");
});
