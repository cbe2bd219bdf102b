import type { SourceObject, SourceSchema } from "../model/type-model.js";
import { hasObjectMeta, objectMetaSchema } from "../../schema/object-meta.js";
import { plainSetterName, setterNames } from "../../schema/setter-names.js";
import { docComment, summary } from "./comments.js";
import { memberName, quote } from "./literals.js";
import type { ModuleContext } from "./module-context.js";
import { code, fieldFacts, referenceLink } from "./setter-docs.js";
import { configType, orUndefined, returnedType, setterParameters } from "./type-expressions.js";

/** A field, with its comments worked out once for all three interfaces. */
export interface Member {
  readonly name: string;
  readonly schema: SourceSchema;
  readonly description: string | undefined;
  readonly brief: string;
}

const INDENT = "  ";
const INHERITED = /^(?:constructor|toString|toLocaleString|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable)$/;
const METADATA_SETTERS = [...objectMetaSchema.fields()]
  .filter(([, field]) => !field.serverOwned)
  .map(([name]) => plainSetterName(name));

export function membersOf(object: SourceObject, context: ModuleContext): Member[] {
  return Array.from(object.fields(), ([name, schema]) => {
    const description = context.describe(schema);
    return { name, schema, description, brief: description ? docComment([summary(description)], INDENT) : "" };
  });
}

export function returnedMembers(object: SourceObject, members: readonly Member[], context: ModuleContext): string {
  const lines = members.map(({ name, schema, brief }) => {
    const mark = object.required?.includes(name) ? "" : "?";
    return `${brief}  ${memberName(name)}${mark}: ${returnedType(schema, context)};\n`;
  });
  return lines.join("") + indexSignature(object);
}

export function configMembers(object: SourceObject, members: readonly Member[], context: ModuleContext): string {
  const lines = members.map(({ name, schema, brief }) => {
    const inherited = INHERITED.test(name) ? ` | $.Inherited[${quote(name)}]` : "";
    return `${brief}  ${memberName(name)}?: ${orUndefined(configType(schema, context))}${inherited};\n`;
  });
  return lines.join("") + indexSignature(object);
}

/** An object with no fields gets none that forbids all, or no built-in pod would fit a CRD whose `metadata` is bare. */
function indexSignature(object: SourceObject): string {
  return object.open ? "  [field: string]: unknown;\n" : "";
}

/** `names` comes from every field that has a setter at run time, since they decide each other's names. */
export function setters(
  object: SourceObject,
  members: readonly Member[],
  names: ReadonlyMap<string, string>,
  builder: string,
  context: ModuleContext,
): string {
  const link = referenceLink(object);
  let text = "";
  for (const { name, schema, description } of members) {
    const facts = fieldFacts(schema);
    const paragraphs = description
      ? [description, facts]
      : [`Sets ${code(name)}.${facts && ` ${facts}`}${link ? `\n${link}` : ""}`];
    const comment = docComment(paragraphs, INDENT);
    for (const parameter of setterParameters(schema, context)) {
      text += `${comment}  ${memberName(names.get(name) as string)}(${parameter}): ${builder};\n`;
    }
  }
  return text;
}

export function setterNamesOf(members: readonly Member[]): Map<string, string> {
  return setterNames(members.map(({ name }) => name));
}

/** What a builder inherits beside the common methods. Its own fields win a clash with the shortcuts to metadata. */
export function mixins(
  object: SourceObject,
  members: readonly Member[],
  builder: string,
  hidden: string[] = [],
): string[] {
  const bases = object.open ? [`$.OpenSetter<${builder}>`] : [];
  if (!hasObjectMeta(object)) return bases;
  const own = new Set([...members.map(({ name }) => plainSetterName(name)), ...hidden]);
  return [
    except(
      `$.MetadataSetters<${builder}>`,
      METADATA_SETTERS.filter((name) => own.has(name)),
    ),
    ...bases,
  ];
}

export function except(type: string, methods: readonly string[]): string {
  return methods.length > 0 ? `$.Except<${type}, ${methods.map(quote).join(" | ")}>` : type;
}
