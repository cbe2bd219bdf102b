import { dirname, resolve } from "node:path";
import { isList, isObject, listMember, member, type Json } from "../../base/json.js";
import type { Cluster, User } from "./context.js";

/** A named cluster, user or context of a kubeconfig file. */
export interface Entry {
  readonly name: string;
  readonly fields: Json;
  /** Relative paths start at its folder. */
  readonly file: string;
}

const EXEC_EXTENSION = "client.authentication.k8s.io/exec";

export function readCluster(entry: Entry): Cluster {
  const { name, fields } = entry;
  const forPlugin = listMember(fields, "extensions").find((item) => member(item, "name") === EXEC_EXTENSION);
  return {
    name,
    server: textAt(fields, "server") ?? "",
    caData: textAt(fields, "certificate-authority-data"),
    caFile: pathAt(entry, "certificate-authority"),
    skipTLSVerify: flagAt(fields, "insecure-skip-tls-verify"),
    tlsServerName: textAt(fields, "tls-server-name"),
    proxyUrl: textAt(fields, "proxy-url"),
    disableCompression: flagAt(fields, "disable-compression"),
    execExtension: member(forPlugin, "extension"),
  };
}

export function readUser(entry: Entry): User {
  const { name, fields, file } = entry;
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
    impersonation: impersonationHeaders(fields),
    // A bare command is looked up on PATH.
    exec: isObject(exec) && /[/\\]/.test(command) ? { ...exec, command: resolve(dirname(file), command) } : exec,
    authProvider: member(fields, "auth-provider"),
  };
}

function impersonationHeaders(fields: Json): Record<string, string[]> {
  const headers: Record<string, string[]> = {};
  const add = (name: string, value: Json | undefined): void => {
    if (value) headers[`impersonate-${name}`] = (isList(value) ? value : [value]).map(String);
  };
  add("uid", member(fields, "as-uid"));
  add("group", member(fields, "as-groups"));
  const extra = member(fields, "as-user-extra");
  for (const [key, values] of Object.entries(isObject(extra) ? extra : {})) {
    add(`extra-${encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29")}`, values);
  }
  return headers;
}

/** An empty string counts as unset, as it does for kubectl. */
export function textAt(object: unknown, key: string): string | undefined {
  const value = member(object, key);
  return (typeof value === "string" && value !== "") || typeof value === "number" ? String(value) : undefined;
}

/** kubectl reads YAML 1.1, which has more words for true. */
export function flagAt(object: unknown, key: string): boolean {
  return member(object, key) === true || /^(y|yes|on)$/i.test(textAt(object, key) ?? "");
}

function pathAt({ fields, file }: Entry, key: string): string | undefined {
  const path = textAt(fields, key);
  return path && resolve(dirname(file), path);
}
