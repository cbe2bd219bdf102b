import { refuseArgument } from "../base/arguments.js";
import { isObject, type JsonObject } from "../base/json.js";
import { validate } from "../merge/validate.js";
import { anySchema } from "../schema/schema.js";

/** A copy of an object, or of what a builder holds. `name` is the argument's, for messages. */
export function plainObject(value: unknown, name: string): JsonObject {
  const { toJSON } = (value ?? {}) as { toJSON?: unknown };
  const content: unknown = typeof toJSON === "function" ? toJSON.call(value) : value;
  if (!isObject(content)) refuseArgument(name, "an object", content);
  return validate(anySchema, content, [], {}) as JsonObject;
}
