import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { runCommand } from "../../support/run-program.js";
import { ENTRY_POINTS, EVERY_ENTRY_POINT, specifierOf } from "../entry-points.js";
import { createProject, runIn } from "./consumer.js";
import * as user from "./user.js";

const { COMMAND, compile, copyProgram, expectMainJob, plain, root, runOn, tarball, writeFiles } = user;

const COMMONJS = { "package.json": "{}" };
const AS_COMMONJS = { verbatimModuleSyntax: false };

/** A user's tests, on the fake and on the cluster in KUBECONFIG. What comes before them imports their names. */
const JEST_TESTS = `
  // Jest allows 5 s, which a loaded machine can spend on loading modules.
  jest.setTimeout(300_000);
  const gadget = Gadget("jest", "default").withSpec({ size: 1, notBefore: new Date(0), extra: { a: [1] } });

  test("on the fake", async () => {
    const cluster = createFakeCluster({ kinds: [Gadget] });
    const applier = createApplier({ fieldManager: "jest", transport: cluster });
    const { object } = await applier.apply(gadget);
    expect(object.spec).toStrictEqual({ size: 1, notBefore: "1970-01-01T00:00:00Z", extra: { a: [1] } });
    expect((await applier.apply(gadget, { live: object })).outcome).toBe("skipped");
    expect(toYaml(gadget)).toContain("kind: Gadget");
  });

  test.each(["real", "fake"])("checkConvergence, with %s timers", async (timers) => {
    if (timers === "fake") jest.useFakeTimers();
    const check = (createOnly = false) =>
      checkConvergence({
        kinds: [Gadget, ConfigMap],
        outside: () => new Map(),
        steps: [gadget, gadget.withSpec({ size: 2 })],
        runs: 5,
        operator(options, sizes) {
          const operator = createOperator({ fieldManager: "jest", ...options });
          operator.control(Gadget, {
            owns: [ConfigMap],
            async reconcile({ spec }, context) {
              sizes.set("jest", spec?.size);
              await context.applyChildren([ConfigMap("jest").withData({ size: String(spec?.size) })], { createOnly });
            },
          });
          return operator;
        },
      });
    const date = Date;
    expect(await check()).toBeGreaterThan(20);
    await expect(check(true)).rejects.toThrow('ConfigMap default/jest data.size is "2", and "1" when it is given each spec.');
    expect(Date).toBe(date);
    jest.useRealTimers();
  });

  test("on a server", async () => {
    const applier = createApplier({ fieldManager: "jest" });
    const { object } = await applier.apply(gadget);
    expect((await applier.apply(gadget, { live: object })).outcome).toBe("skipped");
    expect((await applier.apply(ConfigMap.from(structuredClone(ConfigMap("jest", "default").toJSON())))).object.kind).toBe("ConfigMap");
    await expect(applier.apply(ConfigMap("jest", "absent"))).rejects.toBeInstanceOf(ApiError);
    expect((await applier.kind("v1", "Secret")).plural).toBe("secrets");
    const manifests = await loadManifests(["gadgets.yaml"]);
    expect((await applier.applyAll(manifests, { dryRun: true })).errors).toEqual([]);
    for await (const { type } of applier.watch(Gadget, "default")) if (type === "synced") break;
    await applier.close();
  });

  test("the generator", async () => {
    expect((await generate({ sources: ["gadgets.yaml"], out: "again" })).kinds).toBe(2);
    await expect(generate({ sources: ["absent.yaml"] })).rejects.toThrow("no such file");
  });`;

const JEST_IMPORTS = Object.entries({
  "ApiError, createApplier, toYaml": "gen-applyconfig",
  createOperator: "gen-applyconfig/controller",
  generate: "gen-applyconfig/generator",
  ConfigMap: "gen-applyconfig/k8s/core/v1",
  loadManifests: "gen-applyconfig/manifests",
  "checkConvergence, createFakeCluster": "gen-applyconfig/testing",
  Gadget: "./generated/compat.example.com/v1",
});

describeOnCluster("a CommonJS project", user.WITH_GADGETS, (cluster) => {
  test.for([
    ["5.9", "commonjs"],
    ["5.9", "node16"],
    ["6.0", "commonjs"],
    ["6.0", "node16"],
  ] as const)("compiles with TypeScript %s and module %s, and runs", async ([version, module]) => {
    const name = `${module}-${version.replace(".", "-")}`;
    const folder = writeFiles(copyProgram(join(plain, name), "frozen"), {
      ...COMMONJS,
      "entries.ts": EVERY_ENTRY_POINT,
    });
    await runIn(folder, "npx", ...COMMAND, "gadgets.yaml", "--out", "new");
    await compile(folder, version, { ...AS_COMMONJS, module });
    await expectMainJob(cluster(), folder, name);
    await expectMainJob(cluster(), folder, `${name}-only`, [process.execPath, "--no-experimental-require-module"]);
  });

  test("each format knows the other's builders, kinds and errors", async () => {
    const source = `
      import assert from "node:assert/strict";
      import { createRequire } from "node:module";
      const require = createRequire(import.meta.url);
      const entries = ${JSON.stringify([...ENTRY_POINTS.map(specifierOf), "gen-applyconfig/k8s/core/v1"])};
      const commonJs = Object.assign({}, ...entries.map(require));
      const esm = Object.assign({}, ...(await Promise.all(entries.map((entry) => import(entry)))));
      assert.deepEqual(Object.keys(commonJs).sort(), Object.keys(esm).sort());
      const errors = Object.keys(esm).filter((name) => esm[name].prototype instanceof Error);

      for (const [one, other] of [[commonJs, esm], [esm, commonJs]]) {
        assert.notEqual(one.createApplier, other.createApplier);
        for (const name of errors) assert(Object.create(one[name].prototype) instanceof other[name], name);
        const container = one.Container().withName("app").withImage("web:1");
        const pod = other.Pod("mixed", "default").withSpec((spec) => spec.withContainers(container));
        const applier = one.createApplier({ fieldManager: "mixed", transport: other.createFakeCluster({ kinds: [one.Pod] }) });
        const { object } = await applier.apply(pod);
        assert.equal((await applier.apply(pod, { live: object })).outcome, "skipped");
        assert.equal((await applier.get(other.Pod, "mixed", "default")).spec.containers[0].image, "web:1");
        assert.equal(one.extract(other.Pod, object, { fieldManager: "mixed" }).toJSON().spec.containers.length, 1);
        const real = one.createApplier({ fieldManager: "mixed" });
        await assert.rejects(real.apply(other.ConfigMap("mixed", "absent")), other.ApiError);
      }
      console.log(errors.join());`;
    const folder = writeFiles(join(plain, "mixed"), { "main.js": source });
    const printed = await runOn(cluster(), folder, process.execPath, "--no-experimental-require-module", "main.js");
    expect(printed).toContain("ApplyConflictError");
  });

  let withJest: string;
  beforeAll(async () => {
    const packages = ["jest@30", "ts-jest@29", "@types/jest@30", "@types/node@20", "typescript@~5.9"];
    withJest = await createProject(join(root, "jest"), tarball, ...packages);
  });

  async function expectJestToPass(cwd: string) {
    const env = user.environmentOf(cluster());
    const { code, stderr } = await runCommand("npx", ["--no", "--", "jest"], { cwd, env });
    expect(stderr).toMatch(/Tests: +5 passed, 5 total/);
    expect(code).toBe(0);
  }

  test("Jest runs it with no config at all", async () => {
    const imports = JEST_IMPORTS.map(([names, module]) => `const { ${names} } = require("${module}");`).join("\n");
    const folder = copyProgram(join(withJest, "javascript"), "none");
    writeFiles(folder, { ...COMMONJS, "main.test.js": imports + JEST_TESTS });
    await runIn(folder, "npx", ...COMMAND, "gadgets.yaml", "--emit", "cjs");
    await expectJestToPass(folder);
  });

  test("Jest runs it with ts-jest's preset", async () => {
    const imports = JEST_IMPORTS.map(([names, module]) => `import { ${names} } from "${module}";`).join("\n");
    const folder = writeFiles(copyProgram(join(withJest, "typescript"), "none"), {
      "package.json": JSON.stringify({ jest: { preset: "ts-jest" } }),
      "tsconfig.json": JSON.stringify({ compilerOptions: { target: "es2022", module: "commonjs", strict: true } }),
      "main.test.ts": imports + JEST_TESTS,
    });
    await runIn(folder, "npx", ...COMMAND, "gadgets.yaml", "--import-extension", "none");
    await expectJestToPass(folder);
  });
});
