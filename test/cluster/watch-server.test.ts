import { writeFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { metaText } from "../../src/cluster/identity.js";
import { watchObjects, type WatchOptions } from "../../src/cluster/watch.js";
import { Api } from "../../src/http/api.js";
import type { ApiOptions } from "../../src/http/options.js";
import { accountToken, allowConfigMaps } from "../http/accounts.js";
import { failure, manualTime, QUICKLY, useKubeConfig } from "../http/set-up.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { waitFor } from "../support/wait-for.js";
import { startWatchGateway } from "./watch-gateway.js";

const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps" };
const PATIENT = { timeout: 120_000 };

describeOnCluster("watching a real server", {}, (cluster) => {
  let token: string;
  beforeAll(async () => {
    token = await accountToken(cluster(), "watcher");
    await allowConfigMaps(cluster());
  });

  /** A namespace with the ConfigMaps a, b and c, and a gateway to it. */
  async function setUp(options: ApiOptions = {}) {
    const namespace = await cluster().createNamespace();
    const path = `/api/v1/namespaces/${namespace}/configmaps`;
    const gateway = await startWatchGateway(cluster());
    const file = useKubeConfig(gateway.entry, { tokenFile: "token" }, { token });
    const warnings: string[] = [];
    const api = closedAfterTest(new Api({ onWarning: (message) => warnings.push(message), ...options }));

    async function write(name: string, value: string, labels = {}) {
      const body = { apiVersion: "v1", kind: "ConfigMap", metadata: { name, labels }, data: { value } };
      const url = `${path}/${name}?fieldManager=test`;
      expect((await cluster().request("PATCH", url, body, "application/apply-patch+yaml")).status).toBeLessThan(300);
    }
    const remove = (name: string) => cluster().request("DELETE", `${path}/${name}`);
    for (const name of "abc") await write(name, "first");

    /** Folds events into objects, and checks that each makes sense after those before it. */
    function consume(watchOptions: WatchOptions = {}, beforeEach: () => unknown = () => {}) {
      const objects = new Map<string, JsonObject>();
      const log: string[] = [];
      const stop = new AbortController();
      const done = (async () => {
        const events = watchObjects(api, { ...CONFIG_MAPS, namespace }, { ...watchOptions, signal: stop.signal });
        for await (const { type, object } of events) {
          await beforeEach();
          const name = metaText(object, "name")!;
          log.push(object ? `${type} ${name}` : type);
          if (!object) continue;
          expect(metaText(objects.get(name), "uid")).toBe(type === "added" ? undefined : metaText(object, "uid"));
          if (type === "deleted") objects.delete(name);
          else objects.set(name, object);
        }
      })();
      onTestFinished(async () => {
        stop.abort("over");
        await expect(done).rejects.toBe("over");
      });
      async function agrees() {
        const selector = encodeURIComponent(watchOptions.labelSelector ?? "");
        const { items } = (await cluster().request("GET", `${path}?labelSelector=${selector}`)).body;
        const stored = items.map((item: JsonObject) => [
          metaText(item, "name"),
          { ...item, apiVersion: "v1", kind: "ConfigMap" },
        ]);
        await Promise.race([done, expect.poll(() => objects, PATIENT).toEqual(new Map(stored))]);
      }
      const synced = () => Promise.race([done, waitFor("the first list", () => log.includes("synced"))]);
      return { log, agrees, synced };
    }

    /** One of each kind of change: a is modified, b deleted, c replaced, and d added. */
    async function change() {
      await write("a", "ünïcödé 😀");
      await remove("b");
      await remove("c");
      await write("c", "first");
      await write("d", "😀".repeat(50));
    }
    return { api, namespace, gateway, file, warnings, write, remove, change, consume };
  }

  const START = ["added a", "added b", "added c", "synced"];
  const CHANGES = ["modified a", "deleted b", "deleted c", "added c", "added d"];

  test("what exists comes first, then one synced, then each change, for one list and one watch", async () => {
    const { gateway, change, consume } = await setUp();
    const { log, agrees, synced } = consume();
    await synced();
    await change();
    await agrees();
    expect([log, gateway.lists, gateway.watches]).toEqual([[...START, ...CHANGES], 1, 1]);
  });

  test("an object that starts or stops matching a selector is added or deleted", async () => {
    const { write, consume } = await setUp();
    const { log, agrees, synced } = consume({ labelSelector: "app=web" });
    await synced();
    await write("a", "1", { app: "web" });
    await write("a", "1", { app: "other" });
    await write("b", "1", { app: "web" });
    await agrees();
    expect(log).toEqual(["synced", "added a", "deleted a", "added b"]);
  });

  test.each(["SIGKILL", "SIGTERM"] as const)("it outlives a server that is ended by %s", async (signal) => {
    const { gateway, change, consume } = await setUp({ retry: { maxDelay: 200 } });
    const { log, agrees, synced } = consume();
    await synced();
    const killed = cluster().killApiServer(signal);
    // A server that is stopping waits for its watches for a minute.
    gateway.refuse = () => 503;
    if (signal === "SIGTERM") gateway.cut();
    await killed;
    await cluster().restartApiServer();
    await change();
    gateway.refuse = () => undefined;
    await agrees();
    expect(log.slice(START.length).sort()).toEqual(CHANGES.toSorted());
  });

  test("after a version that the server no longer has, it lists again and reports only the differences", async () => {
    const { gateway, write, change, consume } = await setUp({ retry: { maxDelay: 200 } });
    await write("untouched", "1");
    const { log, agrees, synced } = consume();
    await synced();
    gateway.refuse = () => 503;
    gateway.cut();
    await change();
    // A new server's history starts now.
    await cluster().restartApiServer();
    log.length = 0;
    gateway.refuse = () => undefined;
    await agrees();
    expect([log, gateway.lists]).toEqual([["modified a", "deleted c", "added c", "added d", "deleted b"], 2]);
  });

  test("a connection that goes silent is replaced, with no new list", async () => {
    const { clock, options } = manualTime();
    const { gateway, change, consume } = await setUp({ ...options, timeout: 10_000 });
    const { log, agrees, synced } = consume();
    await synced();
    const silent = new Set(gateway.open);
    const lists = gateway.lists;
    gateway.relay = (chunk, response) => silent.has(response) || response.write(chunk);
    await change();
    await clock.advance(74_000);
    expect([log, gateway.watches, gateway.open.size]).toEqual([START, 1, 1]);
    await clock.advance(1000);
    await agrees();
    expect([log, gateway.lists]).toEqual([[...START, ...CHANGES], lists]);
  });

  test("lines may arrive a byte at a time", async () => {
    const { gateway, change, consume } = await setUp();
    gateway.relay = (chunk, response) => chunk.forEach((byte) => response.write(Buffer.of(byte)));
    const { log, agrees, synced } = consume();
    await synced();
    await change();
    await agrees();
    expect([log, gateway.watches]).toEqual([[...START, ...CHANGES], 1]);
  });

  test.each<[string, (half: Buffer, response: ServerResponse) => unknown]>([
    ["resets", (half, response) => response.write(half, () => response.destroy())],
    ["ends politely", (half, response) => response.end(half)],
    ["goes on with the next line", (half, response) => response.write(Buffer.concat([half, Buffer.from("\n")]))],
  ])("a gateway cuts a character in half, and %s", async (_title, cut) => {
    const { gateway, change, consume } = await setUp();
    let cuts = 0;
    gateway.relay = (chunk, response) => {
      const at = chunk.indexOf("😀");
      if (at >= 0 && cuts++ === 0) cut(chunk.subarray(0, at + 2), response);
      else if (!response.writableEnded && (cuts === 0 || gateway.watches > 1)) response.write(chunk);
    };
    const { log, agrees, synced } = consume();
    await synced();
    await change();
    await agrees();
    expect(log.slice(START.length).sort()).toEqual(CHANGES.toSorted());
    await expect.poll(() => gateway.watches, PATIENT).toBe(2);
  });

  test("a token that the server no longer takes is warned of, and its successor is taken up", async () => {
    const { gateway, file, warnings, change, consume } = await setUp();
    const shortLived = await accountToken(cluster(), "short-lived");
    writeFileSync(file("token"), shortLived);
    const { log, agrees, synced } = consume();
    await synced();
    await cluster().request("DELETE", "/api/v1/namespaces/default/serviceaccounts/short-lived");
    // The server remembers a good token for ten seconds. To cut streams meanwhile would make the watch list again.
    const probe = { method: "GET", path: "/api", headers: { authorization: `Bearer ${shortLived}` } } as const;
    await waitFor("a refusal", async () => (await cluster().transport.request(probe)).status === 401);
    gateway.cut();
    await waitFor("the warning", () => warnings.length > 0);
    await change();
    writeFileSync(file("token"), token);
    await agrees();
    expect(log).toEqual([...START, ...CHANGES]);
    expect(warnings).toEqual([expect.stringMatching(/^Cannot watch configmaps in the namespace test-.*401/)]);
  });

  test("a consumer that stands still through a flood of changes catches up", async () => {
    const { write, remove, consume } = await setUp();
    let standstill = Promise.resolve();
    let resume = () => {};
    const { agrees, synced } = consume({}, () => standstill);
    await synced();
    standstill = new Promise((resolve) => (resume = resolve));
    for (let round = 0; round < 150; round++) await write(`big-${round % 5}`, String(round).repeat(30_000));
    await remove("a");
    resume();
    await agrees();
  });

  test("leaving the loop closes the connection, even at synced or while a read is pending", async () => {
    const { api, namespace, gateway } = await setUp();
    const start = () => watchObjects(api, { ...CONFIG_MAPS, namespace }, {});
    for await (const { type } of start()) if (type === "synced") break;
    const events = start();
    while ((await events.next()).value?.type !== "synced");
    const pending = events.next();
    await sleep(10);
    await events.return();
    expect(await pending).toEqual({ done: true, value: undefined });
    await expect.poll(() => [gateway.watches, gateway.open.size], PATIENT).toEqual([2, 0]);
  });

  test("closing the applier ends it", async () => {
    const { api, namespace } = await setUp();
    const events = watchObjects(api, { ...CONFIG_MAPS, namespace }, {});
    while ((await events.next()).value?.type !== "synced");
    const [error] = await Promise.all([failure(events.next()), api.close()]);
    expect(error.reason).toBe("Closed");
  });

  test("what waiting cannot cure rejects at the start, and names the verb and the resource", async () => {
    const { api, namespace } = await setUp({ retry: QUICKLY });
    const rbac = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}`;
    const metadata = { name: "list-only" };
    const rules = [{ apiGroups: ["apps"], resources: ["deployments"], verbs: ["list"] }];
    await cluster().request("POST", `${rbac}/roles`, { metadata, rules });
    await cluster().request("POST", `${rbac}/rolebindings`, {
      metadata,
      roleRef: { kind: "Role", ...metadata },
      subjects: [{ kind: "Group", name: "system:authenticated" }],
    });
    const refusal = async (apiVersion: string, kind: string, plural: string, options = {}, through = api) =>
      (await failure(watchObjects(through, { apiVersion, kind, plural, namespace }, options).next())).message;
    expect(await refusal("v1", "Secret", "secrets")).toMatch(/^Cannot list secrets in the namespace test-.*403/);
    await expect
      .poll(() => refusal("apps/v1", "Deployment", "deployments"), PATIENT)
      .toMatch(/^Cannot watch deployments\.apps in the namespace/);
    expect(await refusal("v1", "ConfigMap", "configmaps", { labelSelector: "a b" })).toMatch(/^Cannot list.*400/);
    const admin = closedAfterTest(new Api({ kubeConfig: cluster().kubeConfig }));
    expect(await refusal("a.example/v1", "Thing", "things", {}, admin)).toMatch(/^Cannot list things\.a\.example.*CRD/);
  });

  test("a transport that cannot stream is polled", async () => {
    const { change, consume } = await setUp({ transport: { request: (call) => cluster().transport.request(call) } });
    const { log, agrees, synced } = consume();
    await synced();
    await change();
    await agrees();
    expect(log.slice(START.length).sort()).toEqual(CHANGES.toSorted());
  });
});
