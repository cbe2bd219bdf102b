import { createFakeCluster } from "gen-applyconfig/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { lifecycleScenarios } from "./lifecycle-scenarios.js";
import { mergingScenarios } from "./merging-scenarios.js";
import { KINDS, runScenario, widget } from "./scenario.js";
import { sendTo, type Send } from "../support/raw-request.js";
import { APPLY, JSON_PATCH } from "./servers.js";

const scenarios = Object.entries({ ...mergingScenarios, ...lifecycleScenarios });

/** The same tests for a fake and a real server. */
function suite(server: () => Send): void {
  const send: Send = (...request) => server()(...request);
  const newNamespace = async (): Promise<string> =>
    (await send("POST", "/api/v1/namespaces", { metadata: { generateName: "test-" } })).body.metadata.name;
  const { apiVersion, kind, plural } = widget.constructor;

  test.each(scenarios)("%s", async (_name, scenario) => runScenario(send, await newNamespace(), scenario));

  test("a list is selected by label, ordered and paged, across namespaces too", async () => {
    const [first, second] = [await newNamespace(), await newNamespace()].sort();
    const secrets = { c: [first, "web"], a: [first, "db"], b: [first, undefined], d: [second, "web"] };
    for (const [name, [namespace, tier]] of Object.entries(secrets)) {
      await send("POST", `/api/v1/namespaces/${namespace}/secrets`, {
        metadata: { name, labels: { run: first, tier } },
      });
    }
    const list = async (selector: string, scope = "", rest = "") =>
      (
        await send(
          "GET",
          `/api/v1${scope}/secrets?labelSelector=${encodeURIComponent(`run=${first},${selector}`)}${rest}`,
        )
      ).body;
    const names = (page: { items: { metadata: { name: string } }[] }) =>
      page.items.map((item) => item.metadata.name).join("");

    const selected = {
      "tier=web": "cd",
      "tier!=web": "ab",
      tier: "acd",
      "!tier": "b",
      "tier in (db, web)": "acd",
      "tier notin (db)": "bcd",
    };
    for (const [selector, expected] of Object.entries(selected))
      expect(names(await list(selector)), selector).toBe(expected);
    expect(names(await list("tier==web", `/namespaces/${second}`))).toBe("d");
    expect(await list("a b")).toMatchObject({ code: 400, reason: "BadRequest" });

    const page = await list("run", "", "&limit=3");
    const rest = await list("run", "", `&limit=3&continue=${page.metadata.continue}`);
    expect([names(page), names(rest), rest.metadata.continue]).toEqual(["abc", "d", undefined]);
    expect([page.kind, page.items[0].kind]).toEqual(["SecretList", undefined]);
  });

  test("a long key, an odd key and an int64 are stored exactly", async () => {
    const path = `/apis/${apiVersion}/namespaces/${await newNamespace()}/${plural}/w?fieldManager=a`;
    const key = `${"k".repeat(1100)}? `;
    const free = `{"__proto__":9007199254740993,? "${key}":"? \\"x"}`;
    const body = `{"apiVersion":"${apiVersion}","kind":"${kind}","metadata":{"name":"w"},"spec":{"free":${free}}}`;
    await send("PATCH", path, body, APPLY);
    const copy = [{ op: "copy", from: "/spec/free/__proto__", path: "/spec/free/constructor" }];
    const { text, body: object } = await send("PATCH", path, copy, JSON_PATCH);
    expect(text.match(/"(__proto__|constructor)":9007199254740993/g)).toHaveLength(2);
    expect(object.spec.free[key]).toBe('? "x');
  });

  test("a missing namespace and an unknown resource are told apart", async () => {
    const missing = await send("POST", "/api/v1/namespaces/missing/secrets", { metadata: { name: "w" } });
    expect(missing.body).toMatchObject({ code: 404, details: { kind: "namespaces", name: "missing" } });
    const unknown = await send("GET", `/apis/${apiVersion}/namespaces/default/unknowns/w`);
    expect([unknown.status, unknown.body]).toEqual([404, expect.stringMatching(/^404 page not found/)]);
  });

  test("discovery lists subresources", async () => {
    expect((await send("GET", `/apis/${apiVersion}`)).body.resources).toMatchObject([
      { name: plural, kind, namespaced: true, verbs: expect.arrayContaining(["patch", "list"]) },
      { name: `${plural}/status`, kind },
      { name: `${plural}/scale`, group: "autoscaling", version: "v1", kind: "Scale" },
    ]);
    const group = { name: "apps", preferredVersion: { groupVersion: "apps/v1", version: "v1" } };
    expect((await send("GET", "/apis")).body.groups).toContainEqual(expect.objectContaining(group));
    expect((await send("GET", "/apis/apps")).body).toMatchObject(group);
  });
}

describe("on the fake cluster", () => {
  const send = sendTo(createFakeCluster({ kinds: [KINDS.deployment], requireNamespaces: true }));
  beforeAll(() => send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", widget.crd));
  suite(() => send);
});

describeOnCluster("on a real server", { crds: [widget.crd!] }, (cluster) => suite(() => cluster().request));
