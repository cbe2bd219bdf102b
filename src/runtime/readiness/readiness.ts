import { isRecord, refuseArgument } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isEmpty, listMember, member, textMember, type Json } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { stateOf } from "../../builder/state.js";
import { groupKindOf } from "../../cluster/identity.js";
import type { Kind } from "../../schema/kind.js";
import { memberSchema } from "../../schema/schema.js";
import type { LiveObject } from "../intent/live-object.js";
import { BUILT_IN_RULES } from "./built-in-rules.js";
import { byCondition, condition, conditionIf, describeCondition, failedBy, NOT_SEEN } from "./status.js";
import { progressing, ready, type Readiness } from "./status.js";

export type { Readiness };

const LONGEST_MESSAGE = 1000;

/** Judges an object that was read from a server, by its own status. One that does not exist is progressing. */
export function readiness(object: LiveObject | undefined): Readiness {
  if (object === undefined || object === null) return progressing("It does not exist.");
  if (stateOf(object))
    throw new InvalidConfigError("object", "is a config. Pass the object that the server gave back.");
  if (!isRecord(object)) refuseArgument("object", "an object that was read from a server", object);
  if (typeof object.apiVersion !== "string" || typeof object.kind !== "string") {
    const cure = "outcome" in object ? "Pass the result's `object`." : "Add them: { ...item, apiVersion, kind }.";
    throw new InvalidConfigError("object", `has no apiVersion and kind, which say how to judge it. ${cure}`);
  }
  return readinessOf(object, false);
}

/** With `expectsStatus`, an object that has no status is taken to be waiting for its controller. */
export function readinessOf(object: object, expectsStatus: boolean): Readiness {
  const { status, message } = judge(object, expectsStatus);
  const line = message.replace(/\s+/g, " ");
  return { status, message: printable(line.length > LONGEST_MESSAGE ? `${line.slice(0, LONGEST_MESSAGE)}…` : line) };
}

/** Whether a kind is a custom resource whose schema says that a controller reports on it in conditions. */
export function declaresConditions({ custom, schema }: Pick<Kind, "custom" | "schema">): boolean {
  const status = custom ? memberSchema(schema, "status") : undefined;
  return status?.type === "object" && status.fields().has("conditions");
}

function judge(object: object, expectsStatus: boolean): Readiness {
  const metadata = member(object, "metadata");
  const status = member(object, "status") ?? undefined;
  if (member(metadata, "deletionTimestamp")) return terminating(metadata, status);

  const behind = staleStatus(member(metadata, "generation"), status);
  if (behind) return behind;
  const stalled = failedBy(status, "Stalled");
  if (stalled) return stalled;
  const reconciling = conditionIf(status, "Reconciling", "True");
  if (reconciling) return progressing(describeCondition(reconciling));

  const type = { apiVersion: textMember(object, "apiVersion"), kind: textMember(object, "kind") };
  const rule = BUILT_IN_RULES.get(groupKindOf(type));
  if (rule) return rule({ spec: member(object, "spec"), status });
  if (condition(status, "Ready")) return byCondition(status, "Ready");
  if (expectsStatus && (status === undefined || isEmpty(status))) return progressing(NOT_SEEN);
  return ready("It reports nothing to wait for.");
}

function terminating(metadata: Json | undefined, status: Json | undefined): Readiness {
  const finalizers = listMember(metadata, "finalizers").filter((name) => typeof name === "string");
  const held = finalizers.length > 0 ? `, and waits for the finalizers ${finalizers.join(", ")}` : "";
  // A Namespace says in these what it still holds, or why it cannot be emptied.
  const obstacles = listMember(status, "conditions")
    .filter((each) => /^Namespace.*(Remaining|Failure)$/.test(textMember(each, "type")))
    .filter((each) => member(each, "status") === "True");
  return {
    status: "terminating",
    message: [`It is being deleted${held}.`, ...obstacles.map(describeCondition)].join(" "),
  };
}

/** Progressing, if the status tells of an earlier generation than the object's. */
function staleStatus(generation: Json | undefined, status: Json | undefined): Readiness | undefined {
  // Where there is a Ready condition, one that nobody updates any more must not hold the object up for ever.
  const conditions = condition(status, "Ready")
    ? ["Ready", "Stalled", "Reconciling"].map((type) => condition(status, type))
    : listMember(status, "conditions");
  // Some controllers write 0 in a condition for "not recorded".
  const inConditions = conditions.map((each) => member(each, "observedGeneration")).filter((value) => value !== 0);
  const wanted = wholeNumber(generation);
  const seen = [member(status, "observedGeneration"), ...inConditions]
    .map(wholeNumber)
    .find((value) => value !== undefined && value !== wanted);
  if (wanted === undefined || seen === undefined) return undefined;
  return progressing(`Its controller has not caught up: the status is of generation ${seen}, not ${wanted}.`);
}

/** As text, since some controllers write a generation as a string. */
function wholeNumber(value: Json | undefined): string | undefined {
  const text = typeof value === "object" ? "" : String(value);
  return /^-?\d+$/.test(text) ? text : undefined;
}
