import * as fs from "node:fs";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { KubeConfig } from "@kubernetes/client-node";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { Api } from "../../../src/http/api.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { closedAfterTest, setEnv, tempFiles } from "../../support/for-one-test.js";
import { startHttpsServer } from "../../support/https-server.js";
import { accountToken, refusedUser } from "../accounts.js";
import { failure, QUICKLY, skipTime } from "../set-up.js";
import { connect } from "../writer.js";

const EXPIRED = `e30.${Buffer.from('{"exp":1000}').toString("base64url")}.c2ln`;

describeOnCluster("the oidc auth-provider", {}, (cluster) => {
  // A service account's token is a JWT with an expiry that the server accepts, as an ID token is.
  let alice: string, bob: string;
  beforeAll(async () => {
    [alice, bob] = [await accountToken(cluster(), "alice"), await accountToken(cluster(), "bob")];
  });

  /** An issuer that honours each refresh token once, and a kubeconfig that holds the first. */
  async function setUp(idToken: string, secretIn: "header" | "form" = "header") {
    const issuer = { refreshes: 0 };
    const server = closedAfterTest(
      await startHttpsServer(async (request, response) => {
        const reply = (status: number, body: object) =>
          response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
        if (request.url === "/realm/.well-known/openid-configuration") {
          return reply(200, { token_endpoint: `${server.url}/token` });
        }
        const form = new URLSearchParams(await text(request));
        const known =
          secretIn === "header"
            ? request.headers.authorization === `Basic ${btoa("cli:s%26cret")}`
            : form.get("client_id") === "cli" && form.get("client_secret") === "s&cret";
        if (!known) return reply(401, { error: "invalid_client" });
        if (form.get("refresh_token") !== `hunter2+${issuer.refreshes}`) {
          return reply(400, { error: "invalid_grant", error_description: form.get("refresh_token") });
        }
        reply(200, { access_token: "a", id_token: bob, refresh_token: `hunter2+${++issuer.refreshes}` });
      }),
    );
    const config = tempFiles({
      config: `# Ours.
current-context: test
contexts: [{ name: test, context: { cluster: test, user: test } }]
clusters: [{ name: test, cluster: { server: "${cluster().url}", certificate-authority: "${cluster().caFile}" } }]
users:
- name: test
  user:
    auth-provider:
      name: oidc
      config:
        client-id: cli
        client-secret: s&cret
        idp-issuer-url: ${server.url}/realm/
        idp-certificate-authority-data: ${btoa(server.ca)}
        id-token: ${idToken}
        refresh-token: 'hunter2+0'
`,
    })("config");
    setEnv({ KUBECONFIG: config });
    return { issuer, config };
  }

  const whoIs = async (client = connect({ retry: QUICKLY })) =>
    refusedUser((await failure(client.readSecret())).message);
  const whoIsKubectl = async (config: string) =>
    refusedUser((await cluster().kubectl(["--kubeconfig", config, "get", "secret", "a"])).stderr);

  test("a valid token is used until it expires", async () => {
    const { issuer } = await setUp(alice);
    const client = connect({ retry: QUICKLY });
    expect([await whoIs(client), issuer.refreshes]).toEqual(["alice", 0]);
    skipTime(3_600_000);
    expect([await whoIs(client), issuer.refreshes]).toEqual(["bob", 1]);
  });

  test.each(["header", "form"] as const)(
    "a token refreshed with the secret in the %s is saved, so kubectl goes on with it",
    async (secretIn) => {
      const { issuer, config } = await setUp(EXPIRED, secretIn);
      const before = readFileSync(config, "utf8");
      expect(await Promise.all([whoIs(), whoIs(), whoIs()])).toEqual(["bob", "bob", "bob"]);
      expect(readFileSync(config, "utf8")).toBe(
        before.replace(EXPIRED, `"${bob}"`).replace("'hunter2+0'", '"hunter2+1"'),
      );
      expect([await whoIsKubectl(config), issuer.refreshes]).toEqual(["bob", 1]);
    },
  );

  test("the kubeconfig is replaced in one step, and keeps its mode and the link to it", async () => {
    const { config } = await setUp(EXPIRED);
    fs.renameSync(config, `${config}-real`);
    fs.symlinkSync(`${config}-real`, config);
    fs.chmodSync(config, 0o640);
    const reader = fs.openSync(config, "r");
    onTestFinished(() => fs.closeSync(reader));
    expect(await whoIs()).toBe("bob");
    expect(readFileSync(reader, "utf8")).toContain(EXPIRED);
    expect(readFileSync(`${config}-real`, "utf8")).toContain(bob);
    expect([fs.lstatSync(config).isSymbolicLink(), fs.statSync(config).mode & 0o777]).toEqual([true, 0o640]);
    expect(fs.readdirSync(dirname(config))).toEqual(["config", "config-real"]);
  });

  test("a token that kubectl refreshed after we read the file is taken up", async () => {
    const { issuer, config } = await setUp(EXPIRED);
    const api = closedAfterTest(new Api({ retry: false }));
    await api.defaultNamespace();
    expect(await whoIsKubectl(config)).toBe("bob");
    const error = await failure(api.send({ method: "GET", path: "/api/v1/secrets" }));
    expect([refusedUser(error.message), issuer.refreshes]).toEqual(["bob", 1]);
  });

  test("a kubeconfig that stays locked is left alone, with a warning", async () => {
    const { config } = await setUp(EXPIRED);
    writeFileSync(`${config}.lock`, "");
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    expect(await whoIs()).toBe("bob");
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("could not be saved"));
    expect(readFileSync(config, "utf8")).toContain(EXPIRED);
  });

  test("a KubeConfig is refreshed in memory", async () => {
    const { config } = await setUp(EXPIRED);
    const kubeConfig = new KubeConfig();
    kubeConfig.loadFromFile(config);
    expect(await whoIs(connect({ kubeConfig, retry: QUICKLY }))).toBe("bob");
    expect(kubeConfig.getCurrentUser()!.authProvider.config).toMatchObject({ "refresh-token": "hunter2+1" });
  });

  test("a refresh token that is refused is named, and not quoted", async () => {
    const { issuer } = await setUp(EXPIRED, "form");
    issuer.refreshes = 5;
    const error = await failure(connect().readSecret());
    expect(error).toMatchObject({
      reason: "CredentialsFailed",
      message: expect.stringMatching(/invalid_grant.*Log in/),
    });
    expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
  });
});
