import { listMember, member, textMember, type Json } from "../../base/json.js";
import type { Readiness } from "../intent/readiness-rule.js";

export type { Readiness };

/** The parts of an object that a rule reads. Any of them may hold anything. */
export interface Observed {
  readonly metadata: Json | undefined;
  readonly spec: Json | undefined;
  readonly status: Json | undefined;
}

/** Judges the objects of one kind. */
export type Rule = (object: Observed) => Readiness;

export const ready = (message: string): Readiness => ({ status: "ready", message });
export const progressing = (message: string): Readiness => ({ status: "progressing", message });
export const failed = (message: string): Readiness => ({ status: "failed", message });

export const NOT_SEEN = "Its controller has not reported on it yet.";
/** For a custom resource, whose controller may never write the conditions that its schema declares. */
export const NO_REPORT =
  "Its controller has not reported on it in conditions yet. If it never does, say when it is ready with the `readiness` option.";

export function condition(status: unknown, type: string): Json | undefined {
  return listMember(status, "conditions").find((each) => member(each, "type") === type);
}

/** The condition, if it is there with that value. */
export function conditionIf(status: unknown, type: string, value: "True" | "False"): Json | undefined {
  const found = condition(status, type);
  return member(found, "status") === value ? found : undefined;
}

/** As in `Ready is False (Pending): The issuer has not answered.` */
export function describeCondition(found: Json): string {
  return explained(`${textMember(found, "type")} is ${textMember(found, "status") || "Unknown"}`, found);
}

/** Makes a sentence of `start` and the `reason` and `message` of a condition or a state. */
export function explained(start: string, source: unknown): string {
  const reason = textMember(source, "reason");
  const message = textMember(source, "message").trim().replace(/\.$/, "");
  return `${start}${reason && ` (${reason})`}${message && `: ${message}`}.`;
}

/** Ready when the condition is true. */
export function byCondition(status: unknown, type: string): Readiness {
  const found = condition(status, type);
  if (found === undefined) return progressing(`It has no ${type} condition yet.`);
  return (member(found, "status") === "True" ? ready : progressing)(describeCondition(found));
}

/** Failed, if one of these conditions is true. */
export function failedBy(status: unknown, ...types: string[]): Readiness | undefined {
  const found = types.map((type) => conditionIf(status, type, "True")).find(Boolean);
  return found ? failed(describeCondition(found)) : undefined;
}

/** Progressing, if one of the conditions tells of another generation than the object's. */
export function lagging(metadata: Json | undefined, conditions: readonly (Json | undefined)[]): Readiness | undefined {
  // Some controllers write 0 in a condition for "not recorded".
  const recorded = conditions.filter((each) => member(each, "observedGeneration") !== 0);
  return recorded.map((each) => behind(metadata, each)).find(Boolean);
}

/** Progressing, if a status or a condition tells of another generation than the object's. */
export function behind(metadata: Json | undefined, report: Json | undefined): Readiness | undefined {
  const wanted = wholeNumber(member(metadata, "generation"));
  const seen = wholeNumber(member(report, "observedGeneration"));
  if (wanted === undefined || seen === undefined || seen === wanted) return undefined;
  return progressing(`Its controller has not caught up: the status is of generation ${seen}, not ${wanted}.`);
}

/** As text, since some controllers write a generation as a string. */
function wholeNumber(value: Json | undefined): string | undefined {
  const text = typeof value === "object" ? "" : String(value);
  return /^-?\d+$/.test(text) ? text : undefined;
}

/** A server leaves out a count that is zero. */
export function count(object: unknown, key: string, fallback = 0): number {
  const value = member(object, key);
  return typeof value === "number" ? value : fallback;
}
