import { spawn, type SpawnOptions } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { isatty } from "node:tty";
import { listMember, member } from "../../base/json.js";
import type { Cluster } from "../kubeconfig/context.js";
import { flagAt, textAt } from "../kubeconfig/entries.js";
import { credentialsFailed, errorCode } from "../no-reply.js";
import { parseSecretJson, renewalTime, type Login } from "./login.js";

const MAX_OUTPUT = 2 ** 20;

/** Runs a kubeconfig's `exec` plugin. */
export async function execLogin(
  exec: unknown,
  cluster: Cluster,
  ca: string | undefined,
  signal: AbortSignal,
): Promise<Login> {
  const command = textAt(exec, "command");
  if (!command) throw credentialsFailed("The kubeconfig's exec plugin has no command.");
  const plugin = `The credential plugin "${command}"`;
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
  const args = listMember(exec, "args").map(String);
  const installHint = textAt(exec, "installHint");
  const output = await runPlugin(plugin, onOwnPath(command), args, { env, signal, interactive, installHint });

  const status = member(output, "status");
  const token = textAt(status, "token");
  const cert = textAt(status, "clientCertificateData");
  const key = textAt(status, "clientKeyData");
  if (!token && !(cert && key)) {
    throw credentialsFailed(`${plugin} did not print an ExecCredential with a token, or with a certificate and a key.`);
  }
  return { token, cert, key, renewAt: renewalTime(Date.parse(textAt(status, "expirationTimestamp") ?? "")) };
}

interface PluginOptions extends Pick<SpawnOptions, "env" | "signal" | "shell"> {
  readonly interactive?: boolean;
  readonly installHint?: string | undefined;
}

/** Resolves with the JSON that the program prints, if it is JSON. `plugin` names it in errors. */
export function runPlugin(
  plugin: string,
  command: string,
  args: readonly string[],
  { interactive, installHint = "", ...options }: PluginOptions,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const fail = (problem: string): void => reject(credentialsFailed(`${plugin} ${problem}`.trim()));
    // As with kubectl, the plugin talks to the user through standard error: that is where login prompts appear.
    const child = spawn(command, args, { ...options, stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"] });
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
      if (code === 0) resolve(parseSecretJson(output));
      else fail(`failed (${killedBy ?? `exit code ${code}`}). Its own messages are on standard error.`);
    });
  });
}

/** kubectl looks for a bare command on its own PATH. Node would look on the PATH that the plugin is given. */
function onOwnPath(command: string): string {
  if (/[/\\]/.test(command)) return command;
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const file = process.platform === "win32" && !command.includes(".") ? `${command}.exe` : command;
  return folders.map((folder) => join(folder, file)).find(isProgram) ?? command;
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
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
