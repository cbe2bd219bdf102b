import { member } from "../../base/json.js";
import { setterPlan, type SetterPlan } from "../../builder/setter-plan.js";
import { hasObjectMeta, objectMetaSchema } from "../../schema/object-meta.js";
import { innermost } from "../model/nested-objects.js";
import type { SourceObject, SourceSchema } from "../model/type-model.js";
import { docComment, summary } from "./comments.js";
import { memberName, quote } from "./literals.js";
import type { ModuleContext } from "./module-context.js";
import { code, fieldFacts, referenceLink } from "./setter-docs.js";
import {
  acceptedConfig,
  ANY_TEXT,
  configType,
  orUndefined,
  OTHER_TEXT,
  returnedType,
  setterSignatures,
  type Field,
} from "./type-expressions.js";

/** A field, with its comments worked out once for all three interfaces. */
export interface Member extends Field {
  readonly description: string | undefined;
  readonly brief: string;
  /** Every reply has it, from its default. */
  readonly filledIn: boolean;
}

const INDENT = "  ";
const INHERITED = /^(?:constructor|toString|toLocaleString|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable)$/;
const METADATA_SETTERS = setterPlan(objectMetaSchema, false).own;

/** `instances` are all the objects that have this type. */
export function membersOf(object: SourceObject, instances: readonly SourceObject[], context: ModuleContext): Member[] {
  return Array.from(object.fields(), ([name, schema]) => {
    const description = context.describe(schema);
    const brief = description ? docComment([summary(description)], INDENT) : "";
    return {
      name,
      schema,
      description,
      brief,
      filledIn: schema.default !== undefined && instances.every((each) => context.isFilledIn(each.fields().get(name))),
      fitsNumber: context.readsInt64AsNumber || fitsNumber(name, schema, instances),
    };
  });
}

export function returnedMembers(object: SourceObject, members: readonly Member[], context: ModuleContext): string {
  const lines = members.map((member) => {
    const { name, schema, brief } = member;
    const present = object.required?.includes(name) || member.filledIn;
    return `${brief}  ${memberName(name)}${present ? "" : "?"}: ${returnedType(schema, member, context)};\n`;
  });
  return lines.join("") + indexSignature(object);
}

/** A config's name where it is declared, and where a setter takes it. */
export function configNames(
  config: string,
  object: SourceObject,
  openEnums: boolean,
): { declared: string; accepted: string } {
  return {
    declared: openEnums ? `${config}<${OTHER_TEXT} = never>` : config,
    accepted: acceptedConfig(config, object, openEnums ? ANY_TEXT : undefined),
  };
}

export function configMembers(object: SourceObject, members: readonly Member[], context: ModuleContext): string {
  const lines = members.map((member) => {
    const { name, brief } = member;
    const inherited = INHERITED.test(name) ? ` | $.Inherited[${quote(name)}]` : "";
    return `${brief}  ${memberName(name)}?: ${orUndefined(configType(member, context))}${inherited};\n`;
  });
  return lines.join("") + indexSignature(object);
}

/** An object with no fields gets none that forbids all, or no built-in pod would fit a CRD whose `metadata` is bare. */
function indexSignature(object: SourceObject): string {
  return object.open ? "  [field: string]: unknown;\n" : "";
}

/** The setters, for a builder of any name: a type's aliases have the same ones. */
export function setters(
  object: SourceObject,
  members: readonly Member[],
  plan: SetterPlan,
  context: ModuleContext,
): (builder: string) => string {
  const link = referenceLink(object);
  const heads: string[] = [];
  for (const member of members) {
    const setter = plan.own.get(member.name);
    if (setter === undefined) continue;
    const comment = setterComment(member, link);
    for (const signature of setterSignatures(member, context))
      heads.push(`${comment}  ${memberName(setter)}${signature}`);
  }
  return (builder) => heads.map((head) => `${head}: ${builder};\n`).join("");
}

function setterComment({ name, schema, description, brief }: Member, link: string | undefined): string {
  const facts = fieldFacts(schema);
  if (!description) return docComment([`Sets ${code(name)}.${facts && ` ${facts}`}${link ? `\n${link}` : ""}`], INDENT);
  return !facts && summary(description) === description ? brief : docComment([description, facts], INDENT);
}

/** What a builder inherits beside the common methods. `hidden` are fields of metadata that it cannot have. */
export function mixins(object: SourceObject, plan: SetterPlan, builder: string, hidden: string[] = []): string[] {
  const bases = object.open ? [`$.OpenSetter<${builder}>`] : [];
  if (!hasObjectMeta(object)) return bases;
  const lacking = [...METADATA_SETTERS].flatMap(([field, setter]) =>
    plan.metadata.has(field) && !hidden.includes(field) ? [] : setter,
  );
  return [except(`$.MetadataSetters<${builder}>`, lacking), ...bases];
}

export function except(type: string, methods: readonly string[]): string {
  return methods.length > 0 ? `$.Except<${type}, ${methods.map(quote).join(" | ")}>` : type;
}

/** What goes up by one at a time, as in `observedGeneration` or `readyReplicas`, never outgrows a `number`. */
const COUNTER = /^(?:generation|count|replicas)$|[a-z0-9](?:Generation|Count|Replicas)$/;

/** Whether a field holds 64-bit integers that a `number` always holds exactly, in each of the objects that share a type. */
function fitsNumber(field: string, schema: SourceSchema, instances: readonly SourceObject[]): boolean {
  const inner = innermost(schema);
  if (inner.type !== "integer" || !inner.int64) return false;
  return COUNTER.test(field) || instances.every((object) => isBounded(object.fields().get(field) ?? schema));
}

function isBounded(schema: SourceSchema): boolean {
  const bounds = ["minimum", "maximum"].map((keyword) => member(innermost(schema).node, keyword));
  return bounds.every((bound) => typeof bound === "number" && Math.abs(bound) <= Number.MAX_SAFE_INTEGER);
}
