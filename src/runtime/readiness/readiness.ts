import { isRecord, refuseArgument } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { listMember, member, textMember, type Json, type JsonObject } from "../../base/json.js";
import { brief, printable } from "../../base/printable.js";
import { stateOf } from "../../builder/state.js";
import { groupKindOf } from "../../cluster/identity.js";
import type { Kind } from "../../schema/kind.js";
import { memberSchema } from "../../schema/schema.js";
import type { LiveObject } from "../intent/live-object.js";
import type { ReadinessRule } from "../intent/readiness-rule.js";
import { BUILT_IN_RULES } from "./built-in-rules.js";
import { byConventions } from "./conventions.js";
import { GATEWAY_API_RULES } from "./gateway-api.js";
import { askRule } from "./own-rules.js";
import { behind, describeCondition, progressing, type Readiness } from "./status.js";
import { finishedJob, hasTtl } from "./workloads.js";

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

/**
 * With `expectsStatus`, an object that has no conditions is taken to be waiting for its controller. The user's `rule`
 * goes first, and only a fault of that makes this throw.
 */
export function readinessOf(object: object, expectsStatus: boolean, rule?: ReadinessRule): Readiness {
  const { status, message } = (rule && askRule(rule, object as JsonObject)) ?? judge(object, expectsStatus);
  return { status, message: printable(brief(message.replace(/\s+/g, " "), LONGEST_MESSAGE)) };
}

/** Whether a kind is a custom resource whose schema says that a controller reports on it in conditions. */
export function declaresConditions({ custom, schema }: Pick<Kind, "custom" | "schema">): boolean {
  const status = custom ? memberSchema(schema, "status") : undefined;
  return status?.type === "object" && status.fields().has("conditions");
}

function judge(object: object, expectsStatus: boolean): Readiness {
  const metadata = member(object, "metadata");
  const status = member(object, "status") ?? undefined;
  if (member(metadata, "deletionTimestamp")) {
    // Deletion is how a Job with a TTL ends.
    return (hasTtl(object) ? finishedJob(status) : undefined) ?? terminating(metadata, status);
  }
  const stale = behind(metadata, status);
  if (stale) return stale;

  const groupKind = groupKindOf({ apiVersion: textMember(object, "apiVersion"), kind: textMember(object, "kind") });
  const rule = BUILT_IN_RULES.get(groupKind) ?? GATEWAY_API_RULES.get(groupKind);
  const observed = { metadata, spec: member(object, "spec"), status };
  return rule ? rule(observed) : byConventions(observed, expectsStatus);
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
