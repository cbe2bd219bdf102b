import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { startConnectProxy, startSocksProxy } from "../http/network/forward-proxies.js";
import { listen, startHttpsServer } from "../support/https-server.js";
import { CLI, type Project } from "../support/project.js";
import { sampleCrd } from "../support/sample-crds.js";
import { testProject, yamlOf } from "../support/test-project.js";

const [a, b] = [yamlOf(sampleCrd("A")), yamlOf(sampleCrd("B"))];
const A = "generated/example.com/v1/kinds/A.ts";
const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

function closing<Server extends { close(): Promise<void> }>(server: Server): Server {
  onTestFinished(() => server.close());
  return server;
}

async function serve(handler: RequestListener) {
  const server = closing(await listen(createServer(handler)));
  return { ...server, url: `http://127.0.0.1:${server.port}` };
}

describe("a pinned URL", () => {
  const CACHE = "cache/gen-applyconfig/sources";
  const pin = (project: Project, url: string, digest: string) =>
    project.write({ "gen-applyconfig.yaml": yamlOf({ sources: [{ url, sha256: digest }] }) });
  const run = (project: Project, ...args: string[]) =>
    project.cli(args, { env: { XDG_CACHE_HOME: project.path("cache") } });

  test("is fetched once, and then needs no server", async () => {
    const server = await serve((_request, response) => response.end(a));
    const project = testProject();
    pin(project, server.url, sha256(a).toUpperCase());
    expect((await run(project)).code).toBe(0);
    await server.close();
    expect((await run(project, "--check")).code).toBe(0);
    expect((await run(project, "-o", "again")).code).toBe(0);
    expect(project.snapshot("again")).toEqual(project.snapshot());
  });

  test("with other content is exit 2, gives the digest that was found, and writes nothing", async () => {
    const server = await serve((request, response) => response.end(request.url === "/v1" ? a : b));
    const project = testProject();
    pin(project, `${server.url}/v1`, sha256(a));
    await run(project);
    const before = [project.snapshot(), project.snapshot("cache")];
    // The content that the digest stands for is in the cache, but it is not this version's.
    pin(project, `${server.url}/v2`, sha256(a));
    expect(await run(project)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`/v2: has the sha256 ${sha256(b)}`),
    });
    expect([project.snapshot(), project.snapshot("cache")]).toEqual(before);
  });

  test("is fetched again if its copy was altered, and warns if it cannot be kept", async () => {
    const server = await serve((_request, response) => response.end(a));
    const project = testProject();
    pin(project, server.url, sha256(a));
    await run(project);
    const copy = `${CACHE}/${readdirSync(project.path(CACHE))[0]}`;
    project.write({ [copy]: b });
    expect((await run(project, "--check")).code).toBe(0);
    expect(project.read(copy)).toBe(a);
    const { code, stderr } = await project.cli([], { env: { XDG_CACHE_HOME: project.path("package.json") } });
    expect([code, stderr]).toEqual([0, expect.stringContaining("will be fetched again")]);
  });
});

test("a login follows a redirect within its origin and no further, and a compressed answer is unpacked", async () => {
  const logins: (string | undefined)[] = [];
  const other = await serve((request, response) => {
    logins.push(request.headers.authorization);
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(a));
  });
  const server = await serve((request, response) => {
    logins.push(request.headers.authorization);
    response.writeHead(302, { location: request.url === "/first?q=1" ? `${server.url}/second` : other.url }).end();
  });
  const project = testProject();
  await project.cli([`http://me:p%40ss@127.0.0.1:${server.port}/first?q=1`]);
  const login = `Basic ${btoa("me:p@ss")}`;
  expect(logins).toEqual([login, login, undefined]);
  expect(existsSync(project.path(A))).toBe(true);
});

test.each<[string, RequestListener]>([
  ["redirects more than 20 times", (_request, response) => response.writeHead(302, { location: "/" }).end()],
  ["redirects to is not a valid URL", (_request, response) => response.writeHead(302, { location: "data:,a" }).end()],
  ["cannot be fetched: aborted", (_request, response) => response.write(a, () => response.destroy())],
  [
    "cannot be fetched: unexpected end",
    (_request, response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(a).subarray(0, -9)),
  ],
  ["is a compressed archive", (_request, response) => response.end(gzipSync(a))],
])("a faulty server: %s", async (message, handler) => {
  const { url } = await serve(handler);
  expect(await testProject().cli([url])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

describe("a proxy", () => {
  const HOST = "crds.example.test";
  /** Every name leads to loopback, so that a direct connection stays on this machine too. */
  const LOCAL_NAMES = `const dns = require("node:dns"), { lookup } = dns;
    dns.lookup = (_name, ...rest) => lookup("127.0.0.1", ...rest);`;

  async function setUp(startProxy: typeof startConnectProxy) {
    const server = closing(await startHttpsServer((_request, response) => response.end(a), { host: HOST }));
    const proxy = closing(await startProxy(server.port));
    const project = testProject({ "ca.pem": server.ca, "names.cjs": LOCAL_NAMES });
    const run = (env: NodeJS.ProcessEnv) =>
      project.start(["--require", "./names.cjs", CLI, `https://${HOST}:${server.port}/a.yaml`], {
        env: {
          NODE_EXTRA_CA_CERTS: project.path("ca.pem"),
          HTTPS_PROXY: proxy.url,
          NO_PROXY: "",
          no_proxy: "",
          ...env,
        },
      }).result;
    return { proxy, run };
  }

  test.each([
    ["HTTP", startConnectProxy],
    ["SOCKS", startSocksProxy],
  ])("%s in HTTPS_PROXY is used, unless NO_PROXY covers the host", async (_name, startProxy) => {
    const { proxy, run } = await setUp(startProxy);
    expect(await run({ NO_PROXY: ".example.test" })).toMatchObject({ code: 0 });
    expect(proxy.hosts).toEqual([]);
    expect(await run({})).toMatchObject({ code: 0 });
    expect(proxy.hosts).toEqual([HOST]);
  });

  test("that refuses is named, but not its password; and the server's certificate is still checked", async () => {
    const { proxy, run } = await setUp(startConnectProxy);
    const { code, stderr } = await run({ HTTPS_PROXY: proxy.url.replace("hunter2", "wrong-secret") });
    expect([code, stderr]).toEqual([2, expect.stringContaining(`407 (through the proxy at 127.0.0.1:${proxy.port})`)]);
    expect(stderr).not.toContain("wrong-secret");
    expect(await run({ NODE_EXTRA_CA_CERTS: "" })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("certificate"),
    });
  });
});
