import type { KindConstructor } from "../../builder/resource-types.js";
import { isCrd } from "../../cluster/identity.js";
import { hasStatus } from "../../cluster/refusals.js";
import type { UnstructuredObject } from "../helpers/unstructured.js";
import { kindOf } from "../intent/kind-of.js";
import { mismatch } from "../intent/live-object.js";
import { apply } from "../operations/apply.js";
import type { Method } from "./apply-members.js";
import type { Given, Group, GroupParts, GroupSettings } from "./group.js";
import { runGroup, type GroupResult } from "./run-group.js";
import type { ApplyAllResult, ConfigResult } from "./types.js";

type Outcome = GroupResult<object>["outcomes"][number];

export async function applyAll(
  parts: GroupParts,
  group: Group | undefined,
  given: readonly Given[],
  settings: GroupSettings,
): Promise<ApplyAllResult> {
  const method: Method<object> = {
    run: (intent, own) => apply(parts, intent, own),
    // A dry run does not show whether a CRD would change, so what the stored one refuses stays refused.
    offline: (_member, _intent, prerequisite, refusal) =>
      isCrd(prerequisite.identity) && !hasStatus(refusal, 404) ? Promise.reject(refusal) : Promise.resolve({}),
  };
  const { outcomes, staying, ...rest } = await runGroup(parts, group, given, method, settings);
  const get = (constructor: KindConstructor, name: string, namespace?: string): unknown => {
    const { apiVersion, kind } = kindOf(constructor);
    const isMeant = ({ result }: Outcome): boolean =>
      result !== undefined && !mismatch(result.object, { apiVersion, kind, name: name ?? "", namespace });
    return outcomes.findLast(isMeant)?.result?.object;
  };
  // The method is not enumerable, so that the result prints and compares as data.
  const result = { results: outcomes.map(resultOf), ...rest, get: get as ApplyAllResult["get"] };
  return Object.defineProperty(result, "get", { enumerable: false });
}

function resultOf({ member: { config }, result, error }: Outcome): ConfigResult {
  if (result) return { config, ...result, object: result.object as UnstructuredObject };
  return error ? { config, outcome: "failed", error } : { config, outcome: "waiting" };
}
