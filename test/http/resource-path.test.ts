import fc from "fast-check";
import { expect, test } from "vitest";
import { queryString, objectPath } from "../../src/http/resource-path.js";
import { InvalidConfigError } from "../../src/base/invalid-config-error.js";

const role = { apiVersion: "rbac.authorization.k8s.io/v1", plural: "roles", namespace: "prod", name: "web" };
const awkward = fc.string({ unit: fc.constantFrom(..."a./%?#&=+ \\:;\n\0é😀", "\ud800", "%2F", "..") });

test.each([
  [{ apiVersion: "v1", plural: "nodes", name: "a" }, "/api/v1/nodes/a"],
  [
    { apiVersion: "v1", plural: "pods", namespace: "a", name: "b", subresource: "status" },
    "/api/v1/namespaces/a/pods/b/status",
  ],
  [{ ...role, name: "MyRole:x" }, "/apis/rbac.authorization.k8s.io/v1/namespaces/prod/roles/MyRole:x"],
])("spells %j", (address, path) => {
  expect(objectPath(address)).toBe(path);
});

test.each([
  ...["", ".", "..", "a/b", "%2e", "\ud800"].flatMap((text) => [
    [{ name: text }, "metadata.name"],
    [{ namespace: text }, "metadata.namespace"],
    [{ plural: text }, "plural"],
    [{ subresource: text }, "subresource"],
  ]),
  ...["", "/v1", "apps/", "../v1", "a/b/c"].map((apiVersion) => [{ apiVersion }, "apiVersion"]),
  [{ name: undefined }, "metadata.name"],
  [{ name: undefined, subresource: "status" }, "metadata.name"],
] as [object, string][])("refuses %j", (part, path) => {
  expect(() => objectPath({ ...role, ...part })).toThrow(expect.objectContaining({ name: "InvalidConfigError", path }));
});

test("any name, namespace and manager is refused, or read back from the URL as it was given", () => {
  let accepted = 0;
  const property = fc.property(awkward, awkward, awkward, (name, namespace, fieldManager) => {
    let url: URL;
    try {
      url = new URL(objectPath({ ...role, name, namespace }) + queryString({ fieldManager }), "https://127.0.0.1");
    } catch (error) {
      return void expect(error).toBeInstanceOf(InvalidConfigError);
    }
    accepted++;
    expect(decodeURIComponent(url.pathname).split("/").slice(4)).toEqual(["namespaces", namespace, "roles", name]);
    expect([...url.searchParams]).toEqual([["fieldManager", fieldManager]]);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(accepted).toBeGreaterThan(50);
});
