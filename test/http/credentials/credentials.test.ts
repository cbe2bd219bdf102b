import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { inspect } from "node:util";
import { KubeConfig } from "@kubernetes/client-node";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Api } from "../../../src/http/api.js";
import type { KubeConfigLike } from "../../../src/http/kube-config-like.js";
import { authority, clientCertificate } from "../../support/certificates.js";
import { kubeConfigText } from "../../support/cluster.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { answer, startFaultProxy } from "../../support/fault-proxy.js";
import { accountToken, allowConfigMaps, refusedUser } from "../accounts.js";
import { closedAfterTest, setEnv, tempFiles } from "../../support/for-one-test.js";
import { failure, QUICKLY, skipTime, useKubeConfig } from "../set-up.js";
import { connect, stored } from "../writer.js";

// A pod's service account has a fixed place, which a test must not touch. Reads of it are sent to a temporary folder.
const pod = vi.hoisted(() => ({ folder: "/nonexistent" }));
vi.mock("node:fs", async (importOriginal) => {
  const fs = await importOriginal<typeof import("node:fs")>();
  // Under `test:quick` the mock outlives this file, so it must take whatever the real functions do.
  const moved = (path: string) =>
    typeof path === "string" ? path.replace("/var/run/secrets/kubernetes.io/serviceaccount", pod.folder) : path;
  return {
    ...fs,
    existsSync: (path: string) => fs.existsSync(moved(path)),
    readFileSync: (path: string, encoding: "utf8") => fs.readFileSync(moved(path), encoding),
  };
});

const clientCa = await authority("client-ca");
const carol = await clientCertificate(clientCa, "carol", "staff");
const dave = await clientCertificate(clientCa, "dave", "staff");
const caFolder = mkdtempSync(join(tmpdir(), "gen-applyconfig-ca-"));
writeFileSync(join(caFolder, "ca.crt"), clientCa.cert);
afterAll(() => rmSync(caFolder, { recursive: true }));

/** Logs its run, and prints the status in `status.json`, with an expiry if LIFE is set. */
const PLUGIN = `#!/usr/bin/env node
const fs = require("fs"), { apiVersion, spec } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
fs.appendFileSync(__dirname + "/runs", JSON.stringify({ spec, args: process.argv.slice(2) }) + "\\n");
const status = JSON.parse(fs.readFileSync(__dirname + "/status.json", "utf8"));
if (process.env.LIFE) status.expirationTimestamp = new Date(Date.now() + Number(process.env.LIFE)).toISOString();
console.log(JSON.stringify({ apiVersion, kind: "ExecCredential", status }));`;
const exec = { apiVersion: "client.authentication.k8s.io/v1beta1", command: "./plugin.cjs" };
const pluginFiles = (status: object) => ({ "plugin.cjs": PLUGIN, "status.json": JSON.stringify(status) });
const runs = (file: (name: string) => string) => readFileSync(file("runs"), "utf8").trim().split("\n");

describeOnCluster("credentials", { apiServerArgs: [`--client-ca-file=${join(caFolder, "ca.crt")}`] }, (cluster) => {
  let alice: string, bob: string;
  beforeAll(async () => {
    [alice, bob] = [await accountToken(cluster(), "alice"), await accountToken(cluster(), "bob")];
    await allowConfigMaps(cluster());
  });

  const server = () => ({ server: cluster().url, "certificate-authority": cluster().caFile });
  const whoIs = async (client: ReturnType<typeof connect>) => refusedUser((await failure(client.readSecret())).message);
  const whoIsKubectl = async (file: (name: string) => string) =>
    refusedUser((await cluster().kubectl(["--kubeconfig", file("config"), "get", "secret", "a"])).stderr);

  test.each<[string, string, () => [object, Record<string, string>?]]>([
    ["a token", "alice", () => [{ token: alice }]],
    ["a token file", "bob", () => [{ tokenFile: "secrets/token" }, { "secrets/token": `${bob}\n` }]],
    ["a token beside a missing token file", "alice", () => [{ token: alice, tokenFile: "gone" }]],
    ["a token beside an empty token file", "alice", () => [{ token: alice, tokenFile: "token" }, { token: "\n" }]],
    ["impersonation of a name that is not ASCII", "zoë-李", () => [{ token: cluster().token, as: "zoë-李" }]],
    ["a token file beside a token", "bob", () => [{ token: alice, tokenFile: "token" }, { token: bob }]],
    [
      "a certificate",
      "carol",
      () => [{ "client-certificate-data": btoa(carol.cert), "client-key-data": btoa(carol.key) }],
    ],
    ["certificate files", "dave", () => [{ "client-certificate": "cert", "client-key": "key" }, { ...dave }]],
    ["a plugin's token", "alice", () => [{ exec }, pluginFiles({ token: alice })]],
    [
      "a plugin's certificate",
      "carol",
      () => [{ exec }, pluginFiles({ clientCertificateData: carol.cert, clientKeyData: carol.key })],
    ],
    ["a token beside a plugin", "bob", () => [{ exec, token: bob }, pluginFiles({ token: alice })]],
    ["impersonation", "erin", () => [{ token: cluster().token, as: "erin", "as-user-extra": { "a.b/c": ["d"] } }]],
  ])("%s is %s, to kubectl and to us", async (_title, name, user) => {
    const file = useKubeConfig(server(), ...user());
    const client = connect({ retry: QUICKLY });
    await client.write("who", name);
    expect([await whoIsKubectl(file), await whoIs(client), await stored(cluster(), "who")]).toEqual([name, name, name]);
  });

  test("impersonated groups count", async () => {
    useKubeConfig(server(), { token: cluster().token, as: "erin", "as-groups": ["staff", "system:masters"] });
    await expect(connect().readSecret()).resolves.toBeUndefined();
  });

  test("a plugin is looked for on our PATH, not on the one that it is given, as by kubectl", async () => {
    const folders = (token: string) => tempFiles(pluginFiles({ token }))("");
    setEnv({ PATH: folders(alice) + delimiter + process.env.PATH });
    const env = [{ name: "PATH", value: folders(bob) + delimiter + dirname(process.execPath) }];
    const file = useKubeConfig(server(), { exec: { ...exec, command: "plugin.cjs", env } });
    expect([await whoIsKubectl(file), await whoIs(connect({ retry: QUICKLY }))]).toEqual(["alice", "alice"]);
  });

  test("a plugin that must have a terminal is not run without one, by kubectl or by us", async () => {
    const file = useKubeConfig(server(), { exec: { ...exec, interactiveMode: "Always" } }, pluginFiles({ token: bob }));
    const { stderr } = await cluster().kubectl(["--kubeconfig", file("config"), "get", "secret", "a"]);
    expect(stderr).toContain("standard input is not a terminal");
    expect((await failure(connect().readSecret())).message).toContain("standard input is not a terminal");
    expect(existsSync(file("runs"))).toBe(false);
  });

  test.each([
    {},
    {
      "tls-server-name": "kubernetes",
      "disable-compression": true,
      extensions: [
        { name: "other", extension: { a: 1 } },
        { name: "client.authentication.k8s.io/exec", extension: { audience: "ours", list: [1] } },
      ],
    },
  ])("a plugin is told of the cluster what kubectl tells it (%#)", async (more) => {
    const user = { exec: { ...exec, provideClusterInfo: true } };
    const file = useKubeConfig({ ...server(), ...more }, user, pluginFiles({ token: bob }));
    await whoIsKubectl(file);
    await whoIs(connect({ retry: QUICKLY }));
    const told = runs(file).map((run) => JSON.parse(run));
    expect(told.length).toBeGreaterThan(1);
    expect(told.at(-1)).toEqual(told[0]);
  });

  test.each(["gcp", "azure"])(
    "the %s auth-provider's token serves until it expires, then its command",
    async (name) => {
      const file = tempFiles({ "my tool": `#!/bin/sh\n[ "$2" = "a b" ] && echo '{"credential":{"token":"${bob}"}}'` });
      const expiry = new Date(Date.now() + 100_000).toISOString();
      const command = { "cmd-path": file("my tool"), "cmd-args": "get 'a b'", "token-key": "{.credential.token}" };
      useKubeConfig(server(), { "auth-provider": { name, config: { "access-token": alice, expiry, ...command } } });
      const client = connect({ retry: QUICKLY });
      expect(await whoIs(client)).toBe("alice");
      skipTime(101_000);
      expect(await whoIs(client)).toBe("bob");
    },
  );

  test("a wrong token is refused, and appears nowhere in the error", async () => {
    useKubeConfig(server(), { token: "hunter2" });
    const error = await failure(connect().write("a"));
    expect(error).toMatchObject({ status: 401, reason: "Unauthorized", retryable: false });
    expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
  });

  test("several files in KUBECONFIG: missing ones are passed over, and the first to say a thing wins", async () => {
    const file = tempFiles({
      first: "current-context: test\nusers: [{ name: test, user: { tokenFile: token } }]",
      token: bob,
      empty: "",
      "other/last": Buffer.from(
        `\ufeff${kubeConfigText({ ...server(), "certificate-authority": "ca" }, { token: alice }).replace('"current-context":"test"', '"current-context":"gone"')}`,
        "utf16le",
      ),
      "other/ca": readFileSync(cluster().caFile),
    });
    setEnv({ KUBECONFIG: ["missing", "empty", "first", "other/last"].map(file).join(delimiter) });
    expect(await whoIs(connect({ retry: QUICKLY }))).toBe("bob");
  });

  test("without KUBECONFIG, ~/.kube/config gives the credentials and the default namespace", async () => {
    const namespace = await cluster().createNamespace();
    const file = tempFiles({ ".kube/config": kubeConfigText(server(), { token: alice }, namespace) });
    setEnv({ KUBECONFIG: undefined, HOME: file("") });
    expect((await connect().write("a")).object).toMatchObject({ metadata: { namespace } });
  });

  test("in a pod, the service account gives the token, the CA and the namespace", async () => {
    const namespace = await cluster().createNamespace();
    const file = tempFiles({ token: alice, namespace, "ca.crt": readFileSync(cluster().caFile) });
    pod.folder = file("");
    const { hostname, port } = new URL(cluster().url);
    setEnv({ KUBECONFIG: undefined, HOME: file(""), KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port });
    setEnv({ POD_NAMESPACE: undefined });
    const client = connect({ retry: QUICKLY });
    expect((await client.write("a")).object).toMatchObject({ metadata: { namespace } });
    writeFileSync(file("token"), bob);
    skipTime(61_000);
    expect(await whoIs(client)).toBe("bob");
  });

  test("in a pod, a kubeconfig that names no namespace takes the pod's", async () => {
    pod.folder = tempFiles({ token: alice, namespace: "pods-own\n" })("");
    setEnv({ KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: new URL(cluster().url).port });
    const namespaceFor = (named: string | undefined, POD_NAMESPACE?: string) => {
      setEnv({ POD_NAMESPACE, KUBECONFIG: tempFiles({ config: kubeConfigText(server(), {}, named) })("config") });
      return new Api({}).defaultNamespace();
    };
    expect(await namespaceFor(undefined)).toBe("pods-own");
    expect(await namespaceFor(undefined, "told")).toBe("told");
    expect(await namespaceFor("default", "told")).toBe("default");
  });

  describe("renewal", () => {
    /** A gateway that can be told to refuse a token. */
    async function gateway() {
      const proxy = closedAfterTest(await startFaultProxy(cluster()));
      const revoke = (token: string) => {
        proxy.choose = ({ headers }) => (headers.authorization === `Bearer ${token}` ? answer(401, "") : undefined);
      };
      return { ...proxy, revoke };
    }

    test("a rotated token file is read at once when the old token is refused, on the same connection", async () => {
      const proxy = await gateway();
      const file = useKubeConfig(proxy.entry, { tokenFile: "token" }, { token: alice });
      const client = connect({ retry: QUICKLY });
      expect(await whoIs(client)).toBe("alice");
      const connections = proxy.connections();
      writeFileSync(file("token"), bob);
      proxy.revoke(alice);
      expect(await whoIs(client)).toBe("bob");
      expect(proxy.connections()).toBe(connections);
    });

    test("a rotated certificate is taken up, and the old one serves while the pair is half written", async () => {
      const file = useKubeConfig(server(), { "client-certificate": "cert", "client-key": "key" }, { ...carol });
      const client = connect({ retry: QUICKLY });
      expect(await whoIs(client)).toBe("carol");
      writeFileSync(file("cert"), dave.cert);
      skipTime(61_000);
      expect(await whoIs(client)).toBe("carol");
      writeFileSync(file("key"), dave.key);
      skipTime(6000);
      expect(await whoIs(client)).toBe("dave");
    });

    test("a plugin runs once for many requests, and again when its token expires", async () => {
      const options = { ...exec, args: ["a b"], env: [{ name: "LIFE", value: "600000" }], provideClusterInfo: true };
      const file = useKubeConfig(server(), { exec: options }, pluginFiles({ token: alice }));
      const client = connect({ retry: QUICKLY });
      await Promise.all(Array.from({ length: 20 }, (_, index) => client.write(`plugin-${index}`)));
      writeFileSync(file("status.json"), JSON.stringify({ token: bob }));
      skipTime(300_000);
      expect(await whoIs(client)).toBe("alice");
      expect(runs(file).map((run) => JSON.parse(run))).toMatchObject([
        { args: ["a b"], spec: { cluster: { server: cluster().url } } },
      ]);
      skipTime(300_000);
      expect([await whoIs(client), runs(file).length]).toEqual(["bob", 2]);
    });

    test("a plugin's token with no expiry lasts until it is refused, also through a KubeConfig", async () => {
      const proxy = await gateway();
      const file = tempFiles(pluginFiles({ token: alice }));
      const kubeConfig = new KubeConfig();
      kubeConfig.loadFromString(kubeConfigText(proxy.entry, { exec: { ...exec, command: file("plugin.cjs") } }));
      const client = connect({ kubeConfig, retry: QUICKLY });
      await client.write("a");
      skipTime(3_600_000);
      await client.write("a");
      expect(runs(file)).toHaveLength(1);
      writeFileSync(file("status.json"), JSON.stringify({ token: bob }));
      proxy.revoke(alice);
      await Promise.all(Array.from({ length: 20 }, (_, index) => client.write(`plugin-${index}`)));
      expect([await whoIs(client), runs(file).length]).toEqual(["bob", 2]);
    });
  });

  describe("a KubeConfig", () => {
    test("may be any object of that shape, with its own way to authenticate", async () => {
      const kubeConfig: KubeConfigLike = {
        getCurrentContext: () => "a",
        getContextObject: () => null,
        getCurrentCluster: () => ({ server: cluster().url, caFile: cluster().caFile }),
        getCurrentUser: () => null,
        applyToHTTPSOptions: async (options) =>
          void Object.assign(options, { headers: { Authorization: `Bearer ${bob}` } }),
      };
      expect(await whoIs(connect({ kubeConfig, retry: QUICKLY }))).toBe("bob");
    });

    test("that is switched to another context later does not lend that context's token", async () => {
      const kubeConfig = new KubeConfig();
      kubeConfig.loadFromString(kubeConfigText(server(), { token: alice }));
      kubeConfig.addUser({ name: "bob", token: bob });
      kubeConfig.addContext({ name: "bob", cluster: "test", user: "bob" });
      const client = connect({ kubeConfig, retry: QUICKLY });
      await client.write("a");
      kubeConfig.setCurrentContext("bob");
      skipTime(61_000);
      expect(await whoIs(client)).toBe("alice");
    });
  });
});
