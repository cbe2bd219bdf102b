import { randomBytes } from "node:crypto";
import { isList, isObject, member, textMember, withMember, type Json, type JsonObject } from "../../base/json.js";

/** Shorter text would be found in annotations by chance. */
const SHORTEST_COPY = 6;

/** A manifest with a Secret's fields, as JSON, as YAML, or gzipped in base64. Its values may be escaped, or former ones. */
const MANIFEST = /"(?:data|stringData)\\*"\s*:|^\s*(?:data|stringData):|^H4sI/m;

const READER = `declare const process: { env: Record<string, string | undefined> };

function fromEnv(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(\`Set the environment variable \${name}.\`);
  return value;
}`;

/** Keeps Secrets' values out of the code, which reads them from the environment instead. */
export class SecretValues {
  /** What each environment variable is to hold, by its name. */
  readonly variables = new Map<string, string>();
  /** Starts each placeholder. No manifest can hold it. */
  readonly #mark = randomBytes(8).toString("hex");

  /** The same value with placeholders, also in a Secret that another object embeds. It is itself if it holds no Secret. */
  hide<Value extends Json>(value: Value): Value {
    if (!isList(value) && !isObject(value)) return value;
    if (isObject(value) && isMeantAsSecret(value)) return this.#hideIn(value) as Value;
    const entries = Object.entries<Json>(value).map(([key, child]) => [key, this.hide(child), child] as const);
    if (entries.every(([, hidden, child]) => hidden === child)) return value;
    if (isList(value)) return entries.map(([, hidden]) => hidden) as Json as Value;
    return this.#hideCopies(Object.fromEntries(entries.map(([key, hidden]) => [key, hidden])), []) as Value;
  }

  /** What the code must declare before it uses `resolve`'s calls. */
  declarations(): string[] {
    return this.variables.size > 0 ? [READER] : [];
  }

  /** Turns each placeholder in printed code into a call. */
  resolve(code: string): string {
    return code.replace(new RegExp(`"${this.#mark}(\\w+)"`, "g"), 'fromEnv("$1")');
  }

  #hideIn(secret: JsonObject): JsonObject {
    let result = { ...secret };
    for (const field of ["data", "stringData"])
      result = withMember(result, field, this.#hideAll(secret, field, secret[field], Boolean));
    return this.#hideCopies(result, spellingsOfValues(secret));
  }

  /** Tools such as kapp and Rancher keep a copy of the whole object in an annotation. */
  #hideCopies(object: JsonObject, spellings: readonly string[]): JsonObject {
    const { metadata } = object;
    if (!isObject(metadata)) return object;
    const holdsCopy = (text: string): boolean => MANIFEST.test(text) || spellings.some((each) => text.includes(each));
    const annotations = this.#hideAll(object, "metadata.annotations", metadata.annotations, holdsCopy);
    return { ...object, metadata: withMember(metadata, "annotations", annotations) };
  }

  #hideAll(
    object: JsonObject,
    field: string,
    map: Json | undefined,
    isHidden: (text: string) => boolean,
  ): Json | undefined {
    if (!isObject(map)) return map;
    const hidden = (key: string, value: Json): Json =>
      value !== null && value !== "" && (typeof value !== "string" || isHidden(value))
        ? this.#placeholder(object, field, key)
        : value;
    return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, hidden(key, value)]));
  }

  #placeholder(object: JsonObject, field: string, key: string): string {
    const name = textMember(object.metadata, "name");
    const words = `${name} ${key} ${field === "data" ? "base64" : ""}`.toUpperCase().match(/[A-Z\d]+/g) ?? [];
    const wanted = words.join("_").replace(/^(?![A-Z])/, "SECRET_");
    let variable = wanted;
    for (let number = 2; this.variables.has(variable); number++) variable = `${wanted}_${number}`;
    this.variables.set(variable, `${field}.${key} of ${textMember(object, "kind")} ${name}`);
    return this.#mark + variable;
  }
}

/** A slip such as `kind: secret` or `apiVersion: core/v1` makes the values no less secret. */
function isMeantAsSecret(object: JsonObject): boolean {
  return /^(?:core\/)?v1 secrets?$/i.test(`${textMember(object, "apiVersion")} ${textMember(object, "kind")}`);
}

/** Each value as text, in base64, and as it stands inside JSON. */
function spellingsOfValues(secret: JsonObject): string[] {
  const textsIn = (field: string): string[] => {
    const map = member(secret, field);
    return Object.values(isObject(map) ? map : {}).filter((value) => typeof value === "string");
  };
  const plain = [...textsIn("stringData"), ...textsIn("data").map((text) => Buffer.from(text, "base64").toString())];
  const encoded = [...textsIn("data"), ...plain.map((text) => Buffer.from(text).toString("base64"))];
  const quoted = plain.map((text) => JSON.stringify(text).slice(1, -1));
  const spellings = [...plain, ...encoded, ...quoted].filter(Boolean);
  return spellings.map((text) => (text.length < SHORTEST_COPY ? `"${text}"` : text));
}
