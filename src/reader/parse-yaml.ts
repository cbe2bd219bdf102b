import { FAILSAFE_SCHEMA, load, Type, YAMLException, type LoadOptions } from "js-yaml";
import type { DocumentPath } from "../openapi/place.js";
import { isComposite, isList, isObject, putMember, type Json } from "../base/json.js";
import { parseJson } from "../base/json-text.js";
import { MAX_ALIAS_GROWTH, MAX_NESTING, MAX_VALUES, MAX_YAML_BYTES, mebibytes, withCommas } from "./limits.js";
import { onCollection, pairsOf, type YamlNode } from "./yaml-nodes.js";
import { mayBeOtherThanText, readPlain, SCALAR_RULES } from "./yaml-scalars.js";

/** Why a text cannot be read, and where: at an offset, or at a path in what was parsed. */
export interface TextFault {
  readonly message: string;
  readonly at: number | DocumentPath;
}

const HELM =
  "this is a Helm template, not YAML. Render it first: helm template CHART --include-crds | gen-applyconfig -";
const NO_BREAK_SPACE = "invalid YAML: this is a no-break space, as in text copied from a web page. Use plain spaces.";
const TOO_DEEP = `nested more than ${MAX_NESTING} deep, which is the limit.`;
const TOO_MANY = `this document has more than ${withCommas(MAX_VALUES)} values, which is the limit. Split it into several.`;
const ALIASES_TOO_LARGE = `aliases expand this document past the limit: ${MAX_ALIAS_GROWTH} times its size, and ${mebibytes(MAX_YAML_BYTES)}.`;
const NOT_JSON = `this is not valid JSON, and it is larger than the limit for YAML, ${mebibytes(MAX_YAML_BYTES)}.`;
/** An action that starts a line or a value, as opposed to one that a description quotes. */
const TEMPLATE_ACTION =
  /(?<=^[ \t]*|: |- )\{\{(?:-|\/\*| *(?:\.[A-Z]|\$|(?:if|range|with|end|include|template|define|toYaml|tpl|printf)\b))/m;
/** These faults go on to quote a value that starts with `*` or `!`, which may be a password. */
const QUOTES_VALUE = /^(?:unidentified alias|unknown tag|undeclared tag handle|tag name [a-z ]+(?=:))/;
const DASH_BEFORE_DASH = /-(?=[ \t]*[\r\n]|[ \t]+#)(?<=^((?: *- ){0,256} *-))(?=(?:[ \t]*(?:#.*)?\r?\n)+( *)-\s)/gm;
const EMPTY_ITEM_MARK = " &\ue000";

const options: LoadOptions & { maxDepth: number; maxTotalMergeKeys: number } = {
  schema: FAILSAFE_SCHEMA.extend({
    implicit: [
      new Type("plain", { kind: "scalar", resolve: mayBeOtherThanText, construct: readPlain }),
      new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" }),
    ],
    explicit: [
      ...SCALAR_RULES.map(
        ({ tag, pattern, read }) =>
          new Type(tag, {
            kind: "scalar",
            resolve: (text: string | null) => pattern.test(text ?? ""),
            construct: read,
          }),
      ),
      // Any other tag, be it `!!timestamp` or another tool's `!Ref`, changes nothing.
      ...(["scalar", "sequence", "mapping"] as const).map((kind) => new Type("", { kind, multi: true })),
      new Type("tag:yaml.org,2002:binary", {
        kind: "scalar",
        construct: (text: string | null) => Buffer.from(text ?? "", "base64").toString(),
      }),
    ],
  }),
  // The last of two equal keys wins.
  json: true,
  maxDepth: MAX_NESTING + 2,
  maxTotalMergeKeys: MAX_VALUES,
};

/** Reads one YAML or JSON document as kubectl does. An empty one is `null`. `loaded` is from `loadYaml`, if at hand. */
export function parseYaml(text: string, loaded?: Json): { value: Json } | { fault: TextFault } {
  let value: Json;
  try {
    value = tryJson(text) ?? (loaded && markEmptyItems(text) === text ? loaded : loadYaml(text));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return { fault: explain(error, text) };
  }
  const mayHaveAliases = text.length <= MAX_YAML_BYTES && text.includes("&") && text.includes("*");
  const fault = inspect(value, mayHaveAliases ? Math.min(text.length * MAX_ALIAS_GROWTH, MAX_YAML_BYTES) : Infinity);
  return fault ? { fault } : { value };
}

/** `visit` is shown each map and list with its place in the text. Throws js-yaml's own faults. */
export function loadYaml(text: string, visit?: Parameters<typeof onCollection>[0]): Json {
  if (text.length > MAX_YAML_BYTES) throw new YAMLException(NOT_JSON);
  const mayMerge = text.includes("<<");
  // Marks would shift the places that `visit` is shown.
  const marked = visit ? text : markEmptyItems(text);
  const hasMarks = marked.length > text.length;
  const count = text.length > MAX_VALUES ? valueCounter() : undefined;
  const follow =
    visit || mayMerge
      ? onCollection((collection, children) => {
          if (mayMerge && isObject(collection)) mergeInOrder(collection, children, marked);
          visit?.(collection, children);
        })
      : undefined;
  if (!follow && !count && !hasMarks) return (load(text, options) as Json | undefined) ?? null;
  const listener: LoadOptions["listener"] = (event, state) => {
    if (event === "close") count?.(state.result);
    // What looked like an item was a line of text.
    if (hasMarks && typeof state.result === "string") state.result = state.result.replaceAll(EMPTY_ITEM_MARK, "");
    follow?.(event, state);
  };
  return (load(marked, { ...options, listener }) as Json | undefined) ?? null;
}

/** Stops the parser once a text surely has too many values, before they fill the memory. `inspect` counts exactly. */
function valueCounter(): (node: unknown) => void {
  let [nodes, collections] = [0, 0];
  let previous: unknown;
  return (node) => {
    if (typeof node === "object" && node !== null && node !== previous) collections++;
    previous = node;
    // A value has a key, and is itself read twice if it was first tried as one.
    if (++nodes > 3 * MAX_VALUES || collections > MAX_VALUES) throw new YAMLException(TOO_MANY);
  };
}

/** The same for JSON, whose parser cannot be stopped. */
function checkJsonSize(text: string): void {
  let [commas, collections, inString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === ",") commas++;
    else if (character === "{" || character === "[") collections++;
    if (commas > MAX_VALUES || collections > MAX_VALUES) throw new YAMLException(TOO_MANY);
  }
}

/** After a dash with no value, js-yaml takes the next item of an outer list for one of the inner. An anchor stops that. */
function markEmptyItems(text: string): string {
  return text.replace(DASH_BEFORE_DASH, (dash, upToDash: string, indent: string) =>
    indent.length < upToDash.length - 1 ? dash + EMPTY_ITEM_MARK : dash,
  );
}

/** In YAML a map's own keys win over merged ones. To kubectl a merge is one more entry, and the last entry wins. */
function mergeInOrder(map: Record<string, Json>, children: readonly YamlNode[], text: string): void {
  // In quotes, it is an ordinary key.
  const isMerge = ({ value, end }: YamlNode): boolean => value === "<<" && text[end - 1] === "<";
  if (!children.some(isMerge)) return;
  for (const pair of pairsOf(children, text)) {
    const value = pair.value as Json;
    const merged = isList(value) ? value.toReversed() : [value];
    const entries = isMerge(pair.key)
      ? merged.filter(isObject).flatMap((each) => Object.entries(each))
      : [[String(pair.key.value), value] as const];
    for (const [key, child] of entries) putMember(map, key, child);
  }
}

/** Broken JSON is left to the YAML reader, which says where it breaks. */
function tryJson(text: string): Json | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  if (text.length > MAX_VALUES) checkJsonSize(text);
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function explain({ reason, mark }: YAMLException, text: string): TextFault {
  const at = (mark as YAMLException["mark"] | undefined)?.position ?? 0;
  if (reason === TOO_MANY || reason === NOT_JSON) return { message: reason, at };
  if (reason.includes("maxDepth")) return { message: TOO_DEEP, at };
  if (reason.includes("maxTotalMergeKeys")) return { message: TOO_MANY, at };
  // The reader stumbles on an action's line or on the next, so one that stands far off is not the cause.
  const start = text.lastIndexOf("\n", text.lastIndexOf("\n", at - 1) - 1) + 1;
  const end = text.indexOf("\n", at);
  const lines = text.slice(start, end < 0 ? undefined : end);
  const action = lines.search(TEMPLATE_ACTION);
  if (action >= 0) return { message: HELM, at: start + action };
  const space = lines.search(/(?<=^[ -]*|:)\u00a0/m);
  if (space >= 0) return { message: NO_BREAK_SPACE, at: start + space };
  const named = QUOTES_VALUE.exec(reason);
  if (named) return { message: `invalid YAML: ${named[0]}. Quote the value if it is text.`, at };
  const first = /^(?:\s*(?:#.*|---)\n)*\s*(?=\{\{)/.exec(text.slice(0, 4096));
  return first ? { message: HELM, at: first[0].length } : { message: `invalid YAML: ${reason}.`, at };
}

/**
 * Aliases share their values, so a small text can stand for an endless tree. This walk gives up at the limits. `maxSize`
 * counts the characters of keys and strings, and one for each value.
 */
function inspect(root: Json, maxSize: number): TextFault | undefined {
  const path: (string | number)[] = [];
  let [values, size] = [1, 0];
  const visit = (value: Json): string | undefined => {
    if (Number.isNaN(value)) return "JSON has no .inf or .nan. Quote it if it is text.";
    if (!isComposite(value)) return undefined;
    if (path.length >= MAX_NESTING) return TOO_DEEP;
    const hasKeys = !isList(value);
    for (const key of Object.keys(value)) {
      // This is what `{{ .Values.name }}` parses as: a map whose key is a map.
      if (key === "[object Object]") return HELM;
      const child = (value as Record<string, Json>)[key] as Json;
      size += 1 + (hasKeys ? key.length : 0) + (typeof child === "string" ? child.length : 0);
      if (size > maxSize) return ALIASES_TOO_LARGE;
      if (++values > MAX_VALUES) return TOO_MANY;
      if (typeof child === "string") continue;
      path.push(key);
      const message = visit(child);
      if (message) return message;
      path.pop();
    }
    return undefined;
  };
  const message = visit(root);
  // Finding a path takes a second parse, and several times the memory.
  return message ? { message, at: message === TOO_MANY ? 0 : path } : undefined;
}
