import { isEmpty, isList, member } from "../base/json.js";
import type { Schema } from "../schema/schema.js";

/** Drops from `result` the members of a one-of that cannot stay beside those that `change` sets. */
export function dropRivals(schema: Schema, result: Record<string, unknown>, change: object): void {
  for (const choices of (schema.type === "object" && schema.oneOfs) || []) {
    const chosen = choices.filter((choice) => isChosen(choice, change));
    if (chosen.length === 0) continue;
    for (const rival of choices) {
      if (!chosen.includes(rival) && isChosen(rival, result)) Reflect.deleteProperty(result, rival.split("=")[0] ?? "");
    }
  }
}

/** A server takes a zero value for an unset field, so `value: ""` may stand beside `valueFrom`. */
function isChosen(choice: string, object: object): boolean {
  const [field = "", wanted] = choice.split("=");
  const value = member(object, field);
  return wanted === undefined ? Boolean(value) && !(isList(value) && isEmpty(value)) : value === wanted;
}
