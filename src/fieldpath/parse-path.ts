import type { Json } from "../base/json.js";
import { parseJson } from "../base/json-text.js";
import { fieldStep, keyStep, valueStep, type Path, type Step } from "./path.js";

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const PAIR = new RegExp(String.raw`([\w$-]+|${STRING})=(${STRING}|[^,\]"]+)`, "g");
const STEP = new RegExp(String.raw`\.([\w$-]+)|\[((?:${STRING}|\[(?:${STRING}|[^\]"])*\]|[^[\]"])+)\]`, "y");

/** The reverse of `formatPath`. The result is undefined if the text is not a path. */
export function parsePath(text: string): Path | undefined {
  const source = /^[.[]/.test(text) ? text : `.${text}`;
  const path: Step[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < source.length;) {
    const [, name, bracketed] = STEP.exec(source) ?? [];
    const step = name === undefined ? bracketed && parseBracketed(bracketed) : fieldStep(name);
    if (!step) return undefined;
    path.push(step);
  }
  return path;
}

/** Reads what stands between the brackets of one step. */
export function parseBracketed(text: string): Step | undefined {
  try {
    if (/^\d+$/.test(text)) return `i:${Number(text)}`;
    if (text.startsWith("=")) return valueStep(parseJson(text.slice(1)));
    const pairs = [...text.matchAll(PAIR)];
    if (pairs.map(([pair]) => pair).join(",") !== text) {
      const name = parseJson(text);
      return typeof name === "string" ? fieldStep(name) : undefined;
    }
    const key = pairs.map(([, name = "", value = ""]): [string, Json] => [
      name.startsWith('"') ? (parseJson(name) as string) : name,
      parseJson(value),
    ]);
    return keyStep(Object.fromEntries(key));
  } catch {
    return undefined;
  }
}
