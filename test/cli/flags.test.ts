import { expect, test } from "vitest";
import { testProject } from "../support/test-project.js";

const migrate = ["migrate", "deploy", "--from", "old"];

// The project has no kubeconfig, so a command that went as far as a request would complain of that instead.
test.each([
  [[...migrate, "--to", ""], "--to is empty."],
  [[...migrate, "", "--to", "new"], "--from is empty."],
  [[...migrate, "--to", "new", "--context", ""], "--context is empty."],
  [[...migrate, "--to", "new", "--kubeconfig="], "--kubeconfig is empty."],
  [[...migrate, "--to", "new", "-n", ""], "--namespace is empty."],
  [[...migrate, "--to", "new", "-l", " "], "--selector is empty."],
  [[...migrate, "--to", "--dry-run"], "--to has no value: --dry-run follows it."],
  [[...migrate, "--to", "--context=staging"], "--to has no value: --context follows it."],
  [[...migrate, "--to", "new", "-l", "-A"], "--selector has no value: -A follows it."],
  [[...migrate, "--to", "a\nb"], "--to: "],
  [["migrate", "deploy/", "--from", "old", "--to", "new"], '"deploy/" is not KIND or KIND/NAME'],
  [["owners", "-f", ""], "--file is empty."],
  [["convert", "a.yaml", "-n", ""], "--namespace is empty."],
  [["lint", "", "--fix"], "Argument 1 of lint is empty."],
  [["diff", "a.yaml", "b.yaml", "--include", ""], "--include is empty."],
  [["a.yaml", "-o", "--check"], "--out has no value: --check follows it."],
])("%j is refused", async (args, message) => {
  const result = await testProject().cli(args);
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(`error: ${message}`) });
});
