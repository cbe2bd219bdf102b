import { createServer } from "node:http";
import { Socket } from "node:net";
import { inspect } from "node:util";
import { KubeConfig } from "@kubernetes/client-node";
import { expect, onTestFinished, test, vi } from "vitest";
import { Api } from "../../src/http/api.js";
import type { ApiOptions } from "../../src/http/options.js";
import { authority } from "../support/certificates.js";
import { kubeConfigText } from "../support/cluster.js";
import { listen, startHttpsServer } from "../support/https-server.js";
import { closedAfterTest, setEnv, tempFiles } from "../support/for-one-test.js";
import { failure, useKubeConfig } from "./set-up.js";

const GET = { method: "GET", path: "/api" } as const;
const { cert, key } = await authority("a");
const otherKey = (await authority("b")).key;

const startStub = async () => closedAfterTest(await startHttpsServer((_request, response) => response.end("{}")));

/** Fails a call, and checks that it opened no connection and let no secret out. */
async function refusal(options: ApiOptions = {}) {
  const connect = vi.spyOn(Socket.prototype, "connect").mockImplementation(() => {
    throw new Error("No connection may be tried.");
  });
  onTestFinished(() => connect.mockRestore());
  const error = await failure(new Api(options).send(GET));
  expect(connect).not.toHaveBeenCalled();
  expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
  expect(error).toMatchObject({ status: 0, retryable: false });
  return `${error.reason}: ${error.message}`;
}

test("with no configuration, the error says so and no address is tried", async () => {
  const file = tempFiles({ empty: "" });
  setEnv({ KUBECONFIG: undefined, HOME: file(""), KUBERNETES_SERVICE_HOST: undefined });
  const none = "BadKubeConfig: No Kubernetes configuration was found";
  expect(await refusal()).toContain(`${none} in ${file(".kube/config")}`);
  expect(await refusal({ kubeConfigFile: file("empty") })).toContain(none);
  expect(await refusal({ kubeConfigFile: file("gone") })).toContain(`${file("gone")} (ENOENT)`);
  const kubeConfig = new KubeConfig();
  expect(await refusal({ kubeConfig })).toContain(none);
  kubeConfig.loadFromDefault();
  if (kubeConfig.getCurrentContext() === "loaded-context") expect(await refusal({ kubeConfig })).toContain(none);
  setEnv({ KUBECONFIG: file("gone") });
  expect(await refusal()).toContain(`${none} in ${file("gone")} (from KUBECONFIG)`);
});

test.each([
  ["users:\n- user: { token: hunter2\n  a: ]", /config:\d+:\d+: the kubeconfig is not valid YAML/],
  ["token: *hunter2", /config:1:\d+: the kubeconfig is not valid YAML/],
  ["hunter2", /is not a kubeconfig/],
  ["contexts: [{ name: a }, { name: b }]", /no current-context. Its contexts are: a, b/],
  ["current-context: c\ncontexts: [{ name: a }]", /no context "c". Its contexts are: a/],
  ["current-context: a\ncontexts: [{ name: a, context: { cluster: x } }]", /names the cluster "x"/],
])("the kubeconfig %j is refused", async (config, message) => {
  setEnv({ KUBECONFIG: tempFiles({ config })("config") });
  expect(await refusal()).toMatch(message);
});

const shell = (script: string) => ({ exec: { command: "sh", args: ["-c", script] } });

test.each<[object, object, RegExp]>([
  [{ server: "" }, {}, /has no server/],
  [{ server: "ftp://me:hunter2@127.0.0.1" }, {}, /server is not a valid URL/],
  [{ "proxy-url": "http://me:hunter2@" }, {}, /proxy-url is not a valid URL/],
  [{ "certificate-authority-data": btoa("hunter2") }, {}, /certificate-authority-data is not base64 of PEM/],
  [{}, { tokenFile: "gone" }, /CredentialsFailed: Cannot read the token file .*gone \(ENOENT\)/],
  [{}, { tokenFile: "empty" }, /token file .*empty is empty/],
  [{}, { token: "hunter2\nx: y" }, /CredentialsFailed: .*authorization/],
  [{}, { "client-certificate-data": btoa(cert), "client-key-data": btoa(otherKey) }, /KEY_VALUES_MISMATCH/],
  [{}, { "client-certificate-data": btoa(cert) }, /certificate needs its key/],
  [{}, { "client-key": key.replace("\n", "\nhunter2") }, /client-key must name a file/],
  [{}, { "auth-provider": { name: "unheard-of" } }, /auth-provider "unheard-of" gave no credentials/],
  [{}, { exec: { command: "./gone", installHint: "Install\nit." } }, /could not be run \(ENOENT\). Install it\./],
  [{}, shell("echo hunter2; exit 3"), /plugin "sh" failed \(exit code 3\)/],
  [{}, shell("echo hunter2"), /did not print an ExecCredential/],
])("unusable credentials (%#) are refused", async (cluster, user, message) => {
  useKubeConfig({ ...(await startStub()).entry, ...cluster }, user, { empty: "" });
  expect(await refusal()).toMatch(message);
});

test("a kubeconfig that appears later is found, and a context can be chosen", async () => {
  const file = tempFiles();
  setEnv({ KUBECONFIG: file("gone") });
  const api = closedAfterTest(new Api({ context: "test" }));
  await failure(api.send(GET));
  const config = kubeConfigText((await startStub()).entry, {}, "prod").replace(
    '"current-context":"test"',
    '"current-context":"x"',
  );
  setEnv({ KUBECONFIG: tempFiles({ config })("config") });
  expect([(await api.send(GET)).status, await api.defaultNamespace()]).toEqual([200, "prod"]);
});

test("no token is sent in the clear, unless TLS checks are waived", async () => {
  const echo = createServer(({ headers }, response) => response.end(JSON.stringify(headers.authorization ?? null)));
  const server = `http://127.0.0.1:${closedAfterTest(await listen(echo)).port}`;
  useKubeConfig({ server }, { token: "a" });
  expect((await new Api({}).send(GET)).body).toBeNull();
  useKubeConfig({ server, "insecure-skip-tls-verify": true }, { token: "a" });
  expect((await new Api({}).send(GET)).body).toBe("Bearer a");
});

test("an intermediate certificate is enough to trust, as for kubectl", async () => {
  const issuer = await authority("intermediate", { cert, key });
  useKubeConfig(
    closedAfterTest(await startHttpsServer((_request, response) => response.end("1"), { issuer })).entry,
    {},
  );
  expect((await new Api({}).send(GET)).body).toBe(1);
});
