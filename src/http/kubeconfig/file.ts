import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { CORE_SCHEMA, load, Type, YAMLException } from "js-yaml";
import { isObject, type JsonObject } from "../../base/json.js";
import { badKubeConfig, errorCode } from "../no-reply.js";

const MERGE_KEY = new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" });
const SCHEMA = CORE_SCHEMA.extend({ implicit: [MERGE_KEY] });
const LOCK_ATTEMPTS = 20;
const LOCK_PAUSE = 50;

/** A key, the value that it has, and the value that it is to have. */
export type Replacement = readonly [key: string, from: string, to: string];

export function readKubeConfigFile(name: string): JsonObject {
  const { text } = readText(name);
  let content: unknown;
  try {
    // With `json`, the last of two equal keys wins, as it does for kubectl.
    content = load(text, { schema: SCHEMA, json: true }) ?? {};
  } catch (error) {
    const mark = error instanceof YAMLException ? error.mark : undefined;
    const place = mark ? `${name}:${mark.line + 1}:${mark.column + 1}` : name;
    throw badKubeConfig(`${place}: the kubeconfig is not valid YAML.`);
  }
  if (!isObject(content)) throw badKubeConfig(`${name} is not a kubeconfig.`);
  return content;
}

/** Edits the text in place, so that comments and layout stay. It holds the lock file that kubectl uses. */
export async function replaceInKubeConfigFile(name: string, replacements: readonly Replacement[]): Promise<void> {
  const lock = `${name}.lock`;
  await createLock(lock);
  try {
    const { text, encoding } = readText(name);
    writeFileSync(name, replacements.reduce(replaceValue, text), encoding);
  } finally {
    rmSync(lock);
  }
}

function replaceValue(text: string, [key, from, to]: Replacement): string {
  const value = from.replace(/[^\w-]/g, "\\$&");
  const entry = new RegExp(`(\\b${key}["']?\\s*:\\s*)(?:[>|]-\\s+)?(["']?)${value}\\2(?=[\\s,}]|$)`, "g");
  return text.replace(entry, (_entry, start: string) => start + JSON.stringify(to));
}

async function createLock(lock: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return writeFileSync(lock, "", { flag: "wx" });
    } catch (error) {
      if (errorCode(error) !== "EEXIST" || attempt === LOCK_ATTEMPTS) throw error;
      await sleep(LOCK_PAUSE);
    }
  }
}

function readText(name: string): { text: string; encoding: BufferEncoding } {
  try {
    const bytes = readFileSync(name);
    // Windows PowerShell's `>` writes UTF-16.
    const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8";
    return { text: bytes.toString(encoding), encoding };
  } catch (error) {
    throw badKubeConfig(`Cannot read the kubeconfig ${name} (${errorCode(error)}).`);
  }
}
