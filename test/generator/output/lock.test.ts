// @module-tag slow
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { CLI, type Project } from "../../support/project.js";
import { sampleCrd } from "../../support/sample-crds.js";
import { generateIn, testProject, yamlOf } from "../../support/test-project.js";
import { waitFor } from "../../support/wait-for.js";

const crdsOf = (group: string) => yamlOf(...["A", "B", "C"].map((kind) => sampleCrd(kind, undefined, { group })));
const tickets = (project: Project) =>
  existsSync(project.path("generated"))
    ? readdirSync(project.path("generated")).filter((name) => name.includes("-lock."))
    : [];

/** A run that holds the folder until its standard input ends. */
async function startHolder(project: Project) {
  const child = spawn(process.execPath, [CLI, "-"], { cwd: project.folder });
  const ended = once(child, "close");
  onTestFinished(() => void child.kill("SIGKILL"));
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  await waitFor("the lock", () => tickets(project).length > 0);
  return { child, ended, stderr: () => stderr };
}

test.each([false, true])("a second run waits for the first (check: %s)", async (check) => {
  const project = testProject({ "crds/a.yaml": crdsOf("second.io") });
  const holder = await startHolder(project);
  const warnings: string[] = [];
  const second = generateIn(project, { check, onWarning: (message) => warnings.push(message) });
  await waitFor("the notice", () => warnings.length > 0);
  expect(warnings).toEqual([expect.stringContaining("Waiting for another run")]);
  holder.child.stdin.end(crdsOf("first.io"));
  expect((await second).removed).toContain("first.io/v1/kinds/A.ts");
  await holder.ended;
  expect(tickets(project)).toEqual([]);
});

test("of many runs at once, the folder ends as one of them would leave it", async () => {
  const groups = ["a.io", "b.io", "c.io", "d.io"];
  const project = testProject(Object.fromEntries(groups.map((group) => [`${group}.yaml`, crdsOf(group)])));
  await Promise.all([
    ...groups.map(async (group) => expect((await project.cli([`${group}.yaml`])).code).toBe(0)),
    ...groups.map((group) => generateIn(project, { sources: [`${group}.yaml`], onWarning: () => {} })),
  ]);
  const last = groups.find((group) => existsSync(project.path(`generated/${group}`)));
  await generateIn(project, { sources: [`${last}.yaml`], out: "alone" });
  expect(project.snapshot()).toEqual(project.snapshot("alone"));
});

test("a killed run holds nobody up", async () => {
  const project = testProject({ "crds/a.yaml": crdsOf("a.io") });
  const holder = await startHolder(project);
  holder.child.kill("SIGKILL");
  await holder.ended;
  await generateIn(project, { onWarning: (message) => expect.fail(message) });
  expect(tickets(project)).toEqual([]);
});

test("a run on another machine counts until it falls silent, and a wait can be stopped", async () => {
  const ticket = "generated/.gen-applyconfig-lock.elsewhere.1.abc";
  const project = testProject({ "crds/a.yaml": crdsOf("a.io"), [ticket]: "" });
  const stop = new AbortController();
  const waiting = generateIn(project, { signal: stop.signal, onWarning: () => stop.abort(new Error("enough")) });
  await expect(waiting).rejects.toThrow("enough");
  const aMinuteAgo = new Date(Date.now() - 60_000);
  utimesSync(project.path(ticket), aMinuteAgo, aMinuteAgo);
  await generateIn(project);
  expect(tickets(project)).toEqual([]);
});

test("a run that has lost its lock writes nothing", async () => {
  const project = testProject();
  const holder = await startHolder(project);
  rmSync(project.path(`generated/${tickets(project)[0]}`));
  holder.child.stdin.end(crdsOf("a.io"));
  expect((await holder.ended)[0]).toBe(2);
  expect(holder.stderr()).toContain("nothing was written");
  expect(existsSync(project.path("generated"))).toBe(false);
});
