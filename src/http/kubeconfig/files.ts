import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { CORE_SCHEMA, loadAll, Type, YAMLException } from "js-yaml";
import { pause, type Clock } from "../../base/clock.js";
import { isObject, listMember, member, type Json, type JsonObject } from "../../base/json.js";
import { badKubeConfig, errorCode } from "../no-reply.js";
import type { AuthProviderStore, Context } from "./context.js";
import { readCluster, readUser, textAt, type Entry } from "./entries.js";
import { replaceFile } from "./replace-file.js";

interface File {
  readonly name: string;
  readonly content: JsonObject;
}

type Section = "cluster" | "user" | "context";

/**
 * Merges kubeconfig files as kubectl does: the first to set `current-context`, or to define a name, wins. Undefined if
 * all are empty.
 */
export function contextFromFiles(names: readonly string[], wanted: string | undefined): Context | undefined {
  const files = names.map(readFile);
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

  const lookUp = (section: Section): Entry => {
    const key = textAt(context, section) ?? "";
    const entry = entries(files, section).get(key);
    if (entry) return entry;
    throw badKubeConfig(
      `The context "${name}" names the ${section} "${key}", which is not in the kubeconfig (${where}).`,
    );
  };
  const cluster = readCluster(lookUp("cluster"));
  if (!cluster.server) throw badKubeConfig(`The cluster of the context "${name}" has no server (${where}).`);
  const userEntry = textAt(context, "user") ? lookUp("user") : undefined;
  const user = userEntry ? { ...readUser(userEntry), authProviderStore: authProviderStore(userEntry) } : {};
  return { cluster, user, namespace: textAt(context, "namespace"), proxyFromEnvironment: true };
}

function entries(files: readonly File[], section: Section): Map<string, Entry> {
  const found = new Map<string, Entry>();
  for (const file of files) {
    for (const item of listMember(file.content, `${section}s`)) {
      const name = textAt(item, "name") ?? "";
      if (!found.has(name)) found.set(name, { name, fields: member(item, section) ?? {}, file: file.name });
    }
  }
  return found;
}

function authProviderStore({ name, file }: Entry): AuthProviderStore {
  function read(): Json | undefined {
    const user = entries([readFile(file)], "user").get(name)?.fields;
    return member(member(user, "auth-provider"), "config");
  }
  return { read, update: (values, clock) => replaceInKubeConfigFile(file, read(), values, clock) };
}

const MERGE_KEY = new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" });
const SCHEMA = CORE_SCHEMA.extend({ implicit: [MERGE_KEY] });
const LOCK_ATTEMPTS = 20;
const LOCK_PAUSE = 50;

function readFile(name: string): File {
  const [content = {}, ...more] = readDocuments("kubeconfig", name);
  if (more.length > 0) throw badKubeConfig(`${name}: the kubeconfig holds more than one YAML document.`);
  return { name, content };
}

/** The YAML documents of one of kubectl's files, without empty ones. */
export function readDocuments(what: "kubeconfig" | "kuberc", name: string): JsonObject[] {
  const { text } = readText(what, name);
  let documents: unknown[];
  try {
    // With `json`, the last of two equal keys wins, as it does for kubectl.
    documents = loadAll(text, undefined, { schema: SCHEMA, json: true }).filter((document) => document !== null);
  } catch (error) {
    const mark = error instanceof YAMLException ? error.mark : undefined;
    const place = mark ? `${name}:${mark.line + 1}:${mark.column + 1}` : name;
    throw badKubeConfig(`${place}: the ${what} is not valid YAML.`);
  }
  if (!documents.every(isObject)) throw badKubeConfig(`${name} is not a ${what}.`);
  return documents;
}

/** Gives the keys of `old` new values in the text, so that comments and layout stay. It holds the lock file that kubectl uses. */
async function replaceInKubeConfigFile(
  name: string,
  old: unknown,
  values: Readonly<Record<string, string>>,
  clock: Clock,
): Promise<void> {
  const lock = `${name}.lock`;
  await createLock(lock, clock);
  try {
    const { text, encoding } = readText("kubeconfig", name);
    const edited = Object.entries(values).reduce(
      (all, [key, to]) => replaceValue(all, key, textAt(old, key), to),
      text,
    );
    replaceFile(name, Buffer.from(edited, encoding));
  } finally {
    rmSync(lock);
  }
}

function replaceValue(text: string, key: string, from: string | undefined, to: string): string {
  if (!from) return text;
  const value = from.replace(/[^\w-]/g, "\\$&");
  const entry = new RegExp(`(\\b${key}["']?\\s*:\\s*)(?:[>|]-\\s+)?(["']?)${value}\\2(?=[\\s,}]|$)`, "g");
  return text.replace(entry, (_entry, start: string) => start + JSON.stringify(to));
}

async function createLock(lock: string, clock: Clock): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return writeFileSync(lock, "", { flag: "wx" });
    } catch (error) {
      if (errorCode(error) !== "EEXIST" || attempt === LOCK_ATTEMPTS) throw error;
      await pause(clock, LOCK_PAUSE);
    }
  }
}

function readText(what: string, name: string): { text: string; encoding: BufferEncoding } {
  try {
    const bytes = readFileSync(name);
    // Windows PowerShell's `>` writes UTF-16.
    const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8";
    return { text: bytes.toString(encoding), encoding };
  } catch (error) {
    throw badKubeConfig(`Cannot read the ${what} ${name} (${errorCode(error)}).`);
  }
}
