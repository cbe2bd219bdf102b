import { setTimeout as sleep } from "node:timers/promises";
import { unstructured, type ApplierEvent, type ConnectionOptions } from "gen-applyconfig";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { Role } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { describe, expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { answer, hang, loseReply, pass, reset, startFaultProxy, truncate, type Fault } from "../support/fault-proxy.js";
import { waitFor } from "../support/wait-for.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { failure, QUICKLY, useKubeConfig } from "./set-up.js";
import { connect, stored } from "./writer.js";

const status = (code: number, message: string) => answer(code, { kind: "Status", code, message });

describeOnCluster("through a faulty gateway", {}, (cluster) => {
  /** A client that has already applied once, and a gateway with an empty record. */
  async function setUp(options: ConnectionOptions = {}) {
    const proxy = closedAfterTest(await startFaultProxy(cluster()));
    useKubeConfig(proxy.entry, { token: cluster().token });
    const events: ApplierEvent[] = [];
    const client = connect({ retry: QUICKLY, onEvent: (event) => events.push(event), ...options });
    await client.write("first");
    proxy.requests.length = events.length = 0;
    const retries = () => events.flatMap((event) => (event.type === "retry" ? [event.reason] : []));
    return { proxy, client, events, retries };
  }

  test.each<[string, Fault, string]>([
    ["reset", reset, "Unreachable"],
    ["lost-reply", loseReply, "Unreachable"],
    ["truncated", truncate, "TruncatedReply"],
    ["html-502", answer(502, "<h1>Bad Gateway</h1>"), "BadGateway"],
    ["plain-503", answer(503, "upstream connect error"), "ServiceUnavailable"],
    ["timeout-504", status(504, "Timeout: request did not complete"), "Timeout"],
    ["etcd-500", status(500, "etcdserver: leader changed"), "InternalError"],
    ["brief-403", status(403, 'configmaps "a" is forbidden: User "u" cannot patch resource "configmaps"'), "Forbidden"],
  ])("an apply arrives after three faults: %s", async (name, fault, reason) => {
    const { proxy, client, retries } = await setUp();
    proxy.inject(fault, fault, fault);
    expect((await client.write(name, "arrived")).object).toMatchObject({ data: { value: "arrived" } });
    expect(await stored(cluster(), name)).toBe("arrived");
    expect(retries()).toEqual([reason, reason, reason]);
  });

  test.each([429, 503])("%i waits as long as Retry-After says", async (code) => {
    const { proxy, client } = await setUp();
    proxy.inject(answer(code, "later", { "retry-after": "1" }));
    await client.write("later");
    const [first, second] = proxy.writes();
    expect(second!.at - first!.at).toBeGreaterThan(990);
  });

  test("applies in a row share a connection, and a stale one is replaced", async () => {
    const { proxy, client } = await setUp();
    const connections = proxy.connections();
    for (let index = 0; index < 30; index++) await client.write("row", `${index}`);
    expect(proxy.connections()).toBe(connections);
    // The client has had no turn in which to notice, so it writes to a dead socket.
    for (const socket of proxy.sockets) socket.resetAndDestroy();
    await client.write("row", "after");
    expect([await stored(cluster(), "row"), proxy.connections()]).toEqual(["after", connections + 1]);
  });

  test("a create that loses the race to be counted against a quota is sent again", async () => {
    const { client, retries } = await setUp();
    const namespace = await cluster().createNamespace();
    const quotas = `/api/v1/namespaces/${namespace}/resourcequotas`;
    const patch = (path: string, body: object) =>
      cluster().request("PATCH", quotas + path, body, "application/merge-patch+json");
    const hard = { configmaps: "9999" };
    await cluster().request("POST", quotas, { metadata: { name: "q" }, spec: { hard } });
    await patch("/q/status", { status: { hard, used: { configmaps: "0" } } });
    let count = 0;
    async function untilRetried(act: () => Promise<unknown>) {
      while (!retries().includes("Conflict")) await act();
    }
    const churn = () => untilRetried(() => patch("/q", { metadata: { labels: { a: `${count++}` } } }));
    const creating = untilRetried(() => client.write(`c${count++}`, "1", { namespace }));
    await expect(Promise.all([creating, churn(), churn(), churn()])).resolves.toHaveLength(4);
  });

  test("a request that hangs is timed out and sent again", async () => {
    const { proxy, client, retries } = await setUp({ timeout: 3000 });
    proxy.inject(hang);
    await client.write("hung", "arrived");
    expect([await stored(cluster(), "hung"), retries()[0]]).toEqual(["arrived", "TimedOut"]);
  });

  test("a fault that lasts is reported at the deadline", async () => {
    const { proxy, client } = await setUp({ retry: { deadline: 300, initialDelay: 20 } });
    proxy.choose = () => answer(503, "down");
    expect(await failure(client.write("never"))).toMatchObject({ status: 503, retryable: true });
  });

  test("a signal stops a request that hangs, and drops its connection", async () => {
    const { proxy, client } = await setUp({ timeout: 600_000 });
    const controller = new AbortController();
    let dropped = false;
    proxy.inject((response) => {
      response.on("close", () => (dropped = true));
      controller.abort();
    });
    await expect(client.write("stopped", "1", { signal: controller.signal })).rejects.toMatchObject({
      name: "AbortError",
    });
    await waitFor("the connection to drop", () => dropped);
    expect(proxy.writes()).toHaveLength(1);
  });

  test("a reply without end is cut off", async () => {
    const { proxy, client, retries } = await setUp();
    const chunk = Buffer.alloc(2 ** 20, " ");
    proxy.inject((response) => response.on("drain", () => response.write(chunk)).write(chunk));
    expect(await failure(client.write("endless"))).toMatchObject({ reason: "OversizedReply", retryable: false });
    expect(retries()).toEqual([]);
  });

  test.each<[string, string, object]>([
    ["an unknown field", "ConfigMap", { unknown: 1 }],
    ["a wrong type", "ConfigMap", { data: { a: 1 } }],
    ["duplicate keys", "Service", { spec: { ports: Array(2).fill({ port: 80, protocol: "TCP" }) } }],
    ["a bad quantity", "ResourceQuota", { spec: { hard: { cpu: "much" } } }],
    [
      "an object too large for etcd",
      "PodTemplate",
      { template: { spec: { containers: [{ name: "a", image: "a", args: ["x".repeat(1.7e6)] }] } } },
    ],
  ])("the server's 500 for %s is never retried", async (_title, kind, fields) => {
    const { proxy, client } = await setUp();
    const config = unstructured({ apiVersion: "v1", kind, metadata: { name: "refused" }, ...fields });
    expect(await failure(client.applier.apply(config))).toMatchObject({ status: 500, retryable: false });
    expect(proxy.writes()).toHaveLength(1);
  });

  test("a name and a manager arrive as data, whatever they hold", async () => {
    const { client } = await setUp();
    const [name, fieldManager] = ["a?dryRun=All#b c+é:x", "m&dryRun=All#/../%41 +"];
    await client.applier.apply(Role(name, "default").withLabels({ a: "b" }), { fieldManager });
    const { items } = (await cluster().request("GET", "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles"))
      .body;
    expect(items).toMatchObject([{ metadata: { name, managedFields: [{ manager: fieldManager }] } }]);
    await expect(client.applier.delete(Role, "..", "default")).rejects.toMatchObject({ path: "metadata.name" });
  });

  test("the server's warnings reach onWarning, and a skip reaches onEvent", async () => {
    const warnings: string[] = [];
    const { client, events } = await setUp({ onWarning: (message) => warnings.push(message) });
    const config = ConfigMap("warned", "default").withData({ a: "b" });
    const { object: live } = await client.applier.apply(config);
    await client.applier.apply(config, { live });
    expect(events.at(-1)).toEqual({
      type: "skip",
      path: "/api/v1/namespaces/default/configmaps/warned",
      reason: "schema",
    });

    const names = { kind: "Relic", plural: "relics" };
    const schema = { openAPIV3Schema: { type: "object" } };
    const versions = [
      { name: "v1", served: true, storage: true, schema, deprecated: true, deprecationWarning: 'use "v2", señor' },
    ];
    await cluster().installCrds([
      {
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: "relics.example.com" },
        spec: { group: "example.com", scope: "Cluster", names, versions },
      },
    ]);
    await client.applier.apply(unstructured({ apiVersion: "example.com/v1", kind: "Relic", metadata: { name: "a" } }));
    expect(warnings).toEqual(['use "v2", señor']);
  });

  describe("order", () => {
    const slow: Fault = (...args) => sleep(200).then(() => pass(...args));
    const values = (bodies: { body: string }[]) => bodies.map(({ body }) => JSON.parse(body).data.value).join("");

    test("applies to one object keep their order, retries included", async () => {
      const { proxy, client } = await setUp();
      proxy.inject(reset, answer(503, ""), slow, loseReply, pass, status(422, "no"), truncate);
      const results = await Promise.allSettled([..."abcde"].map((value) => client.write("ordered", value)));
      expect(values(proxy.writes())).toBe("aaabbcdde");
      expect(results.map(({ status }) => status === "fulfilled")).toEqual([true, true, false, true, true]);
      expect(await stored(cluster(), "ordered")).toBe("e");
    });

    test("a stuck object holds up no other; a queued apply can be aborted, and lets none overtake", async () => {
      const { proxy, client } = await setUp();
      let release: (() => void) | undefined;
      proxy.inject((...args) => (release = () => void pass(...args)));
      const first = client.write("stuck", "a");
      await waitFor("the first apply", () => release);
      const controller = new AbortController();
      const aborted = client.write("stuck", "b", { signal: controller.signal });
      const last = client.write("stuck", "c");
      await client.write("free", "x");
      controller.abort();
      await expect(aborted).rejects.toMatchObject({ name: "AbortError" });
      await client.write("free", "y");
      release!();
      await Promise.all([first, last]);
      expect(values(proxy.writes())).toBe("axyc");
    });
  });
});
