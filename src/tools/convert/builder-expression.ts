import { ts } from "ts-morph";
import type { State } from "../../builder/state.js";
import { memberName } from "../../generator/emit/literals.js";
import { isEmpty, isList, isObject, putMember, type Json, type JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { isAtomic, type ObjectSchema } from "../../schema/schema.js";
import { parameterName } from "./names.js";
import { fieldCall, fitsTypes, metadataCall, type Call } from "./setters.js";
import { stringLiteral, valueExpression } from "./value-expression.js";

const { factory } = ts;

/** Up to this many characters of JSON, an object reads better as a literal than as a callback. */
const SHORT = 60;

/** An expression that builds exactly the state's value, starting from the kind's constructor. */
export function builderExpression(constructor: ts.Identifier, { schema, value, target }: State): ts.Expression {
  if (!target?.kind) return invoke(constructor, [valueExpression(value)]);
  const { apiVersion, kind, metadata, ...fields } = value;
  const { name, namespace, ...details } = metadata as JsonObject & { name: string };
  // What no setter can say goes to `from`, which also is the one way to start with no namespace.
  const startMetadata: Record<string, Json> = namespace === undefined ? { name } : { name, namespace };
  const start: Record<string, Json> = { metadata: startMetadata };
  const calls: Call[] = [];
  for (const [field, child] of Object.entries(details)) {
    const call = metadataCall(schema, true, field, child);
    if (call) calls.push(call);
    else putMember(startMetadata, field, child);
  }
  for (const [field, child] of Object.entries(fields)) {
    const call = fieldCall(schema, true, field, child);
    if (call && fitsTypes(call.schema, child)) calls.push(call);
    else putMember(start, field, child);
  }
  const onlyIdentity = calls.length === Object.keys(details).length + Object.keys(fields).length;
  const opening =
    onlyIdentity && (namespace !== undefined || !target.kind.namespaced)
      ? invoke(constructor, Object.values(startMetadata).map(valueExpression))
      : invoke(method(constructor, "from"), [valueExpression(start)]);
  return chain(opening, calls, []);
}

/** `scope` holds the parameters of the callbacks around it. */
function chain(start: ts.Expression, calls: readonly Call[], scope: readonly string[]): ts.Expression {
  return calls.reduce(
    (receiver, call) => invoke(method(receiver, call.setter ?? "with"), argumentsOf(call, scope)),
    start,
  );
}

function argumentsOf({ setter, field, schema, value }: Call, scope: readonly string[]): ts.Expression[] {
  if (setter === undefined) return [field, value].map(valueExpression);
  if (isList(value) && schema.type === "list" && !isAtomic(schema)) return value.map(valueExpression);
  const deep = schema.type === "object" && isObject(value) && !isShallow(value) && stringifyJson(value).length > SHORT;
  const calls = deep ? callsFor(schema, value) : undefined;
  if (!calls) return [valueExpression(value)];
  const name = parameterName(field, scope);
  const parameter = factory.createParameterDeclaration(undefined, undefined, name);
  const body = chain(factory.createIdentifier(name), calls, [...scope, name]);
  return [factory.createArrowFunction(undefined, undefined, [parameter], undefined, undefined, body)];
}

function method(receiver: ts.Expression, name: string): ts.Expression {
  return memberName(name) === name
    ? factory.createPropertyAccessExpression(receiver, name)
    : factory.createElementAccessExpression(receiver, stringLiteral(name));
}

function invoke(callee: ts.Expression, args: readonly ts.Expression[]): ts.Expression {
  return factory.createCallExpression(callee, undefined, args);
}

/** It holds scalars and collections of scalars, and no more. */
function isShallow(object: JsonObject): boolean {
  const isScalar = (value: Json): boolean => typeof value !== "object" || value === null;
  return Object.values(object).every((child) => isScalar(child) || Object.values(child as JsonObject).every(isScalar));
}

/** Undefined unless every field has a setter that says it exactly. */
function callsFor(schema: ObjectSchema, object: JsonObject): Call[] | undefined {
  const calls = Object.entries(object).flatMap(([field, value]) => {
    const details = field === "metadata" && isObject(value) && !isEmpty(value) ? Object.entries(value) : [];
    const shortcuts = details.map(([name, detail]) => metadataCall(schema, false, name, detail));
    return shortcuts.length > 0 && shortcuts.every(Boolean) ? shortcuts : [fieldCall(schema, false, field, value)];
  });
  return calls.every((call): call is Call => call?.setter !== undefined) ? calls : undefined;
}
