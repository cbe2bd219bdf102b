import { expect, onTestFinished, test, vi } from "vitest";
import { Discovery } from "../../src/cluster/discovery.js";
import { Schemas } from "../../src/cluster/schemas.js";
import { Api } from "../../src/http/api.js";
import type { Transport } from "../../src/http/transport.js";

/** Looks up a kind on a server that serves it at once, and publishes its schema after `lag` milliseconds. */
async function lookUp(lag: number): Promise<string> {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const gvk = { group: "example.com", version: "v1", kind: "Widget" };
  const widget = { type: "object", "x-kubernetes-group-version-kind": [gvk] };
  const resources = [{ name: "widgets", kind: "Widget", namespaced: true, verbs: ["patch"] }];
  const patch = { "x-kubernetes-group-version-kind": gvk };
  const published = {
    paths: { "/apis/example.com/v1/namespaces/{namespace}/widgets/{name}": { patch } },
    components: { schemas: { "com.example.v1.Widget": widget } },
  };
  const transport: Transport = {
    async request({ path }) {
      const document = { openapi: "3.0.0", ...(Date.now() >= lag && published) };
      const body = path.startsWith("/openapi") ? document : { resources };
      return { status: 200, headers: {}, body: JSON.stringify(body) };
    },
  };
  const api = new Api({ transport });
  const outcome = new Schemas(api, new Discovery(api))
    .require({ apiVersion: "example.com/v1", kind: "Widget" }, undefined)
    .then(
      ({ kind }) => kind,
      (error: Error) => error.message,
    );
  await vi.advanceTimersByTimeAsync(60_000);
  return outcome;
}

test("a new kind's schema is looked for until the last pause has ended", async () => {
  expect(await lookUp(12_000)).toBe("Widget");
});

test("a schema that never comes is an error", async () => {
  expect(await lookUp(Infinity)).toBe("The server serves Widget in example.com/v1, but publishes no schema for it.");
});
