import { spawn, type SpawnOptions } from "node:child_process";
import type { Socket } from "node:net";
import { isatty } from "node:tty";
import type { Clock } from "../../base/clock.js";
import { listMember, member } from "../../base/json.js";
import { tryParseJson } from "../../base/json-text.js";
import type { Cluster } from "../kubeconfig/context.js";
import { flagAt, textAt } from "../kubeconfig/entries.js";
import { credentialsFailed, errorCode } from "../no-reply.js";
import { renewalTime, type Login } from "./login.js";
import { checkPluginPolicy } from "./plugin-policy.js";
import { findProgram, invocationOf } from "./programs.js";

const MAX_OUTPUT = 2 ** 20;

/** Runs a kubeconfig's `exec` plugin. */
export async function execLogin(
  exec: unknown,
  cluster: Cluster,
  ca: string | undefined,
  clock: Clock,
  signal: AbortSignal,
): Promise<Login> {
  const command = textAt(exec, "command");
  if (!command) throw credentialsFailed("The kubeconfig's exec plugin has no command.");
  const plugin = `The credential plugin "${command}"`;
  const program = findProgram(command);
  await checkPluginPolicy(plugin, program);
  const mode = textAt(exec, "interactiveMode");
  const interactive = mode !== "Never" && isatty(0);
  if (mode === "Always" && !interactive) {
    throw credentialsFailed(`${plugin} has interactiveMode Always, but standard input is not a terminal.`);
  }

  const env = { ...process.env };
  for (const variable of listMember(exec, "env")) env[textAt(variable, "name") ?? ""] = textAt(variable, "value") ?? "";
  env.KUBERNETES_EXEC_INFO = JSON.stringify({
    kind: "ExecCredential",
    apiVersion: textAt(exec, "apiVersion") ?? "client.authentication.k8s.io/v1beta1",
    spec: { cluster: flagAt(exec, "provideClusterInfo") ? clusterInfo(cluster, ca) : undefined, interactive },
  });
  const { file, args, options } = invocationOf(plugin, program ?? command, listMember(exec, "args").map(String));
  const installHint = textAt(exec, "installHint");
  const output = await runPlugin(plugin, file, args, { ...options, env, signal, interactive, installHint });

  const status = member(output, "status");
  const token = textAt(status, "token");
  const cert = textAt(status, "clientCertificateData");
  const key = textAt(status, "clientKeyData");
  if (!token && !(cert && key)) {
    throw credentialsFailed(`${plugin} did not print an ExecCredential with a token, or with a certificate and a key.`);
  }
  return { token, cert, key, ...lifeOf(textAt(status, "expirationTimestamp"), clock) };
}

function lifeOf(expiry: string | undefined, clock: Clock): Pick<Login, "renewAt" | "expiresAt"> {
  const expiresAt = Date.parse(expiry ?? "");
  return { renewAt: renewalTime(expiresAt, clock), expiresAt: expiresAt || undefined };
}

interface PluginOptions extends Pick<SpawnOptions, "env" | "signal" | "shell" | "windowsVerbatimArguments"> {
  readonly interactive?: boolean;
  readonly installHint?: string | undefined;
}

/** Resolves with the JSON that the program prints, if it is JSON. `plugin` names it in errors. */
function runPlugin(
  plugin: string,
  command: string,
  args: readonly string[],
  { interactive, installHint = "", ...options }: PluginOptions,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const fail = (problem: string): void => reject(credentialsFailed(`${plugin} ${problem}`.trim()));
    // As with kubectl, the plugin talks to the user through standard error: that is where login prompts appear.
    const child = spawn(command, args, { ...options, stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"] });
    // One that nobody waits for any more neither keeps the process running nor outlives it.
    const kill = (): void => void child.kill();
    process.once("exit", kill);
    child.unref();
    (child.stdout as Socket | null)?.unref();
    let output = "";
    child.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
      output += chunk;
      if (output.length > MAX_OUTPUT) child.stdout?.destroy();
    });
    child.on("error", (error) => {
      child.stdout?.destroy();
      fail(`could not be run (${errorCode(error)}). ${installHint.replace(/\s+/g, " ")}`);
    });
    child.on("close", (code, killedBy) => {
      process.off("exit", kill);
      if (code === 0) resolve(tryParseJson(output));
      else fail(`failed (${killedBy ?? `exit code ${code}`}). Its own messages are on standard error.`);
    });
  });
}

function clusterInfo(cluster: Cluster, ca: string | undefined): object {
  return {
    server: cluster.server,
    "tls-server-name": cluster.tlsServerName,
    "insecure-skip-tls-verify": cluster.skipTLSVerify || undefined,
    "certificate-authority-data": ca && Buffer.from(ca).toString("base64"),
    "proxy-url": cluster.proxyUrl,
    "disable-compression": cluster.disableCompression || undefined,
    config: cluster.execExtension ?? null,
  };
}

/** The `gcp` and `azure` auth-providers: a stored token, and a command that prints a new one. */
export async function cloudProviderLogin(
  provider: string,
  config: unknown,
  clock: Clock,
  signal: AbortSignal,
): Promise<Login> {
  const stored = textAt(config, "access-token");
  const expiry = textAt(config, "expiry");
  const expiresAt = expiry ? Date.parse(expiry) : Number(textAt(config, "expires-on")) * 1000;
  const expired = expiresAt < clock.date().getTime();
  if (stored && !expired) return { token: stored, renewAt: renewalTime(expiresAt, clock) };

  const command = textAt(config, "cmd-path");
  if (!command) throw credentialsFailed(`The auth-provider "${provider}" has no token that is valid. Log in again.`);
  const plugin = `The command "${command}" of the auth-provider "${provider}"`;
  // `cmd-args` is one line, with a shell's quoting. It can run any program, so no allowlist vouches for it.
  await checkPluginPolicy(plugin, undefined);
  const line = `"${command}" ${textAt(config, "cmd-args") ?? ""}`;
  const output = await runPlugin(plugin, line, [], { shell: true, signal });
  const token = textAtPath(output, textAt(config, "token-key") ?? "{.access_token}");
  if (!token) throw credentialsFailed(`${plugin} printed no token at its token-key.`);
  const newExpiry = textAtPath(output, textAt(config, "expiry-key") ?? "{.token_expiry}");
  return { token, ...lifeOf(newExpiry, clock) };
}

/** The path is written as in `{.credential.access_token}`. */
function textAtPath(output: unknown, path: string): string | undefined {
  const value = (path.match(/[^{}.]+/g) ?? []).reduce<unknown>(member, output);
  return typeof value === "string" ? value : undefined;
}
