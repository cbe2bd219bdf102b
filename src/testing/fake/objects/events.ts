// Events are served by two groups, which name some fields differently and store the same objects.
import { member, textMember, type JsonObject } from "../../../base/json.js";
import { invalidValue, required, type Cause } from "../refusal.js";

/** A field of the core group, and its name in events.k8s.io. */
const RENAMED = [
  ["involvedObject", "regarding"],
  ["message", "note"],
  ["source", "deprecatedSource"],
  ["firstTimestamp", "deprecatedFirstTimestamp"],
  ["lastTimestamp", "deprecatedLastTimestamp"],
  ["count", "deprecatedCount"],
  ["reportingComponent", "reportingController"],
] as const;

const TO_EVENTS_GROUP = new Map<string, string>(RENAMED);
const TO_CORE = new Map<string, string>(RENAMED.map(([core, grouped]) => [grouped, core]));
const MAX_LENGTHS = { reportingInstance: 128, action: 128, reason: 128, note: 1024 };

export function convertEvent(event: JsonObject, apiVersion: string): JsonObject {
  const names = apiVersion === "v1" ? TO_CORE : TO_EVENTS_GROUP;
  const members = Object.entries(event).map(([name, value]) => [names.get(name) ?? name, value] as const);
  return { ...Object.fromEntries(members), apiVersion };
}

/** Why events.k8s.io refuses to create an Event. The core group asks for next to nothing. */
export function newEventFaults(event: JsonObject): Cause[] {
  const faults = ["eventTime", "reportingController", "reportingInstance", "action", "reason"]
    .filter((field) => !member(event, field))
    .map((field) => required(TO_CORE.get(field) ?? field));
  const type = textMember(event, "type");
  if (type !== "Normal" && type !== "Warning") faults.push(invalidValue("type", '""', `has invalid value: ${type}`));
  for (const [field, limit] of Object.entries(MAX_LENGTHS)) {
    if (Buffer.byteLength(textMember(event, field)) <= limit) continue;
    faults.push(invalidValue(TO_CORE.get(field) ?? field, '""', `can have at most ${limit} characters`));
  }
  if (event.series !== undefined && Number(member(event.series, "count") ?? 0) < 2) {
    faults.push(invalidValue("series.count", '""', "should be at least 2"));
  }
  return faults;
}
