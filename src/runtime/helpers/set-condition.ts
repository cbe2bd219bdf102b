import { isRecord, oneOf, refuseArgument, text } from "../../base/arguments.js";
import { systemClock } from "../../base/clock.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { listMember, member, type Json, type JsonObject } from "../../base/json.js";
import type { Applicable } from "../../builder/resource-types.js";
import { stateOf } from "../../builder/state.js";
import { metaText } from "../../cluster/identity.js";
import { isAtomic, memberSchema } from "../../schema/schema.js";
import { readIntent } from "../intent/intent.js";
import { readLiveAs, type LiveObject } from "../intent/live-object.js";

/** A status condition, less what `setCondition` fills in. */
export interface ConditionInput {
  /** As in `Ready`. */
  readonly type: string;
  /** A boolean stands for `"True"` or `"False"`. */
  readonly status: "True" | "False" | "Unknown" | boolean;
  /** One word in CamelCase, for programs. */
  readonly reason: string;
  /** For people. Default: empty. */
  readonly message?: string | undefined;
  /** Default: the generation of `live`, if the kind's conditions have this field. */
  readonly observedGeneration?: number | bigint | undefined;
}

const checkStatus = /*@__PURE__*/ oneOf("True", "False", "Unknown");

/**
 * Sets one of `status.conditions` on a config. Its `lastTransitionTime` moves only if its status differs from that in
 * `live`, so repeating a condition writes nothing. Other managers' conditions stay.
 */
export function setCondition<Config extends Applicable<unknown>>(
  config: Config,
  live: LiveObject,
  condition: ConditionInput,
): Config {
  const { identity, schema, kind } = readIntent(config, false);
  const object = readLiveAs(live, identity);
  if (!isRecord(condition)) refuseArgument("condition", "{ type, status, reason }", condition);
  const type = text(condition.type, "type");
  const value =
    typeof condition.status === "boolean"
      ? condition.status
        ? "True"
        : "False"
      : checkStatus(condition.status, "status");
  const status = memberSchema(schema, "status");
  const list = status && memberSchema(status, "conditions");
  if (!status || !list) {
    const cure =
      kind?.status && !status ? `start from ${identity.kind}.status().` : `${identity.kind} has no such field.`;
    throw new InvalidConfigError("status.conditions", cure);
  }
  const has = (field: string): boolean => list.type !== "list" || memberSchema(list.items, field) !== undefined;

  const stored = conditionsOf(object);
  const isSame = (item: Json): boolean => member(item, "type") === type;
  const old = stored.find(isSame);
  const since = member(old, "status") === value ? member(old, "lastTransitionTime") : undefined;
  const item = {
    // A CRD mostly requires a message, whereas a built-in kind would not store an empty one.
    ...(has("message") && (!kind || kind.custom) && { message: "" }),
    ...(has("observedGeneration") && { observedGeneration: member(object.metadata, "generation") }),
    ...(has("lastTransitionTime") && {
      lastTransitionTime: since ?? systemClock.date().toISOString().replace(/\.\d+/, ""),
    }),
    ...Object.fromEntries(Object.entries(condition).filter(([, given]) => given !== undefined && given !== null)),
    status: value,
  };

  const builder = config as Config & { merge(other: object): Config };
  if (!isAtomic(status) && list.type === "list" && list.keys) return builder.merge({ status: { conditions: [item] } });
  // The list is replaced whole, so it must carry the others' conditions, and fail if they have changed since.
  const own = stateOf(config)?.value ?? {};
  const base: unknown[] = [...(member(own.status, "conditions") === undefined ? stored : conditionsOf(own))];
  const place = (base as Json[]).findIndex(isSame);
  base[place < 0 ? base.length : place] = item;
  const metadata = { resourceVersion: metaText(own, "resourceVersion") ?? metaText(object, "resourceVersion") };
  return builder.merge({ metadata, status: { ...(own.status as JsonObject | undefined), conditions: base } });
}

function conditionsOf(object: JsonObject): readonly Json[] {
  return listMember(object.status, "conditions");
}
