import type { KindConstructor } from "../../../builder/resource-types.js";
import { isCrd } from "../../../cluster/identity.js";
import { hasStatus } from "../../../cluster/refusals.js";
import type { UnstructuredObject } from "../../helpers/unstructured.js";
import { kindOf } from "../../intent/kind-of.js";
import { mismatch } from "../../intent/live-object.js";
import { applyMemberInTurn, type Method, type Outcome } from "./apply-members.js";
import type { Given } from "./members.js";
import { runSet, type RunParts, type SetSettings } from "./run-set.js";
import type { ApplyAllResult, ConfigResult } from "./types.js";

export async function applyAll(
  parts: RunParts,
  given: readonly Given[],
  settings: SetSettings,
): Promise<ApplyAllResult> {
  const method: Method<object> = {
    run: (intent, own) =>
      parts.writer.inTurn(intent.identity, intent.kind, own, (turn) => applyMemberInTurn(parts, turn, intent, own)),
    // A dry run does not show whether a CRD would change, so what the stored one refuses stays refused.
    offline: (_member, _intent, prerequisite, refusal) =>
      isCrd(prerequisite.identity) && !hasStatus(refusal, 404) ? Promise.reject(refusal) : Promise.resolve({}),
  };
  const { outcomes, ...rest } = await runSet(parts, given, method, settings);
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
  return result
    ? { config, ...result, object: result.object as UnstructuredObject }
    : { config, outcome: "failed", error };
}
