import fc from "fast-check";
import { Container } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { unstructured } from "../../src/index.js";

const edit = fc.record({
  from: fc.nat(),
  read: fc.boolean(),
  action: fc.constantFrom("add", "merge", "remove", "limit"),
  name: fc.constantFrom("a", "b", "c", "d"),
  value: fc.constantFrom("1", "2", "3"),
});

test("whenever builders are read, and however they branch, each holds the result of its own calls", () => {
  const property = fc.property(fc.array(edit, { maxLength: 40, size: "max" }), (edits) => {
    const versions = [{ builder: Container(), env: new Map<string, string>(), limits: new Map<string, string>() }];
    for (const { from, read, action, name, value } of edits) {
      const base = versions[versions.length - 1 - (from % Math.min(3, versions.length))]!;
      const [env, limits] = [new Map(base.env), new Map(base.limits)];
      if (action === "remove") env.delete(name);
      else (action === "limit" ? limits : env).set(name, value);
      const builder = {
        add: () => base.builder.withEnv({ name, value }),
        merge: () => base.builder.merge({ env: [{ name, value }] }),
        remove: () => base.builder.without("env", name),
        limit: () => base.builder.withResources((resources) => resources.withLimits({ [name]: value })),
      }[action]();
      if (read) builder.toJSON();
      versions.push({ builder, env, limits });
    }
    for (const { builder, env, limits } of versions.reverse()) {
      expect(builder.toJSON()).toStrictEqual({
        ...(env.size > 0 && { env: Array.from(env, ([name, value]) => ({ name, value })) }),
        ...(limits.size > 0 && { resources: { limits: Object.fromEntries(limits) } }),
      });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a chain of calls may be longer than the stack is deep", () => {
  let app = Container();
  for (let index = 0; index < 50_000; index++) app = app.withEnv({ name: `V${index % 20_000}`, value: `${index}` });
  expect(app.toJSON().env).toHaveLength(20_000);
  expect(app.toJSON().env![0]).toStrictEqual({ name: "V0", value: "40000" });
});

test("with replaces a field that merge would merge", () => {
  const start = unstructured({ apiVersion: "v1", kind: "A", metadata: { name: "a" }, spec: { a: 1 } });
  expect(start.merge({ spec: { b: 2 } }).toJSON().spec).toStrictEqual({ a: 1, b: 2 });
  expect(
    start
      .merge({ spec: { b: 2 } })
      .with("spec", { c: 3 })
      .merge({ spec: { d: 4 } })
      .toJSON().spec,
  ).toStrictEqual({ c: 3, d: 4 });
});
