import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Api } from "../../../src/http/api.js";
import { closedAfterTest, setEnv, tempFiles } from "../../support/for-one-test.js";
import { startHttpsServer } from "../../support/https-server.js";
import { runCommand, runProgram } from "../../support/run-program.js";
import { waitFor } from "../../support/wait-for.js";
import { failure, manualTime, useKubeConfig } from "../set-up.js";

const GET = { method: "GET", path: "/api" } as const;
const PRINT_TOKEN = `echo '{"status":{"token":"a"}}'`;

/** A server that tells which token it got. */
async function echoServer() {
  const server = await startHttpsServer(({ headers }, response) => response.end(JSON.stringify(headers.authorization)));
  return closedAfterTest(server).entry;
}

describe("a slow plugin", () => {
  /** The plugin runs until the test calls `finish`. */
  async function setUp() {
    const plugin = `#!/bin/sh\ncd "$(dirname "$0")"; echo $$ >> runs; until [ -s out ]; do sleep 0.02; done; cat out`;
    const file = useKubeConfig(await echoServer(), { exec: { command: "./plugin" } }, { plugin, runs: "" });
    const { clock, options } = manualTime();
    const api = closedAfterTest(new Api({ ...options, retry: false, timeout: 10_000 }));
    const runs = () => readFileSync(file("runs"), "utf8").split("\n").filter(Boolean).map(Number);
    const started = (count = 1) => waitFor("the plugin", () => runs()[count - 1]);
    const finish = (status: object) => writeFileSync(file("out"), JSON.stringify({ status }));
    return { api, clock, file, runs, started, finish, reset: () => rmSync(file("out")) };
  }

  /** An orphan that has ended may stay a zombie, which `kill` would still find. */
  const ended = (pid: number) =>
    waitFor("the plugin to end", async () =>
      /^\s*(Z|$)/.test((await runCommand("ps", ["-o", "stat=", `${pid}`])).stdout),
    );

  test("finishes although each caller gives up on it, and its token is shared", async () => {
    const { api, runs, started, finish } = await setUp();
    for (let attempt = 0; attempt < 3; attempt++) {
      const controller = new AbortController();
      const waiting = api.send({ ...GET, signal: controller.signal });
      await started();
      controller.abort("too slow");
      await expect(waiting).rejects.toBe("too slow");
    }
    finish({ token: "a" });
    expect([(await api.send(GET)).body, runs().length]).toEqual(["Bearer a", 1]);
  });

  test("may take minutes, with more requests waiting than there are connections", async () => {
    const { api, clock, started, finish } = await setUp();
    const replies = Promise.all(Array.from({ length: 70 }, () => api.send(GET)));
    await started();
    await clock.advance(240_000);
    finish({ token: "a" });
    expect(new Set((await replies).map(({ body }) => body))).toEqual(new Set(["Bearer a"]));
  });

  test("holds up nothing while the last token is still good", async () => {
    const { api, clock, started, finish, reset } = await setUp();
    finish({ token: "a", expirationTimestamp: new Date(clock.date().getTime() + 600_000).toISOString() });
    await api.send(GET);
    reset();
    await clock.advance(591_000);
    expect((await api.send(GET)).body).toBe("Bearer a");
    await started(2);
    await clock.advance(9000);
    const afterExpiry = api.send(GET);
    finish({ token: "b" });
    expect((await afterExpiry).body).toBe("Bearer b");
  });

  test("is named and stopped after five minutes, and run anew for the next request", async () => {
    const { api, clock, started, finish } = await setUp();
    const failed = failure(api.send(GET));
    const pid = await started();
    await clock.advance(300_000);
    expect((await failed).message).toContain("credential plugin gave no credentials within 300000 ms");
    await ended(pid);
    finish({ token: "a" });
    expect((await api.send(GET)).body).toBe("Bearer a");
  });

  test("is stopped by close", async () => {
    const { api, started } = await setUp();
    const controller = new AbortController();
    const waiting = api.send({ ...GET, signal: controller.signal }).catch(() => {});
    const pid = await started();
    controller.abort();
    await Promise.all([waiting, api.close()]);
    await ended(pid);
  });

  test("keeps the process running only while it is waited for, and ends with it", async () => {
    const { file, started } = await setUp();
    const result = await runProgram(`
      import { statSync } from "node:fs";
      import { Api } from "./src/http/api.ts";
      const stop = new AbortController();
      setInterval(() => statSync(${JSON.stringify(file("runs"))}).size > 0 && stop.abort("too slow"), 2000).unref();
      await new Api({}).send({ method: "GET", path: "/api", signal: stop.signal }).catch(console.log);
    `);
    expect(result).toEqual({ code: 0, stdout: "too slow\n", stderr: "" });
    await ended(await started());
  });
});

describe("kuberc", () => {
  const allow = (entry: string) => `credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [${entry}]`;
  const DENY = "credentialPluginPolicy: DenyAll";

  /** "ran", or the message of the refusal, which must have come before the plugin could run. */
  async function outcome(
    policy: string,
    env = {},
    user: (bin: string) => object = () => ({ exec: { command: "login" } }),
  ) {
    const login = `#!/bin/sh\ntouch "$HOME/ran"; ${PRINT_TOKEN}`;
    const home = tempFiles({ "bin/login": login, "elsewhere/login": login, ".kube/kuberc": "" });
    const kuberc = `apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n${policy.replace("~", home(""))}`;
    writeFileSync(home(".kube/kuberc"), kuberc);
    useKubeConfig(await echoServer(), user(home("")));
    setEnv({ HOME: home(""), PATH: home("bin") + delimiter + process.env.PATH });
    setEnv({ KUBERC: undefined, KUBECTL_KUBERC: undefined, ...env });
    const error = await closedAfterTest(new Api({}))
      .send(GET)
      .then(
        () => undefined,
        (error) => error,
      );
    expect(existsSync(home("ran"))).toBe(!error);
    return error?.message ?? "ran";
  }

  test.each([
    ["", "ran"],
    ["credentialPluginPolicy: AllowAll", "ran"],
    [allow("{ command: other }, { command: login }"), "ran"],
    [allow("{ name: ~/bin/login }"), "ran"],
    [DENY, "has the policy DenyAll"],
    [`---\n${DENY}\n---\n`, "has the policy DenyAll"],
    [allow("{ command: ~/elsewhere/login }"), "on the allowlist"],
    [allow(""), "needs commands"],
    [allow("{ comand: login }"), "needs commands"],
    ["credentialPluginAllowlist: [{ command: other }]", "needs commands"],
    ["credentialPluginPolicy: denyall", "must be AllowAll, DenyAll or Allowlist"],
    ["credentialPluginPolicy: [", "the kuberc is not valid YAML"],
  ])("%j: %s", async (policy, expected) => {
    const result = await outcome(policy);
    expect(result).toEqual(expected === "ran" ? "ran" : expect.stringContaining(expected));
  });

  test("is chosen and switched off as for kubectl", async () => {
    expect(await outcome(DENY, { KUBERC: "off" })).toBe("ran");
    expect(await outcome(DENY, { KUBECTL_KUBERC: "false" })).toBe("ran");
    const file = tempFiles({ other: DENY });
    expect(await outcome("", { KUBERC: file("other") })).toContain("DenyAll");
    expect(await outcome("", { KUBERC: file("gone") })).toContain("Cannot read the kuberc");
  });

  test("an allowed name covers neither a namesake nor an auth-provider's shell line", async () => {
    const policy = allow("{ command: login }");
    const namesake = (home: string) => ({ exec: { command: `${home}/elsewhere/login` } });
    const provider = () => ({ "auth-provider": { name: "gcp", config: { "cmd-path": "login" } } });
    for (const user of [namesake, provider]) expect(await outcome(policy, {}, user)).toContain("may not run");
  });
});

describe("on Windows, as simulated", () => {
  async function setUp(args: string[]) {
    const cmd = `#!/bin/sh\nprintf '%s\\n' "$@" > "$0.args"; ${PRINT_TOKEN}`;
    const file = tempFiles({ cmd, "my tools/login": "", "my tools/login.cmd": "" });
    useKubeConfig(await echoServer(), { exec: { command: "login", args } });
    setEnv({ PATH: file("my tools"), PATHEXT: ".EXE;.CMD", ComSpec: file("cmd") });
    const { platform } = process;
    Object.defineProperty(process, "platform", { value: "win32" });
    onTestFinished(() => void Object.defineProperty(process, "platform", { value: platform }));
    return { file, api: closedAfterTest(new Api({})) };
  }

  test("a batch file is found by PATHEXT, and cmd.exe gets its arguments in quotes", async () => {
    const { file, api } = await setUp(["get-token", "a&b", "--id=1", "C:\\a b\\", ""]);
    expect((await api.send(GET)).body).toBe("Bearer a");
    const line = `""${file("my tools/login.cmd")}" get-token "a&b" "--id=1" "C:\\a b\\\\" """`;
    expect(readFileSync(file("cmd.args"), "utf8")).toBe(`/d\n/v:off\n/s\n/c\n${line}\n`);
  });

  test.each(['a"&b', "%PATH%", "a\nb"])("the argument %j, which cmd.exe would act on, is refused", async (argument) => {
    const { api } = await setUp([argument]);
    expect((await failure(api.send(GET))).message).toContain("is a batch file");
  });
});
