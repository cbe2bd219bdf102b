import { isObject, listMember, member, textMember, type JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { groupKindOf, metaText } from "../../cluster/identity.js";
import { Objects, type ObjectRef } from "../../cluster/objects.js";
import type { Api } from "../../http/api.js";
import { readinessOf } from "../readiness/readiness.js";

const WORKLOADS = ["Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch"];

/**
 * What is wrong with one of a workload's pods. The workload's own status only counts them, and never says that an image
 * is missing or a container crashes. Undefined if no pod is at fault, or the pods cannot be read before the signal aborts.
 */
export async function podProblem(
  api: Pick<Api, "send">,
  ref: ObjectRef,
  workload: JsonObject,
  signal: AbortSignal,
): Promise<string | undefined> {
  const labelSelector = WORKLOADS.includes(groupKindOf(ref)) && selectorText(member(workload.spec, "selector"));
  if (!labelSelector) return undefined;
  const collection = { apiVersion: "v1", kind: "Pod", plural: "pods", namespace: ref.namespace };
  const firstPage = new Objects(api).pages(collection, { labelSelector, signal }).next();
  const page = await firstPage.catch(() => undefined);
  const pods = (page?.done === false ? page.value.items : []).map((pod) => ({ pod, ...readinessOf(pod, false) }));
  const worst = pods.find(({ status }) => status === "failed") ?? pods.find(({ status }) => status !== "ready");
  return worst && `Pod ${printable(metaText(worst.pod, "name") ?? "")}: ${worst.message}`;
}

function selectorText(selector: unknown): string {
  const labels = member(selector, "matchLabels");
  const equalities = Object.keys(isObject(labels) ? labels : {}).map((key) => `${key}=${textMember(labels, key)}`);
  const expressions = listMember(selector, "matchExpressions").map((expression) => {
    const key = textMember(expression, "key");
    const operator = textMember(expression, "operator");
    if (operator === "Exists") return key;
    if (operator === "DoesNotExist") return `!${key}`;
    const values = listMember(expression, "values").filter((value) => typeof value === "string");
    return `${key} ${operator.toLowerCase()} (${values.join(",")})`;
  });
  return [...equalities, ...expressions].join(",");
}
