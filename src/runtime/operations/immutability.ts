import { isObject, listMember, member, textMember, type Json } from "../../base/json.js";
import type { TypeMeta } from "../../cluster/identity.js";
import { isDenial, readUnlessMissing } from "../../cluster/refusals.js";
import type { ApiError, ApiErrorCause } from "../../http/api-error.js";
import { groupVersionPath } from "../../http/resource-path.js";
import { splitApiVersion, type Kind } from "../../schema/kind.js";
import { mutabilityIn, wordsOf, wordsOfDenial, type Mutability } from "../quirks/immutable-fields.js";
import type { Parts } from "./parts.js";

/** A CRD's rule that compares an object with its earlier state. */
interface TransitionRule {
  /** The names of the fields that lead to it. */
  readonly names: readonly string[];
  readonly expression: string;
  /** Undefined if an expression makes it. */
  readonly message: string | undefined;
}

/**
 * Whether the fields for which an update was refused can ever change. One that can outweighs the rest, since its new
 * value may be a typing error. Undefined if the refusal is about something else.
 */
export async function mutabilityOf(
  parts: Parts<"api" | "schemas">,
  kind: Kind,
  refusal: ApiError,
  signal: AbortSignal | undefined,
): Promise<Mutability | undefined> {
  if (isDenial(refusal)) return mutabilityIn(wordsOfDenial(refusal));
  const rules = kind.custom ? await transitionRulesOf(parts, kind, signal) : [];
  const verdicts = refusal.causes.map((cause) => {
    // A rule's message may say anything, so the rule itself is the judge.
    const broken = rulesBehind(cause, rules);
    if (broken.length === 0) return mutabilityIn(wordsOf(cause));
    return broken.every(({ expression }) => forbidsEveryChange(expression)) ? "never" : "at times";
  });
  return (["at times", "never"] as const).find((verdict) => verdicts.includes(verdict));
}

function rulesBehind({ field, message }: ApiErrorCause, rules: readonly TransitionRule[]): TransitionRule[] {
  const blamed = field.split(/[.[\]]/);
  const above = rules.filter(({ names }) => names.every((name) => blamed.includes(name)));
  const named = above.filter((rule) => rule.message !== undefined && message.endsWith(rule.message));
  return named.length > 0 ? named : above.filter((rule) => rule.message === undefined);
}

const FIELD = String.raw`((?:\.\??\w+|\[\??['"][^'"]*['"]\])*(?:\.(?:orValue\([^()]*\)|value\(\)))?)`;
const IS_UNCHANGED = new RegExp(String.raw`\b(?:self${FIELD}==oldSelf\1|oldSelf${FIELD}==self\2)(?=$|[)&|?:])`, "g");
const IS_UNSET = new RegExp(String.raw`\boldSelf${FIELD}==(?:''|""|null)|\bsize\(oldSelf${FIELD}\)==0`, "g");
const IS_PRESENT = new RegExp(String.raw`\bhas\((?:self|oldSelf)${FIELD}\)|\boldSelf\.hasValue\(\)`, "g");

/** Whether a rule asks nothing but that values stay as they are, or stay set. */
export function forbidsEveryChange(expression: string): boolean {
  const plain = expression.replace(/\s+/g, "").replaceAll("oldSelf.value()", "oldSelf");
  const rest = plain.replace(IS_UNCHANGED, "").replace(IS_UNSET, "").replace(IS_PRESENT, "");
  return /^(?:[()!&|?:=]|true|false)*$/.test(rest);
}

/** Anyone may read the OpenAPI document, unlike the CRD. */
async function transitionRulesOf(
  { api, schemas }: Parts<"api" | "schemas">,
  type: TypeMeta,
  signal: AbortSignal | undefined,
): Promise<TransitionRule[]> {
  const { version } = splitApiVersion(type.apiVersion);
  const isOfType = (schema: Json): boolean =>
    listMember(schema, "x-kubernetes-group-version-kind").some(
      (it) => member(it, "kind") === type.kind && member(it, "version") === version,
    );
  // It waits until a new CRD is published.
  await schemas.require(type, signal);
  const document = await readUnlessMissing(api, `/openapi/v3${groupVersionPath(type.apiVersion)}`, signal);
  const all = member(member(document, "components"), "schemas");
  return [...rulesIn(Object.values(isObject(all) ? all : {}).find(isOfType), [])];
}

function* rulesIn(schema: Json | undefined, names: readonly string[]): Generator<TransitionRule> {
  if (!isObject(schema)) return;
  for (const rule of listMember(schema, "x-kubernetes-validations")) {
    const expression = textMember(rule, "rule").trim();
    const message = textMember(rule, "message").trim() || `failed rule: ${expression}`;
    if (!expression.includes("oldSelf")) continue;
    yield { names, expression, message: member(rule, "messageExpression") ? undefined : message };
  }
  for (const [name, child] of Object.entries(isObject(schema.properties) ? schema.properties : {})) {
    yield* rulesIn(child, [...names, name]);
  }
  yield* rulesIn(schema.items, names);
  yield* rulesIn(schema.additionalProperties, names);
}
