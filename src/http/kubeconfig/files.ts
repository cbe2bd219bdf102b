import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseDocument } from "yaml";
import { isList, isObject, member, type Json } from "../../base/json.js";
import { errorCode } from "../no-reply.js";
import { badKubeConfig } from "./bad-kube-config.js";
import type { Context } from "./context.js";
import { readCluster, readUser, textAt, type Entry } from "./entries.js";

interface File {
  readonly name: string;
  readonly content: Json;
}

/**
 * Merges kubeconfig files as kubectl does: the first to set `current-context`, or to define a name, wins. Undefined if
 * all are empty. (@kubernetes/client-node lets the last context win, throws on a repeated name and ignores `tokenFile`.)
 */
export function contextFromFiles(names: readonly string[], wanted: string | undefined): Context | undefined {
  const files = names.map((name) => ({ name, content: parseFile(name) }));
  const where = names.join(", ");
  const name = wanted ?? files.map(({ content }) => textAt(content, "current-context")).find(Boolean);
  const contexts = entries(files, "context");
  const choices = contexts.size > 0 ? ` Its contexts are: ${[...contexts.keys()].join(", ")}.` : "";
  if (name === undefined) {
    if (contexts.size === 0 && entries(files, "cluster").size === 0) return undefined;
    throw badKubeConfig(`The kubeconfig (${where}) has no current-context.${choices}`);
  }
  const context = contexts.get(name)?.fields;
  if (!context) throw badKubeConfig(`The kubeconfig (${where}) has no context "${name}".${choices}`);

  const lookUp = (section: "cluster" | "user"): Entry => {
    const key = textAt(context, section) ?? "";
    const entry = entries(files, section).get(key);
    if (entry) return entry;
    throw badKubeConfig(
      `The context "${name}" names the ${section} "${key}", which is not in the kubeconfig (${where}).`,
    );
  };
  const cluster = readCluster(lookUp("cluster"));
  if (!cluster.server) throw badKubeConfig(`The cluster of the context "${name}" has no server (${where}).`);
  const user = textAt(context, "user") ? readUser(lookUp("user")) : {};
  return { cluster, user, namespace: textAt(context, "namespace"), proxyFromEnvironment: true };
}

function entries(files: readonly File[], section: "cluster" | "user" | "context"): Map<string, Entry> {
  const found = new Map<string, Entry>();
  for (const file of files) {
    const items = member(file.content, `${section}s`);
    for (const item of isList(items) ? items : []) {
      const name = textAt(item, "name") ?? "";
      const entry = { name, fields: member(item, section) ?? {}, folder: dirname(resolve(file.name)) };
      if (!found.has(name)) found.set(name, entry);
    }
  }
  return found;
}

function parseFile(name: string): Json {
  let bytes: Buffer;
  try {
    bytes = readFileSync(name);
  } catch (error) {
    throw badKubeConfig(`Cannot read the kubeconfig ${name} (${errorCode(error)}).`);
  }
  // Windows PowerShell's `>` writes UTF-16.
  const text = bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8");
  const document = parseDocument(text, { uniqueKeys: false, merge: true, logLevel: "silent" });
  const place = document.errors[0]?.linePos?.[0];
  if (place) throw badKubeConfig(`${name}:${place.line}:${place.col}: the kubeconfig is not valid YAML.`);
  try {
    const content = document.toJS() as Json;
    if (content === null || isObject(content)) return content;
  } catch {
    // A bad alias: reported below, without the parser's quotation.
  }
  throw badKubeConfig(`${name} is not a kubeconfig.`);
}
