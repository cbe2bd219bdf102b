import type { State } from "../../builder/state.js";
import { memberName, quote } from "../../emit/literals.js";
import { isEmpty, isList, isObject, putMember, type Json, type JsonObject } from "../../schema/json.js";
import { isAtomic, type ObjectSchema } from "../../schema/schema.js";
import { parameterName } from "./names.js";
import { fieldCall, fitsTypes, metadataCall, type Call } from "./setters.js";
import { valueCode } from "./value-code.js";

/** Up to this many characters, an object reads better as a literal than as a callback. */
const SHORT = 60;

/** An expression that builds exactly the state's value, starting from the kind's constructor. */
export function builderCode(constructor: string, { schema, value, target }: State): string {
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
  const identity = target?.kind?.namespaced ? [name, namespace ?? null] : [name];
  const plain = Object.keys(start).length === 1 && Object.keys(startMetadata).length === identity.length;
  const opening =
    plain && !identity.includes(null)
      ? `${constructor}(${identity.map(valueCode).join(", ")})`
      : `${constructor}.from(${valueCode(start)})`;
  return chain(opening, calls, []);
}

/** `scope` holds the parameters of the callbacks around it. */
function chain(receiver: string, calls: readonly Call[], scope: readonly string[]): string {
  return [receiver, ...calls.map((call) => callCode(call, scope))].join(calls.length > 1 ? "\n" : "");
}

function callCode(call: Call, scope: readonly string[]): string {
  const { setter, field, value } = call;
  if (setter === undefined) return `.with(${quote(field)}, ${valueCode(value)})`;
  const method = memberName(setter);
  return `${method === setter ? `.${method}` : `[${method}]`}(${argumentsCode(call, scope)})`;
}

function argumentsCode({ field, schema, value }: Call, scope: readonly string[]): string {
  if (isList(value) && schema.type === "list" && !isAtomic(schema)) return value.map(valueCode).join(", ");
  const code = valueCode(value);
  const deep = schema.type === "object" && isObject(value) && code.length > SHORT && !isShallow(value);
  const calls = deep ? callsFor(schema, value) : undefined;
  if (!calls) return code;
  const parameter = parameterName(field, scope);
  return `(${parameter}) => ${chain(parameter, calls, [...scope, parameter])}`;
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
