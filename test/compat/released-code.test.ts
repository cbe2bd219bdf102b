// Users upgrade without regenerating their output or changing their code, so neither is ever done to these fixtures.
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/run-program.js";
import { testProject } from "../support/test-project.js";
import { Lease } from "./fixtures/0.1.0/built-in/coordination.k8s.io/v1/index.js";
import { PodDisruptionBudget } from "./fixtures/0.1.0/built-in/policy/v1/index.js";
import { depot, gadget, scale, status } from "./fixtures/0.1.0/program/gadget.js";
import { frozen } from "./frozen.js";

test("the release's output, examples and manual compile, and its demo runs", { tags: ["slow"] }, async () => {
  const project = testProject();
  cpSync(frozen(), project.folder, { recursive: true });
  for (const name of ["@types", "@kubernetes", "vitest"]) {
    symlinkSync(join(PROJECT_ROOT, "node_modules", name), project.path(`node_modules/${name}`), "junction");
  }
  const options = { types: ["node"], skipLibCheck: true, noUnusedLocals: false, noEmit: false, rootDir: "." };
  expect(await project.tsc(["program", "built-in", "examples", "manual"], options)).toBe("");
  expect(await project.start(["examples/demo/main.js"]).result).toMatchObject({ code: 0, stderr: "" });
});

test("old built-in kinds still build the same objects", () => {
  const metadata = { name: "one", namespace: "default" };
  expect(
    Lease("one", "default")
      .withSpec({ renewTime: new Date(1) })
      .toJSON(),
  ).toStrictEqual({
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata,
    spec: { renewTime: "1970-01-01T00:00:00.001000Z" },
  });
  const budget = PodDisruptionBudget("one", "default").withSpec((spec) =>
    spec.withMinAvailable("50%").withSelector((selector) => selector.withMatchLabels({ a: "1" })),
  );
  expect(budget.toJSON()).toStrictEqual({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata,
    spec: { minAvailable: "50%", selector: { matchLabels: { a: "1" } } },
  });
});

test("old output still builds the same objects", () => {
  const apiVersion = "compat.example.com/v1";
  const metadata = { name: "one", namespace: "default" };
  expect(gadget.toJSON()).toStrictEqual({
    apiVersion,
    kind: "Gadget",
    metadata: { ...metadata, labels: { app: "one" } },
    spec: {
      size: 0,
      bytes: 9007199254740993n,
      ratio: 0.5,
      mode: "Safe",
      note: null,
      notBefore: "1970-01-01T00:00:00Z",
      surge: "10%",
      value: [1, "a"],
      extra: { a: { b: 1 } },
      template: { apiVersion: "v1", kind: "Pod", metadata: { name: "inner" } },
      limits: { cpu: "1", memory: "1Gi" },
      selector: { b: "2" },
      args: ["-v"],
      tags: ["b", "c"],
      source: { name: "repo" },
      ports: [{ port: 80, protocol: "TCP", name: "http" }, { port: 443 }],
    },
  });
  expect(status.toJSON()).toStrictEqual({
    apiVersion,
    kind: "Gadget",
    metadata,
    status: { size: 1 },
  });
  expect(scale.toJSON()).toStrictEqual({
    apiVersion: "autoscaling/v1",
    kind: "Scale",
    metadata,
    spec: { replicas: 2 },
  });
  expect(depot.toJSON()).toStrictEqual({
    apiVersion,
    kind: "Depot",
    metadata: { name: "main" },
    a: 1,
  });
});
