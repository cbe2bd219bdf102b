import { expect, test } from "vitest";
import { flag, optionsOf, text } from "../../src/base/arguments.js";

const check = optionsOf<{ dryRun?: boolean; fieldManager: string; uid?: string; wait?: boolean }>(
  { dryRun: flag, fieldManager: text, uid: text, wait: flag },
  { required: ["fieldManager"], refused: { preconditions: 'Write "uid".' }, ignored: ["force"] },
);

function read(options: object, inForce = {}) {
  const warnings: string[] = [];
  const value = check({ fieldManager: "app", ...options }, "", { warn: (message) => warnings.push(message), inForce });
  return { value, warnings };
}

test.for([
  ...["dryrun", "dry_run", "dry-run", "DRY_RUN", "dryRuns", "dyrRun", "drRun"].map((key) => [key, "dryRun"]),
  ...["fieldmanager", "feildManager", "fieldManger", "filedManagr"].map((key) => [key, "fieldManager"]),
  ["UID", "uid"],
  ["wiat", "wait"],
])("%s is a slip for %s", ([key, meant]) => {
  expect(() => read({ [key!]: true })).toThrow(`${key}: unknown option. Did you mean "${meant}"?`);
});

test.for(["id", "want", "logger", "run"])("%s may belong to a wider object, so it only gets a warning", (key) => {
  expect(read({ [key]: 1 })).toEqual({
    value: { fieldManager: "app" },
    warnings: [expect.stringContaining(`"${key}"`)],
  });
});

test("null is unset, and the options of related calls pass in silence", () => {
  expect(read({ dryRun: null, force: true, preconditions: null })).toEqual({
    value: { fieldManager: "app" },
    warnings: [],
  });
});

test("a misplaced option is refused with advice, unless it repeats what is in force", () => {
  const preconditions = {};
  expect(() => read({ preconditions })).toThrow('preconditions: not an option here. Write "uid".');
  expect(() => read({ precondition: {} })).toThrow('Write "uid".');
  expect(read({ preconditions }, { preconditions }).warnings).toEqual([]);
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
