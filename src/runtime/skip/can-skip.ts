import { setsEqual } from "../../fieldpath/field-set.js";
import type { SkipEvent } from "../../http/events.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isOwner, readEntries, type Entry } from "../../merge/managed-fields.js";
import { applyIntent } from "../../merge/ownership.js";
import { jsonEqual, type JsonObject } from "../../base/json.js";
import { failedPrecondition, type Intent } from "../wire/intent.js";
import { footprint, isSameIntent } from "./footprint.js";
import type { LastApply } from "./memory.js";
import { mayHaveSideEffects } from "./side-effects.js";

export interface Question {
  readonly intent: Intent;
  readonly manager: string;
  /** The right object, and not older than our own last write to it. */
  readonly live: JsonObject;
  readonly last: LastApply | undefined;
}

/** What proves that the apply would change neither a value nor an owner. Any doubt gives undefined. */
export function proofOfNoOp({ intent, manager, live, last }: Question): SkipEvent["reason"] | undefined {
  if (intent.subresource === "scale" || intent.blind || failedPrecondition(intent.preconditions, live))
    return undefined;
  // After a different intent, a copy that matches this one can only be out of date.
  if (last && !(last.intent && isSameIntent(intent, last.intent))) return undefined;
  const entries = understoodEntries(live);
  if (!entries) return undefined;
  const asLeft = last?.footprint !== undefined && last.footprint === footprint(intent, manager, live);
  if (asLeft && !mayHaveSideEffects(intent, manager, live, entries)) return "remembered";
  return schemaProvesNoOp(intent, manager, live, entries) ? "schema" : undefined;
}

function understoodEntries(live: JsonObject): Entry[] | undefined {
  try {
    return readEntries(live);
  } catch (error) {
    if (error instanceof InvalidConfigError) return undefined;
    throw error;
  }
}

function schemaProvesNoOp(intent: Intent, manager: string, live: JsonObject, entries: Entry[]): boolean {
  const { kind, subresource, body } = intent;
  const isOurs = (entry: Entry): boolean => isOwner(entry, { manager, operation: "Apply", subresource });
  const [before, duplicate] = entries.filter(isOurs);
  // Without an entry of ours, the owners may just have been left out of this copy.
  if (!kind || before?.apiVersion !== kind.apiVersion || duplicate) return false;
  const result = applyIntent(kind, { object: live, entries }, body, { manager, subresource }, "null");
  const after = result.entries.find(isOurs);
  return after !== undefined && setsEqual(before.fields, after.fields) && jsonEqual(live, result.object);
}
