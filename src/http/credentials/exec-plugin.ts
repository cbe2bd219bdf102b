import { spawn } from "node:child_process";
import { listMember, member, type Json } from "../../base/json.js";
import { textAt } from "../kubeconfig/entries.js";
import type { KubeConfigCluster } from "../kubeconfig/kube-config-like.js";
import { errorCode } from "../no-reply.js";
import { credentialsFailed } from "./credentials-failed.js";

export interface ExecCredential {
  readonly token: string | undefined;
  readonly cert: string | undefined;
  readonly key: string | undefined;
  readonly renewAt: number;
}

const MAX_OUTPUT = 2 ** 20;
/** A token is renewed this long before it expires, or half way through a shorter life. */
const MARGIN = 10_000;
/** With a wrong clock every token looks expired, which must not mean a run for each request. */
const SHORTEST_LIFE = 1000;

/**
 * Runs a kubeconfig's `exec` plugin. @kubernetes/client-node's runner is not used: it sets no KUBERNETES_EXEC_INFO,
 * keeps a token that the server has refused, and puts the plugin's output in its errors.
 */
export async function runExecPlugin(
  exec: unknown,
  cluster: KubeConfigCluster,
  ca: string | undefined,
  signal: AbortSignal,
): Promise<ExecCredential> {
  const command = textAt(exec, "command");
  if (!command) throw credentialsFailed("The kubeconfig's exec plugin has no command.");
  const plugin = `The credential plugin "${command}"`;
  const interactive = textAt(exec, "interactiveMode") !== "Never" && process.stdin.isTTY === true;
  const info = {
    apiVersion: textAt(exec, "apiVersion") ?? "client.authentication.k8s.io/v1beta1",
    kind: "ExecCredential",
    spec: { interactive, cluster: member(exec, "provideClusterInfo") ? clusterInfo(cluster, ca) : undefined },
  };
  const env: NodeJS.ProcessEnv = { ...process.env, KUBERNETES_EXEC_INFO: JSON.stringify(info) };
  for (const variable of listMember(exec, "env")) env[textAt(variable, "name") ?? ""] = textAt(variable, "value") ?? "";

  const output = await new Promise<string>((resolve, reject) => {
    const fail = (problem: string): void => reject(credentialsFailed(`${plugin} ${problem}`.trim()));
    // As with kubectl, the plugin talks to the user through standard error: that is where login prompts appear.
    const stdio = [interactive ? "inherit" : "ignore", "pipe", "inherit"] as const;
    const child = spawn(command, listMember(exec, "args").map(String), { env, stdio: [...stdio], signal });
    let text = "";
    child.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
      text += chunk;
      if (text.length > MAX_OUTPUT) child.stdout?.destroy();
    });
    child.on("error", (error) => {
      child.stdout?.destroy();
      fail(`could not be run (${errorCode(error)}). ${textAt(exec, "installHint")?.replace(/\s+/g, " ") ?? ""}`);
    });
    child.on("close", (code, killer) => {
      if (code === 0) resolve(text);
      else fail(`failed (${killer ?? `exit code ${code}`}). Its own messages are on standard error.`);
    });
  });

  const credential = readCredential(output);
  if (credential.token || (credential.cert && credential.key)) return credential;
  throw credentialsFailed(`${plugin} did not print an ExecCredential with a token, or with a certificate and a key.`);
}

function readCredential(output: string): ExecCredential {
  let status: Json | undefined;
  try {
    status = member(JSON.parse(output), "status");
  } catch {
    // The parser's error would quote the output.
  }
  const life = Date.parse(textAt(status, "expirationTimestamp") ?? "") - Date.now();
  return {
    token: textAt(status, "token"),
    cert: textAt(status, "clientCertificateData"),
    key: textAt(status, "clientKeyData"),
    // With no expiry, a credential lasts until the server refuses it.
    renewAt: Number.isNaN(life) ? Infinity : Date.now() + Math.max(life - MARGIN, life / 2, SHORTEST_LIFE),
  };
}

function clusterInfo(cluster: KubeConfigCluster, ca: string | undefined): object {
  return {
    server: cluster.server,
    "tls-server-name": cluster.tlsServerName,
    "insecure-skip-tls-verify": cluster.skipTLSVerify,
    "certificate-authority-data": ca && Buffer.from(ca).toString("base64"),
    "proxy-url": cluster.proxyUrl,
  };
}
