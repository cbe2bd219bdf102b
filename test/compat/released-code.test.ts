// Users upgrade without regenerating their output or changing their code, so neither is ever done to these fixtures.
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/run-program.js";
import { testProject } from "../support/test-project.js";
import { depot, gadget, scale, status } from "./fixtures/format-1/program/gadget.js";
import { Gadget } from "./fixtures/format-2/configured/gadgets/compat.example.com/v1/index.js";
import { frozen } from "./frozen.js";

test("the output of each format compiles", { tags: ["slow"] }, async () => {
  const project = testProject();
  cpSync(frozen("program"), project.path("program"), { recursive: true });
  cpSync(frozen("configured/gadgets", 2), project.path("gadgets"), { recursive: true });
  symlinkSync(join(PROJECT_ROOT, "node_modules/@types"), project.path("node_modules/@types"), "junction");
  const options = { types: ["node"], skipLibCheck: true, noUnusedLocals: false };
  expect(await project.tsc(["program", "gadgets"], options)).toBe("");
});

test("the output of format 2 builds what that of format 1 does", () => {
  const { apiVersion, kind, metadata, spec } = gadget.toJSON();
  expect(Gadget.from({ apiVersion, kind, metadata, spec }).toJSON()).toStrictEqual(gadget.toJSON());
  const merged = Gadget("one", "default").withSpec((each) => each.withPorts({ port: 80 }, { port: 80, name: "http" }));
  expect(merged.toJSON().spec).toStrictEqual({ ports: [{ port: 80, name: "http" }] });
});

test("the output of format 1 still builds the same objects", () => {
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
