import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Socket } from "node:net";
import tls from "node:tls";
import { inspect } from "node:util";
import { build } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { Api } from "../../../src/http/api.js";
import type { ApplierEvent } from "../../../src/http/events.js";
import { authority, serverCertificate } from "../../support/certificates.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { startFaultProxy } from "../../support/fault-proxy.js";
import { startConnectProxy, startSocksProxy } from "./forward-proxies.js";
import { closedAfterTest, setEnv, tempFiles } from "../../support/for-one-test.js";
import { listen } from "../../support/https-server.js";
import { outputOf, PROJECT_ROOT, runProgram } from "../../support/run-program.js";
import { failure, useKubeConfig } from "../set-up.js";
import { connect, stored } from "../writer.js";

describeOnCluster("the way to the server", {}, (cluster) => {
  const admin = () => ({ token: cluster().token });
  const server = () => ({ server: cluster().url, "certificate-authority": cluster().caFile });
  const port = () => Number(new URL(cluster().url).port);
  /** Only the proxies, which ignore the name, can reach this. */
  const hidden = () => ({ ...server(), server: `https://kube.localhost:${port()}`, "tls-server-name": "kubernetes" });

  test("a wrong CA is refused at the first attempt, unless checks are waived", async () => {
    useKubeConfig({ server: cluster().url, "certificate-authority-data": btoa((await authority("x")).cert) }, admin());
    const events: ApplierEvent[] = [];
    const error = await failure(connect({ onEvent: (event) => events.push(event) }).write("ca"));
    expect(error).toMatchObject({
      reason: "TlsFailed",
      message: expect.stringContaining(`${cluster().url} is not trusted`),
    });
    expect(events.filter(({ type }) => type === "retry")).toEqual([]);
    useKubeConfig({ server: cluster().url, "insecure-skip-tls-verify": true }, admin());
    expect((await connect().write("ca")).outcome).toBe("created");
  });

  test("tls-server-name is the name that the certificate must have", async () => {
    const gateway = closedAfterTest(await startFaultProxy(cluster(), { host: "kube.test" }));
    for (const name of [undefined, "other.test"]) {
      useKubeConfig({ ...gateway.entry, "tls-server-name": name }, admin());
      expect((await failure(connect().write("sni"))).message).toMatch(/for another name.*Check tls-server-name/);
    }
    useKubeConfig({ ...gateway.entry, "tls-server-name": "kube.test" }, admin());
    expect((await connect().write("sni")).outcome).toBe("created");
  });

  const kubectlReaches = async (file: (name: string) => string) =>
    (await cluster().kubectl(["--kubeconfig", file("config"), "get", "--raw", "/api"])).code === 0;
  const weReach = () =>
    closedAfterTest(new Api({}))
      .send({ method: "GET", path: "/api" })
      .then(Boolean, (error) => (error.reason === "TlsFailed" ? false : error));

  test.each([
    ["192.0.2.7", true],
    ["192.0.2.8", false],
    [undefined, false],
  ])("tls-server-name may be an address, which the certificate must have, as for kubectl: %s", async (name, good) => {
    const gateway = closedAfterTest(await startFaultProxy(cluster(), { host: "192.0.2.7" }));
    const file = useKubeConfig({ ...gateway.entry, "tls-server-name": name }, admin());
    expect([await kubectlReaches(file), await weReach()]).toEqual([good, good]);
  });

  test.each([
    ["SSL_CERT_FILE", "certs/ca.pem", true],
    ["SSL_CERT_DIR", "certs", true],
    ["SSL_CERT_FILE", "gone", false],
  ])("with no CA in the kubeconfig, %s=%s counts as for kubectl", async (variable, path, good) => {
    const file = useKubeConfig({ server: cluster().url }, admin(), {
      "certs/ca.pem": readFileSync(cluster().caFile, "utf8"),
    });
    setEnv({ [variable]: file(path) });
    expect([await kubectlReaches(file), await weReach()]).toEqual([good, good]);
  });

  test("a CA in the kubeconfig is the only one that counts, as for kubectl", async () => {
    setEnv({ SSL_CERT_FILE: cluster().caFile });
    const other = btoa((await authority("x")).cert);
    const file = useKubeConfig({ server: cluster().url, "certificate-authority-data": other }, admin());
    expect([await kubectlReaches(file), await weReach()]).toEqual([false, false]);
  });

  test.each(["http://ADDRESS", "ADDRESS", "http://me:p%40ss@ADDRESS"])(
    "the plain server %s gets the headers that kubectl sends it",
    async (address) => {
      const echo = closedAfterTest(
        await listen(createServer(({ headers }, response) => response.end(JSON.stringify(headers)))),
      );
      const user = {
        token: "a",
        as: "erin",
        "as-uid": "1",
        "as-groups": ["a", "b"],
        "as-user-extra": { "c/d e": ["f"] },
      };
      const file = useKubeConfig({ server: address.replace("ADDRESS", `127.0.0.1:${echo.port}`) }, user);
      const { stdout } = await cluster().kubectl(["--kubeconfig", file("config"), "get", "--raw", "/api"]);
      const ours = JSON.stringify((await closedAfterTest(new Api({})).send({ method: "GET", path: "/api" })).body);
      const relevant = (text: string) =>
        Object.fromEntries(Object.entries(JSON.parse(text)).filter(([name]) => /^(imp|auth|accept-enc)/.test(name)));
      expect(relevant(ours)).toEqual(relevant(stdout));
      expect(relevant(ours)).toMatchObject({ "impersonate-user": "erin" });
    },
  );

  test("a flag may be spelled yes, as for kubectl", async () => {
    const config = `
current-context: a
contexts: [{ name: a, context: { cluster: a, user: a } }]
clusters: [{ name: a, cluster: { server: "${cluster().url}", insecure-skip-tls-verify: yes } }]
users: [{ name: a, user: { <<: { token: ${cluster().token} } } }]`;
    const file = tempFiles({ config });
    setEnv({ KUBECONFIG: file("config") });
    expect([await kubectlReaches(file), await weReach()]).toEqual([true, true]);
  });

  test("a server with no scheme is HTTPS beside a CA", async () => {
    useKubeConfig({ ...server(), server: `127.0.0.1:${port()}` }, admin());
    expect(await weReach()).toBe(true);
  });

  test.each(["esm", "cjs"] as const)("a program bundled as %s applies through either proxy", async (format) => {
    const outfile = tempFiles()(format === "esm" ? "main.mjs" : "main.cjs");
    const contents = `
      import { createApplier } from "./src/index.ts";
      import { ConfigMap } from "./generated/core/v1/index.ts";
      createApplier({ fieldManager: "test" }).apply(ConfigMap(process.argv[2])).then(({ outcome }) => console.log(outcome));`;
    await build({ stdin: { contents, resolveDir: PROJECT_ROOT }, bundle: true, platform: "node", format, outfile });
    for (const [index, start] of [startConnectProxy, startSocksProxy].entries()) {
      const proxy = closedAfterTest(await start(port()));
      useKubeConfig({ ...hidden(), "proxy-url": proxy.url }, admin());
      expect(await outputOf(process.execPath, [outfile, `${format}-${index}`])).toBe("created\n");
    }
  });

  test("a proxy may itself speak TLS", async () => {
    const issuer = await authority("proxy-ca");
    const proxy = closedAfterTest(await startConnectProxy(port(), await serverCertificate(issuer)));
    const file = useKubeConfig({ ...hidden(), "proxy-url": proxy.url }, admin(), { "ca.pem": issuer.cert });
    expect(await weReach()).toBe(false);
    setEnv({ SSL_CERT_FILE: file("ca.pem") });
    expect(await weReach()).toBe(true);
  });

  test.each([
    ["the kubeconfig's CA", "127.0.0.1", undefined, true],
    ["the name in tls-server-name", "kubernetes", "kubernetes", true],
    ["another name", "other.test", undefined, false],
  ])("a proxy's certificate with %s counts as for kubectl", async (_title, host, name, good) => {
    const issuer = await authority("proxy-ca");
    const proxy = closedAfterTest(await startConnectProxy(port(), await serverCertificate(issuer, host)));
    const ca = btoa(`${issuer.cert}\n${readFileSync(cluster().caFile, "utf8")}`);
    const entry = { "certificate-authority-data": ca, "proxy-url": proxy.url, "tls-server-name": name };
    const file = useKubeConfig({ server: cluster().url, ...entry }, admin());
    expect([await kubectlReaches(file), await weReach()]).toEqual([good, good]);
  });

  test("insecure-skip-tls-verify covers the proxy, as for kubectl", async () => {
    const proxy = closedAfterTest(await startConnectProxy(port(), await serverCertificate(await authority("x"))));
    const entry = { server: cluster().url, "proxy-url": proxy.url, "insecure-skip-tls-verify": true };
    expect([await kubectlReaches(useKubeConfig(entry, admin())), await weReach()]).toEqual([true, true]);
  });

  test.each([
    ["[0:0::1]", true],
    ["::2", false],
  ])("an IPv6 address is checked even where Node matches none: %s", async (name, good) => {
    const gateway = closedAfterTest(await startFaultProxy(cluster(), { host: "::1" }));
    const refusal = Object.assign(new Error("no DNS name"), { code: "ERR_TLS_CERT_ALTNAME_INVALID" });
    const check = vi.spyOn(tls, "checkServerIdentity").mockReturnValue(refusal);
    onTestFinished(() => check.mockRestore());
    useKubeConfig({ ...gateway.entry, "tls-server-name": name }, admin());
    expect(await weReach()).toBe(good);
  });

  test.each([
    ["the server", undefined],
    ["an HTTP proxy", startConnectProxy],
    ["a SOCKS proxy", startSocksProxy],
  ])("each address of %s gets two seconds to answer", async (_title, start) => {
    const proxy = start && closedAfterTest(await start(port()));
    useKubeConfig(proxy ? { ...hidden(), "proxy-url": proxy.url } : server(), admin());
    const dial = vi.spyOn(Socket.prototype, "connect");
    onTestFinished(() => dial.mockRestore());
    expect(await weReach()).toBe(true);
    expect(dial.mock.calls[0]!.flat()[0]).toMatchObject({ autoSelectFamilyAttemptTimeout: 2000 });
  });

  test("a server URL may have a path", async () => {
    const gateway = closedAfterTest(await startFaultProxy(cluster(), { prefix: "/k8s/clusters/c-1" }));
    useKubeConfig(gateway.entry, admin());
    await connect().write("path", "yes");
    expect(await stored(cluster(), "path")).toBe("yes");
  });

  test.each([
    ["http", startConnectProxy],
    ["socks5", startSocksProxy],
  ])("proxy-url (%s) carries applies over one tunnel, and keeps its password out of errors", async (name, start) => {
    const proxy = closedAfterTest(await start(port()));
    useKubeConfig({ ...hidden(), "proxy-url": proxy.url }, admin());
    const client = connect();
    await client.write(name);
    const tunnels = proxy.connections();
    for (const value of "abcde") await client.write(name, value);
    expect([await stored(cluster(), name), proxy.connections(), proxy.hosts[0]]).toEqual([
      "e",
      tunnels,
      "kube.localhost",
    ]);

    useKubeConfig({ ...hidden(), "proxy-url": proxy.url.replace("p%40ss", "wrong") }, admin());
    const error = await failure(connect().write(name));
    expect(error).toMatchObject({ reason: "ProxyRefused", retryable: false });
    expect(inspect(error, { depth: 9 })).not.toContain("hunter2");

    useKubeConfig({ ...hidden(), "proxy-url": proxy.url, "tls-server-name": "other.test" }, admin());
    expect((await failure(connect().write(name))).reason).toBe("TlsFailed");
  });

  test("a burst of applies opens at most 64 tunnels, and those aborted while they wait are never sent", async () => {
    const proxy = closedAfterTest(await startConnectProxy(port()));
    useKubeConfig({ ...hidden(), "proxy-url": proxy.url }, admin());
    const client = connect({ retry: false, timeout: 100_000 });
    await client.write("burst");
    const controller = new AbortController();
    const burst = Array.from({ length: 200 }, (_, index) => client.write(`burst-${index}`));
    const aborted = client.write("aborted", "1", { signal: controller.signal }).catch(() => "aborted");
    setImmediate(() => controller.abort());
    await Promise.all(burst);
    expect([await aborted, await stored(cluster(), "aborted")]).toEqual(["aborted", undefined]);
    expect(proxy.connections()).toBeLessThanOrEqual(64);
  });

  test("HTTPS_PROXY stands in for proxy-url", async () => {
    const proxy = closedAfterTest(await startConnectProxy(port()));
    useKubeConfig(hidden(), admin());
    setEnv({ HTTPS_PROXY: proxy.url, NO_PROXY: undefined, no_proxy: undefined });
    await connect().write("environment");
    expect(proxy.hosts).toContain("kube.localhost");
  });

  test.each([
    ["directly", undefined],
    ["through an HTTP proxy", startConnectProxy],
    ["through a SOCKS proxy", startSocksProxy],
  ])("a process that has applied %s exits without calling close", async (_title, start) => {
    const proxy = start && closedAfterTest(await start(port()));
    useKubeConfig(proxy ? { ...hidden(), "proxy-url": proxy.url } : server(), admin());
    const result = await runProgram(`
      import { createApplier, unstructured } from "./src/index.ts";
      await createApplier({ fieldManager: "test" }).apply(unstructured({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "exit" } }));
      setTimeout(() => console.log(process.getActiveResourcesInfo().filter((name) => /TCP|TLS/.test(name)))).ref();
    `);
    expect(result).toEqual({ code: 0, stdout: "[]\n", stderr: "" });
  });
});

test("a process whose connection Node has dropped in silence still gets its timeout", async () => {
  const upgrading = createServer((request, response) => {
    if (request.url === "/first") response.end("{}");
    else response.writeHead(101, { connection: "upgrade", upgrade: "other" }).end();
  });
  useKubeConfig({ server: `http://127.0.0.1:${closedAfterTest(await listen(upgrading)).port}` }, {});
  const result = await runProgram(`
    import { Api } from "./src/http/api.ts";
    const api = new Api({ timeout: 1000, retry: false });
    const unlessSlow = (error) => (error.reason === "TimedOut" ? undefined : Promise.reject(error));
    while (!(await api.send({ method: "GET", path: "/first" }).catch(unlessSlow)));
    await api.send({ method: "GET", path: "/second" }).catch(({ reason }) => console.log(reason));
  `);
  expect(result).toEqual({ code: 0, stdout: "TimedOut\n", stderr: "" });
});
