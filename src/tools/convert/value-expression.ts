// A syntax tree, not ts-morph's text writer, which would indent the lines of a template literal and so change its value.
import { ts } from "ts-morph";
import { memberName } from "../../generator/emit/literals.js";
import { isList, isObject, type Json } from "../../base/json.js";
import { CommentTree } from "./comment-tree.js";

const { factory } = ts;

/** It carries the comments on what the value holds. Those on the value itself are the caller's to place. */
export function valueExpression(value: Json, comments = CommentTree.of([])): ts.Expression {
  if (value === null) return factory.createNull();
  if (isList(value)) return factory.createArrayLiteralExpression(itemExpressions(value, comments));
  if (isObject(value)) {
    // A dump's keys are sorted, which buries the one that a person writes first.
    const members = Object.entries(typeof value.name === "string" ? { name: value.name, ...value } : value);
    const properties = members.map(([key, child]) => {
      const own = comments.at(key);
      return own.place(child, factory.createPropertyAssignment(propertyName(key), valueExpression(child, own)));
    });
    return factory.createObjectLiteralExpression(properties);
  }
  if (typeof value === "boolean") return value ? factory.createTrue() : factory.createFalse();
  if (typeof value === "string") return value.trim().includes("\n") ? templateLiteral(value) : stringLiteral(value);
  if (value < 0) return factory.createPrefixMinus(valueExpression(-value));
  return typeof value === "bigint" ? factory.createBigIntLiteral(`${value}n`) : factory.createNumericLiteral(value);
}

export function itemExpressions(items: readonly Json[], comments: CommentTree): ts.Expression[] {
  return items.map((item, index) => comments.at(index).place(item, valueExpression(item, comments.at(index))));
}

export function stringLiteral(text: string): ts.StringLiteral {
  return ts.setEmitFlags(factory.createStringLiteral(text), ts.EmitFlags.NoAsciiEscaping);
}

/** A plain `__proto__` would set the prototype. */
function propertyName(key: string): ts.PropertyName {
  if (key === "__proto__") return factory.createComputedPropertyName(stringLiteral(key));
  return memberName(key) === key ? factory.createIdentifier(key) : stringLiteral(key);
}

/** Editors trim the ends of lines and compilers turn CRLF into LF, so only what survives both is left raw. */
function templateLiteral(text: string): ts.Expression {
  const raw = text
    .replace(/[\\`]|\$(?=\{)/g, "\\$&")
    .replaceAll("\r", "\\r")
    .replaceAll("\t\n", "\\t\n")
    .replaceAll(" \n", "\\x20\n");
  return factory.createNoSubstitutionTemplateLiteral(text, raw);
}
