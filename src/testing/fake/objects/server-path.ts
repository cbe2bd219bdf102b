import type { Path, Step } from "../../../fieldpath/path.js";
import { isList, isObject, type Json, type JsonObject } from "../../../base/json.js";
import { parseJson, stringifyJson } from "../../../base/json-text.js";

/** A path as a server spells it in messages: `.spec.ports[port=80,protocol="TCP"].name`. */
export function serverPath(path: Path): string {
  return path.map(spellStep).join("");
}

function spellStep(step: Step): string {
  const text = step.slice(2);
  if (step.startsWith("f:")) return `.${text}`;
  if (step.startsWith("v:")) return `[=${spellValue(parseJson(text))}]`;
  return `[${step.startsWith("k:") ? spellMembers(parseJson(text) as JsonObject).join(",") : text}]`;
}

function spellMembers(object: JsonObject): string[] {
  return Object.entries(object).map(([name, value]) => `${name}=${spellValue(value)}`);
}

function spellValue(value: Json): string {
  if (isList(value)) return `[${value.map(spellValue).join(",")}]`;
  return isObject(value) ? spellMembers(value).join("") : stringifyJson(value);
}
