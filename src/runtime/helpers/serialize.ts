import type { Built } from "../../builder/builder-types.js";
import { asArgument } from "../../builder/state.js";
import { validate } from "../../merge/validate.js";
import { isComposite, isEmpty, isList, type Json } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { anySchema } from "../../schema/schema.js";
import { escapeForYaml, LONG_KEY } from "../../cluster/apply-body.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { ONLY_IN_GROUPS, stagingOf } from "../intent/after.js";

function dataOf(config: unknown): Json {
  if (stagingOf(config)) throw new InvalidConfigError("config", `a manifest has no stages. ${ONLY_IN_GROUPS}`);
  return validate(anySchema, config, [], { ...asArgument, limitSize: false });
}

/** A builder or an object as indented JSON. Unlike `JSON.stringify`, it writes a `bigint` exactly. */
export function toJson(config: Built<unknown> | object): string {
  return stringifyJson(dataOf(config), 2);
}

/** Builders or objects as YAML documents, which kubectl reads back to the same values. */
export function toYaml(...configs: (Built<unknown> | object)[]): string {
  return configs.map((config) => `${yamlLines(dataOf(config)).join("\n")}\n`).join("---\n");
}

// Written here because the runtime must not load a YAML library, and needs only this much of one.
function yamlLines(value: Json): string[] {
  if (typeof value === "string") return blockLines(value) ?? [yamlString(value)];
  if (!isComposite(value) || isEmpty(value)) return [yamlScalar(value)];
  if (isList(value))
    return value.flatMap((item) => yamlLines(item).map((line, row) => (row === 0 ? "- " : indent(item, line)) + line));
  return Object.entries(value).flatMap(([key, child]) => {
    const head = key.length > LONG_KEY ? [`? ${yamlString(key)}`, ":"] : [`${yamlString(key)}:`];
    const lines = yamlLines(child);
    if (isComposite(child) && !isEmpty(child)) {
      return [...head, ...lines.map((line) => (line && !isList(child) ? `  ${line}` : line))];
    }
    return [...head.slice(0, -1), `${head.at(-1)} ${lines[0]}`, ...lines.slice(1)];
  });
}

function indent(item: Json, line: string): string {
  return line === "" || typeof item === "string" ? "" : "  ";
}

/** YAML 1.1 takes an exponent for a number only after a decimal point. */
function yamlScalar(value: Json): string {
  return stringifyJson(value).replace(/^(-?\d)e/, "$1.0e");
}

const PLAIN = /^[A-Za-z_/][\w./@-]*(?:[: ][\w./@-]+)*$/;
const RESERVED = /^(?:y|n|yes|no|on|off|true|false|null)$/i;

function yamlString(text: string): string {
  return PLAIN.test(text) && !RESERVED.test(text) ? text : escapeForYaml(JSON.stringify(text));
}

/** Several lines of ordinary text go in a literal block. */
function blockLines(text: string): string[] | undefined {
  if (!text.includes("\n") || /^\s|[ \n]\n$| $| \n|[^\n -~\u00a1-\u2027]/.test(text)) return undefined;
  const lines = text.replace(/\n$/, "").split("\n");
  return [text.endsWith("\n") ? "|" : "|-", ...lines.map((line) => line && `  ${line}`)];
}
