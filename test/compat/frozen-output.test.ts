// fixtures/generated is the output of version 0.1.0. Never regenerate it: users upgrade without regenerating theirs.
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/run-program.js";
import { STRICT_OPTIONS } from "../support/strict-options.js";
import { depot, gadget, scale, status } from "./fixtures/gadget.js";

test("old output, and the code that uses it, still compiles", () => {
  const paths = { "gen-applyconfig/*": [join(PROJECT_ROOT, "src/*.ts")] };
  const { options } = ts.convertCompilerOptionsFromJson({ ...STRICT_OPTIONS, paths }, PROJECT_ROOT);
  const program = ts.createProgram([join(import.meta.dirname, "fixtures/gadget.ts")], options);
  const files = program.getSourceFiles().filter(({ fileName }) => fileName.includes("/compat/fixtures/"));
  const diagnostics = files.flatMap((file) => ts.getPreEmitDiagnostics(program, file));
  expect(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options))).toBe("");
  expect(files).toHaveLength(4);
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
