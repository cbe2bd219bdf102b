import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Secret } from "gen-applyconfig/k8s/core/v1";
import { expect } from "vitest";
import { customSubject } from "../differential/custom-subjects.js";
import { atomic, integer, keyed, list, map, open, set, string, struct } from "../differential/menu.js";
import type { RawReply as Reply, Send } from "../support/raw-request.js";
import { APPLY, JSON_PATCH, MERGE_PATCH, ownersOf } from "./servers.js";

const pair = struct({ a: integer, b: integer });
const spec = struct({
  replicas: integer,
  text: string,
  pair,
  optional: { ...pair, nullable: true },
  ref: atomic(struct({ name: string, namespace: { ...string, default: "default" } })),
  texts: map(string),
  args: list(string),
  tags: set(string),
  pairs: set(atomic(pair)),
  ports: keyed(struct({ port: integer, protocol: { ...string, default: "TCP" }, name: string }), "port", "protocol"),
  free: open({ type: "object" }),
});
const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
export const widget = customSubject("Table", spec, { status: {}, scale });

export const KINDS = { widget: widget.constructor, deployment: Deployment, secret: Secret };

type Stored = Reply["body"];
/** A body, which may depend on the stored object. */
type Body = object | ((live: Stored) => object);

export interface Step {
  readonly method: string;
  /** What follows the object's path. */
  readonly suffix: string;
  readonly body?: Body;
  readonly contentType?: string;
  /** Default: any success. */
  readonly reply?: { readonly status: number; readonly body?: object };
  /** The step must leave the stored object, with its `resourceVersion`, as it is. Every refusal must. */
  readonly unchanged?: boolean;
}

/** Operations on one object called `w`, then what it must be. */
export interface Scenario {
  readonly kind?: keyof typeof KINDS;
  readonly steps: readonly Step[];
  /** Each member is compared exactly, except that `metadata` may hold more. Null if the object must be absent. */
  readonly object?: Readonly<Record<string, unknown>> | null;
  readonly owners?: Readonly<Record<string, readonly string[]>>;
}

/** `manager` may go on with more of the query, and start with a subresource: `/status?a&dryRun=All`. */
function writer(method: string, contentType: string, query = "") {
  return (manager: string, body: Body): Step => {
    const suffix = manager.replace(/^(\/\w+)?\??/, "$1?fieldManager=") + query;
    return { method, suffix, body, contentType };
  };
}

export const apply = writer("PATCH", APPLY);
export const force = writer("PATCH", APPLY, "&force=true");
export const patch = writer("PATCH", MERGE_PATCH);
export const jsonPatch = writer("PATCH", JSON_PATCH);
export const create = writer("POST", "application/json");
export const put = writer("PUT", "application/json");
export const get = (suffix = ""): Step => ({ method: "GET", suffix });
export const remove = (body: Body = {}): Step => ({ method: "DELETE", suffix: "", body });

export const unchanged = (step: Step): Step => ({ ...step, unchanged: true });
export const answered = (step: Step, status: number, body: object = {}): Step => ({ ...step, reply: { status, body } });

export function refused(
  step: Step,
  status: number,
  reason: string | undefined,
  message: string | RegExp,
  details?: object,
): Step {
  const text = typeof message === "string" ? message : expect.stringMatching(message);
  return unchanged(answered(step, status, { message: text, ...(reason && { reason }), ...(details && { details }) }));
}

export async function runScenario(send: Send, namespace: string, scenario: Scenario): Promise<void> {
  const { apiVersion, kind, plural } = KINDS[scenario.kind ?? "widget"];
  const collection = `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}/namespaces/${namespace}/${plural}`;
  const read = async () => send("GET", `${collection}/w`).then(({ status, body }) => (status === 200 ? body : null));
  let live: Stored = null;
  for (const [index, step] of scenario.steps.entries()) {
    let body: Stored = typeof step.body === "function" ? step.body(live) : step.body;
    if (body && step.method !== "DELETE" && ![MERGE_PATCH, JSON_PATCH].includes(step.contentType!)) {
      const type = step.suffix.startsWith("/scale")
        ? { apiVersion: "autoscaling/v1", kind: "Scale" }
        : { apiVersion, kind };
      body = { ...type, ...body, metadata: { name: "w", ...body.metadata } };
    }
    const path = `${collection}${step.method === "POST" ? "" : "/w"}${step.suffix}`;
    const reply = await send(step.method, path, body, step.contentType);
    const label = `step ${index + 1}: ${reply.text}`;
    if (step.reply) expect({ status: reply.status, body: reply.body }, label).toMatchObject(step.reply);
    else expect(reply.status, label).toBeLessThan(300);
    const before = live;
    live = await read();
    if (step.unchanged) expect(live, label).toEqual(before);
  }

  if (scenario.object === null) expect(live).toBeNull();
  for (const [key, value] of Object.entries(scenario.object ?? {})) {
    if (key === "metadata") expect(live.metadata).toMatchObject(value as object);
    else expect(live[key], key).toEqual(value);
  }
  if (scenario.owners) expect(ownersOf(live)).toEqual(scenario.owners);
}
