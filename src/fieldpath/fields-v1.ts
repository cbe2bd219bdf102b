import { isObject, type Json, type JsonObject } from "../base/json.js";
import { tryParseJson } from "../base/json-text.js";
import { printable, unicodeEscape } from "../base/printable.js";
import { EMPTY, LEAF, type FieldSet } from "./field-set.js";
import { formatPath, keyStep, valueStep, type Step } from "./path.js";

const MAX_DEPTH = 1000;

/** Reads the `fieldsV1` of a managed fields entry. Throws a `SyntaxError` that names the place of any fault. */
export function decodeFieldsV1(document: unknown): FieldSet {
  const root = decode(document, []);
  return root === LEAF ? EMPTY : root;
}

function decode(node: unknown, path: Step[]): FieldSet {
  if (!isObject(node)) return fail("expected an object", path);
  if (path.length > MAX_DEPTH) return fail("nested too deeply", path.slice(0, 8));
  let member = false;
  let children: Map<Step, FieldSet> | undefined;
  for (const key of Object.keys(node)) {
    if (key === ".") {
      member = true;
      continue;
    }
    const step = decodeStep(key) ?? fail(`unknown key ${printable(JSON.stringify(key.slice(0, 80)))}`, path);
    path.push(step);
    (children ??= new Map()).set(step, decode(node[key], path));
    path.pop();
  }
  return children ? { member, children } : LEAF;
}

function fail(problem: string, path: Step[]): never {
  throw new SyntaxError(path.length > 0 ? `${problem} at ${formatPath(path)}` : problem);
}

/** Go spells escapes and numbers in its own way, so keys are parsed, never compared as text. */
function decodeStep(key: string): Step | undefined {
  if (key.startsWith("f:") || ALREADY_CANONICAL.test(key)) return key;
  const value = tryParseJson(key.slice(2));
  if (value === undefined) return undefined;
  if (key.startsWith("v:")) return valueStep(value);
  return key.startsWith("k:") && isObject(value) ? keyStep(value) : undefined;
}

const ALREADY_CANONICAL = /^(?:k:\{"\w+":"[\w./-]*"\}|v:"[\w./-]*"|i:\d+)$/;

/** Writes a set as a server does. */
export function encodeFieldsV1(set: FieldSet): JsonObject {
  const document: Record<string, Json> = set.member && set.children.size > 0 ? { ".": {} } : {};
  for (const step of [...set.children.keys()].sort()) {
    document[encodeStep(step)] = encodeFieldsV1(set.children.get(step) ?? EMPTY);
  }
  return document;
}

function encodeStep(step: Step): string {
  if (step.startsWith("f:")) return step;
  return step.replace(/"(?:[^"\\]|\\.)*"|e-\d\b/g, (token) =>
    token.startsWith('"') ? token.replace(/[<>&\u2028\u2029]/g, unicodeEscape) : token.replace("-", "-0"),
  );
}
