import { expect, test } from "vitest";
import { environmentProxy } from "../../../src/http/network/environment-proxy.js";

test.each([
  ["", "kube.example.com", true],
  ["", "localhost", false],
  ["", "127.0.0.2", false],
  ["", "::1", false],
  ["*", "kube.example.com", false],
  ["other, Example.com", "kube.example.com", false],
  ["example.com", "example.com", false],
  ["example.com", "badexample.com", true],
  [".example.com", "example.com", true],
  ["*.example.com", "kube.example.com", false],
  ["example.com:6443", "example.com", false],
  ["example.com:443", "example.com", true],
  ["192.0.2.0/24", "192.0.2.7", false],
  ["192.0.2.0/24", "192.0.3.7", true],
  ["192.0.2.0/99,192.0.2.0/", "192.0.2.7", true],
  ["192.0.2.7:6443", "192.0.2.7", false],
  ["2001:db8::/32", "2001:db8::1", false],
  ["[2001:db8::1]:6443", "2001:db8::1", false],
])("with NO_PROXY=%j, %s is proxied: %s", (NO_PROXY, host, proxied) => {
  const proxy = environmentProxy({ https_proxy: "proxy:3128", NO_PROXY }, true, host, 6443);
  expect(proxy).toBe(proxied ? "http://proxy:3128" : undefined);
});

test("HTTP_PROXY does not cover HTTPS", () => {
  expect(environmentProxy({ HTTP_PROXY: "http://proxy" }, true, "example.com", 443)).toBeUndefined();
});
