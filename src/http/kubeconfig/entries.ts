import { resolve } from "node:path";
import { isList, isObject, member, type Json } from "../../base/json.js";
import type { User } from "./context.js";
import type { KubeConfigCluster } from "./kube-config-like.js";

/** A named cluster, user or context of a kubeconfig file. */
export interface Entry {
  readonly name: string;
  readonly fields: Json;
  /** Relative paths start here. */
  readonly folder: string;
}

export function readCluster(entry: Entry): KubeConfigCluster {
  const { name, fields } = entry;
  return {
    name,
    server: textAt(fields, "server") ?? "",
    caData: textAt(fields, "certificate-authority-data"),
    caFile: pathAt(entry, "certificate-authority"),
    skipTLSVerify: member(fields, "insecure-skip-tls-verify") === true,
    tlsServerName: textAt(fields, "tls-server-name"),
    proxyUrl: textAt(fields, "proxy-url"),
  };
}

export function readUser(entry: Entry): User {
  const { name, fields, folder } = entry;
  const exec = member(fields, "exec");
  const command = textAt(exec, "command") ?? "";
  return {
    name,
    token: textAt(fields, "token"),
    tokenFile: pathAt(entry, "tokenFile"),
    certData: textAt(fields, "client-certificate-data"),
    certFile: pathAt(entry, "client-certificate"),
    keyData: textAt(fields, "client-key-data"),
    keyFile: pathAt(entry, "client-key"),
    username: textAt(fields, "username"),
    password: textAt(fields, "password"),
    impersonateUser: textAt(fields, "as"),
    impersonation: impersonation(fields),
    // A bare command is looked up on PATH.
    exec: isObject(exec) && /[/\\]/.test(command) ? { ...exec, command: resolve(folder, command) } : exec,
    authProvider: member(fields, "auth-provider"),
  };
}

function impersonation(fields: Json): Record<string, string[]> {
  const extra = member(fields, "as-user-extra");
  const headers: [string, Json | undefined][] = [
    ["uid", member(fields, "as-uid")],
    ["group", member(fields, "as-groups")],
    ...Object.entries(isObject(extra) ? extra : {}).map(([key, values]): [string, Json] => [
      `extra-${encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29")}`,
      values,
    ]),
  ];
  return Object.fromEntries(
    headers.flatMap(([name, value]) =>
      value ? [[`impersonate-${name}`, (isList(value) ? value : [value]).map(String)]] : [],
    ),
  );
}

/** An empty string counts as unset, as it does for kubectl. */
export function textAt(object: unknown, key: string): string | undefined {
  const value = member(object, key);
  return (typeof value === "string" && value !== "") || typeof value === "number" ? String(value) : undefined;
}

function pathAt({ fields, folder }: Entry, key: string): string | undefined {
  const path = textAt(fields, key);
  return path && resolve(folder, path);
}
