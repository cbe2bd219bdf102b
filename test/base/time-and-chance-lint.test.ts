// @module-tag slow
import { ESLint } from "eslint";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";

const RULE = "no-restricted-syntax";
// The project's own config, without the types that these made-up files cannot have.
const eslint = new ESLint({
  overrideConfig: tseslint.configs.disableTypeChecked as never,
  ruleFilter: ({ ruleId }) => ruleId === RULE,
});

async function isBarred(code: string, file: string): Promise<boolean> {
  const [result] = await eslint.lintText(code, { filePath: `src/${file}` });
  expect(result!.messages.filter(({ ruleId }) => ruleId !== RULE)).toEqual([]);
  return result!.messages.length > 0;
}

test.each([
  "setTimeout(act, 1)",
  "globalThis.setTimeout(act, 1)",
  "setInterval(act, 1)",
  "new Promise(setImmediate)",
  "performance.now()",
  "process.hrtime.bigint()",
  "Date.now()",
  "new Date()",
  "AbortSignal.timeout(1)",
  'import { scheduler } from "node:timers/promises"',
  'await import("node:timers")',
  "Math.random()",
  "crypto.randomUUID()",
  'import { randomBytes as bytes } from "node:crypto"',
])("the linter bars %s", async (code) => {
  expect(await isBarred(code, "http/a.ts")).toBe(true);
});

test("a given date may be read", async () => {
  expect(await isBarred("new Date(Date.parse(text)); clock.now(); random.uuid()", "http/a.ts")).toBe(false);
});

test("it holds for the runtime, the controller and the fake, and not for the sources themselves", async () => {
  const folders = "base schema fieldpath merge builder openapi http cluster runtime controller testing/fake";
  for (const folder of folders.split(" ")) expect(await isBarred("Date.now()", `${folder}/a.ts`), folder).toBe(true);
  for (const file of ["base/clock.ts", "base/random.ts", "testing/real/a.ts", "cli/a.ts"]) {
    expect(await isBarred("Date.now()", file), file).toBe(false);
  }
});
