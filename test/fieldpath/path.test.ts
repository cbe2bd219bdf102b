import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePath } from "../../src/fieldpath/parse-path.js";
import { formatPath, itemStep, keyStep } from "../../src/fieldpath/path.js";
import { defaulted, integer, keyed, object, string } from "../../src/builder/table.js";
import type { ListSchema } from "../../src/schema/schema.js";
import { anyPath, SEEDED } from "./arbitraries.js";

test.each<[string, string[]]>([
  ['spec.containers[name="app"].image', ["f:spec", "f:containers", 'k:{"name":"app"}', "f:image"]],
  ['metadata.labels["a.b/c"]', ["f:metadata", "f:labels", "f:a.b/c"]],
  ['ports[port=80,protocol="TCP"]', ["f:ports", 'k:{"port":80,"protocol":"TCP"}']],
  ['tags[="x"]', ["f:tags", 'v:"x"']],
  ["args[0]", ["f:args", "i:0"]],
  ['["0"].$ref', ["f:0", "f:$ref"]],
])("%s", (text, path) => {
  expect(formatPath(path)).toBe(text);
  expect(parsePath(text)).toEqual(path);
});

test("a leading dot and keys in any order are read too", () => {
  expect(parsePath('.ports[protocol="TCP",port=80]')).toEqual(parsePath('ports[port=80,protocol="TCP"]'));
});

test.each(["", "a..b", "a.", "a[", "a[]", "a[name=app]", "a[true]", 'a["b"]c', "a b"])("%j is not a path", (text) => {
  expect(parsePath(text)).toBeUndefined();
});

test("any path is printable, and reads back as itself", () => {
  const property = fc.property(anyPath, (path) => {
    expect(formatPath(path)).not.toMatch(/\p{Cc}/u);
    expect(parsePath(formatPath(path))).toEqual(path);
  });
  fc.assert(property, SEEDED);
});

test("an item's key takes a default for an absent field, but not for a null", () => {
  const item = object(() => ({ port: integer, protocol: defaulted(string, "TCP") }));
  const ports = keyed(item, "protocol", "port") as ListSchema;
  expect(itemStep(ports, { port: 80 })).toBe(keyStep({ port: 80, protocol: "TCP" }));
  expect(itemStep(ports, { port: 80, protocol: null })).toBe(keyStep({ port: 80, protocol: null }));
});
