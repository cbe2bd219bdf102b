import { isEmpty, isList, member } from "../base/json.js";
import type { ObjectSchema } from "./schema.js";

/** Choices of which an object may hold one at most. Each is a field, or a field with a value, as in `type=Recreate`. */
export type OneOf = readonly string[];

/** The same object, in which setting one choice of a one-of drops the others. */
export function oneOf(schema: ObjectSchema, ...oneOfs: OneOf[]): ObjectSchema {
  return { ...schema, dropRivals: rivalDropper(oneOfs) };
}

export function rivalDropper(oneOfs: readonly OneOf[]): NonNullable<ObjectSchema["dropRivals"]> {
  return (result, change) => {
    for (const choices of oneOfs) {
      const chosen = choices.filter((choice) => isChosen(choice, change));
      if (chosen.length === 0) continue;
      const rivals = choices.filter((choice) => !chosen.includes(choice) && isChosen(choice, result));
      for (const rival of rivals) Reflect.deleteProperty(result, fieldOfChoice(rival));
    }
  };
}

export function fieldOfChoice(choice: string): string {
  return choice.replace(/=.*/, "");
}

/** A server takes empty text or an empty list for an unset field, so `value: ""` may stand beside `valueFrom`. */
function isChosen(choice: string, object: object): boolean {
  const [field = "", wanted] = choice.split("=");
  const value = member(object, field) ?? "";
  return wanted === undefined ? value !== "" && !(isList(value) && isEmpty(value)) : value === wanted;
}
