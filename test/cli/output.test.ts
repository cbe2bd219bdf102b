import { existsSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { CLI, Project } from "../support/project.js";
import { runCommand } from "../support/run-program.js";
import { object, sampleCrd, text } from "../support/sample-crds.js";
import { yamlOf } from "../support/test-project.js";

const managedFields = [{ manager: "a", operation: "Apply", apiVersion: "v1", fieldsType: "FieldsV1", fieldsV1: {} }];
const data = { long: "a".repeat(200_000) };
const project = new Project({
  "map.yaml": yamlOf({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a", managedFields }, data }),
  "old.yaml": yamlOf(sampleCrd("Widget")),
  "new.yaml": yamlOf(sampleCrd("Widget", { ports: { type: "array", items: object({ name: text }) } })),
});
afterAll(() => project.remove());

/** In the script, `cli` runs the command line. */
const shell = (script: string) =>
  runCommand("sh", ["-c", `cli() { "$NODE" "$CLI" "$@"; }; ${script}`], {
    cwd: project.folder,
    env: { ...process.env, NODE: process.execPath, CLI, KUBECONFIG: project.path("no-kubeconfig") },
  });

const linux = test.skipIf(!existsSync("/dev/full"));

linux.each([
  "convert map.yaml --no-format",
  "owners -f map.yaml",
  "owners -f map.yaml --json",
  "lint new.yaml",
  "diff old.yaml new.yaml",
  "old.yaml --check",
  "--version",
  "migrate --help",
])("%s, to a full disk, gives one line", async (command) => {
  const stderr = expect.stringMatching(
    /^(?:generated is stale.*\n)?error: Standard output cannot be written: the disk is full.\n$/,
  );
  expect(await shell(`cli ${command} > /dev/full`)).toEqual({ code: 2, stdout: "", stderr });
});

linux("output that is cut short does not pass for whole", async () => {
  const result = await shell("ulimit -f 8; cli owners -f map.yaml > cut.yaml");
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/^error: Standard output cannot be .*\n$/) });
});

linux("lost notices are a failure, and not a finding", async () => {
  expect(await shell("cli lint old.yaml 2> /dev/full")).toMatchObject({ code: 2 });
});

linux("a reader may leave early", async () => {
  const result = await shell('{ cli owners -f map.yaml; echo "$?" >&2; } | head -c 1');
  expect(result).toEqual({ code: 0, stdout: "#", stderr: "0\n" });
});
