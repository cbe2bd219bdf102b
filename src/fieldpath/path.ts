import { InvalidConfigError } from "../base/invalid-config-error.js";
import { canonicalJson, member, type Json, type JsonObject } from "../base/json.js";
import { printable } from "../base/printable.js";
import { memberSchema, type ListSchema } from "../schema/schema.js";

/**
 * One step into a value, spelled as in FieldsV1 but with canonical JSON, so that equal steps are equal strings:
 * `f:name` (a member), `k:{"name":"app"}` (a keyed item), `v:"b"` (a set member) or `i:0` (a position).
 */
export type Step = string;

export type Path = readonly Step[];

export function fieldStep(name: string): Step {
  return `f:${name}`;
}

export function keyStep(key: JsonObject): Step {
  return `k:${canonicalJson(key)}`;
}

export function valueStep(value: Json): Step {
  return `v:${canonicalJson(value)}`;
}

export function indexStep(index: number): Step {
  return `i:${index}`;
}

/** One key field of an item. Defaults count, so port 80 is 80/TCP. */
export function keyValue(list: ListSchema, item: Json, key: string): Json | undefined {
  const value = member(item, key);
  return value === undefined ? memberSchema(list.items, key)?.default : value;
}

/** What identifies an item of a keyed list or a set. */
export function itemStep(list: ListSchema, item: Json): Step {
  if (!list.keys) return valueStep(item);
  // The same text as `keyStep` gives, without the object: this runs for every item of every apply.
  let members = "";
  for (const name of list.keys.length > 1 ? list.keys.toSorted() : list.keys) {
    const value = keyValue(list, item, name);
    if (value !== undefined) members += `${members && ","}${JSON.stringify(name)}:${canonicalJson(value)}`;
  }
  return `k:{${members}}`;
}

const PLAIN_NAME = /^[A-Za-z_$][\w$-]*$/;
const QUOTED = /"([^"\\]*(?:\\.[^"\\]*)*)"(:?)/g;

/** The one grammar of paths: `spec.containers[name="app"].image`, `metadata.labels["a.b/c"]`, `tags[="x"]`, `args[0]`. */
export function formatPath(path: Path): string {
  return printable(path.map(formatStep).join("").replace(/^\./, ""));
}

function formatStep(step: Step): string {
  const text = step.slice(2);
  switch (step[0]) {
    case "f":
      return PLAIN_NAME.test(text) ? `.${text}` : `[${JSON.stringify(text)}]`;
    case "k":
      return `[${text.slice(1, -1).replace(QUOTED, formatKeyName)}]`;
    case "v":
      return `[=${text}]`;
    default:
      return `[${text}]`;
  }
}

/** Leaves a value as it is, and turns `"name":` into `name=`. */
function formatKeyName(quoted: string, text: string, colon: string): string {
  if (!colon) return quoted;
  return PLAIN_NAME.test(text) ? `${text}=` : `"${text}"=`;
}

export function refuse(path: Path, problem: string): never {
  throw new InvalidConfigError(formatPath(path), problem);
}
