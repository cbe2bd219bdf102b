import type { RequestListener } from "node:http";
import { createServer } from "node:net";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { Api } from "../../src/http/api.js";
import { listen, startHttpsServer } from "../support/https-server.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { waitFor } from "../support/wait-for.js";
import { failure, QUICKLY, useKubeConfig } from "./set-up.js";

const GET = { method: "GET", path: "/api" } as const;
const token = "a-token-that-must-stay-secret";

async function serving(handler: RequestListener, prefix = "") {
  const server = closedAfterTest(await startHttpsServer(handler));
  useKubeConfig({ ...server.entry, server: server.url + prefix }, { token });
  return { server, api: closedAfterTest(new Api({ retry: false })) };
}

const page = "<html><head><style>h1 {}</style></head><body><h1>Bad\n  Gateway</h1></body></html>";

test.each([
  [404, "404 page not found\n", "NotFound", "404 page not found (404 NotFound from GET /api)"],
  [502, page, "BadGateway", "Bad Gateway (502 BadGateway from GET /api)"],
  [500, "", "InternalError", "The server gave no explanation. (500 InternalError from GET /api)"],
  [418, "\x1b[2J" + "x".repeat(9999), "Unknown", `\\u001b[2J${"x".repeat(196)}… (418 Unknown from GET /api)`],
  [400, '{"message":7,"details":{"causes":[null]}}', "BadRequest", expect.stringContaining('{"message":7')],
  [400, `You sent: Bearer ${token}`, "BadRequest", "You sent: Bearer *** (400 BadRequest from GET /api)"],
  [200, page, "InvalidReply", expect.stringMatching(/not JSON.* Bad Gateway$/)],
  [200, '{"data":{"password":"c2Vj', "TruncatedReply", expect.not.stringContaining("c2Vj")],
])("%i with an odd body (%#) makes sense", async (status, body, reason, message) => {
  const { api } = await serving((_request, response) => response.writeHead(status).end(body));
  expect(await failure(api.send(GET))).toMatchObject({ status, reason, message });
});

test("int64 is exact, and characters may span chunks", async () => {
  const bytes = Buffer.from('{"n":9007199254740993,"s":"😀"}');
  const { api } = await serving((_request, response) => {
    response.write(bytes.subarray(0, -4), () => setImmediate(() => response.end(bytes.subarray(-4))));
  });
  expect((await api.send(GET)).body).toEqual({ n: 9007199254740993n, s: "😀" });
});

test("a connection that is kept alive does not keep its first reply", async () => {
  const packed = gzipSync(JSON.stringify("x".repeat(40e6)));
  const { api, server } = await serving((_request, response) =>
    response.setHeader("content-encoding", "gzip").end(packed),
  );
  setFlagsFromString("--expose-gc");
  const held = () => (runInNewContext("gc")(), process.memoryUsage().heapUsed + process.memoryUsage().external);
  const before = held();
  expect(await api.send(GET).then(({ size }) => size)).toBeGreaterThan(40e6);
  await waitFor("the reply to be collected", () => held() - before < 20e6);
  expect(server.sockets.size).toBe(1);
});

test("a document of 40 MB is read, but not past a limit, packed or not", async () => {
  const packed = gzipSync(JSON.stringify("x".repeat(40e6)));
  const { api } = await serving((_request, response) => response.setHeader("content-encoding", "gzip").end(packed));
  expect((await api.send(GET)).body).toHaveLength(40e6);
  for (const maxReplyBytes of [1000, 1e6]) {
    expect(await failure(api.send({ ...GET, maxReplyBytes }))).toMatchObject({ reason: "OversizedReply" });
  }
});

test("a reply that stalls half way times out, and its connection is dropped", async () => {
  const { server } = await serving((_request, response) => response.write("{"));
  const error = await failure(new Api({ timeout: 500, retry: false }).send(GET));
  expect(error).toMatchObject({ reason: "TimedOut", message: expect.stringContaining("within 500 ms") });
  await expect.poll(() => server.sockets.size, { timeout: 30_000 }).toBe(0);
});

test("a server that does not speak TLS is not retried", async () => {
  const plain = closedAfterTest(
    await listen(createServer((socket) => socket.write("HTTP/1.1 400 Bad Request\r\n\r\n"))),
  );
  useKubeConfig({ server: `https://127.0.0.1:${plain.port}` }, {});
  expect(await failure(new Api({ retry: QUICKLY }).send(GET))).toMatchObject({ reason: "TlsFailed", retryable: false });
  expect(plain.connections()).toBe(1);
});

test.each(["/there", "/k8s/there", "SELF/k8s/there"])(
  "a GET follows a redirect to %s, under the server's path",
  async (to) => {
    const { api, server } = await serving(({ url }, response) => {
      if (url === "/k8s/api") response.writeHead(301, { location: `${to.replace("SELF", server.url)}?hash=1` });
      response.end(JSON.stringify(url));
    }, "/k8s/");
    expect((await api.send(GET)).body).toBe("/k8s/there?hash=1");
    expect(await failure(api.send({ ...GET, method: "DELETE" }))).toMatchObject({ status: 301, reason: "Redirected" });
  },
);

test.each(["https://", "//", "/\\", "https://user:hunter2@"])(
  "a redirect to %sanother host is not followed",
  async (start) => {
    const other = closedAfterTest(await startHttpsServer((_request, response) => response.end("{}")));
    const location = `${start}127.0.0.1:${other.port}/login?state=hunter2`;
    const { api } = await serving((_request, response) => response.writeHead(307, { location }).end());
    const error = await failure(api.send(GET));
    expect(error).toMatchObject({ reason: "Redirected", message: expect.stringContaining(`${other.url}/login.`) });
    expect(error.message).not.toContain("hunter2");
    expect(other.connections()).toBe(0);
  },
);

test("a loop of redirects ends", async () => {
  const { api } = await serving((_request, response) => response.writeHead(302, { location: "/api" }).end());
  expect((await failure(api.send(GET))).reason).toBe("Redirected");
});

test("close lets a request on the wire finish, then drops the connection", async () => {
  let closed: Promise<void> | undefined;
  const { api, server } = await serving((_request, response) => {
    closed = api.close();
    setTimeout(() => response.end("{}"), 20);
  });
  expect((await api.send(GET)).status).toBe(200);
  await closed;
  await expect.poll(() => server.sockets.size, { timeout: 30_000 }).toBe(0);
});
