// The conditions of `conditions: true`. They have a field manager of their own, so that writing them after a failure
// erases nothing of the user's status.
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { jsonEqual, listMember, member, textMember, type Json, type JsonObject } from "../../base/json.js";
import { firstFew } from "../../base/messages.js";
import { brief } from "../../base/printable.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { describeObject } from "../../cluster/identity.js";
import { at, isEmptySet } from "../../fieldpath/field-set.js";
import { fieldStep, keyStep } from "../../fieldpath/path.js";
import { ApiError } from "../../http/api-error.js";
import { isOwner, readEntries } from "../../merge/managed-fields.js";
import type { Core } from "../../runtime/core.js";
import { sideManager } from "../../runtime/intent/field-manager.js";
import { apply, PLAIN_CLAIM } from "../../runtime/operations/apply.js";
import { memberSchema, type Schema } from "../../schema/schema.js";
import type { ChildState } from "../children/apply-children.js";
import { untyped, type AnyKind } from "../objects.js";
import type { ReconcileLog } from "../production/log.js";
import type { Reconcile } from "./reconcile.js";
import { TerminalError } from "./terminal-error.js";

const CHILDREN_NAMED = 5;
const LONGEST_MESSAGE = 2000;
const TYPES = ["Ready", "Reconciling", "Stalled"] as const;
const NEEDED = ["type", "status", "reason", "message"];

/** The one condition that is true, and why. */
interface Verdict {
  readonly type: (typeof TYPES)[number];
  readonly reason: string;
  readonly message: string;
}

/** What a reconcile threw. */
export interface Failure {
  readonly error: unknown;
}

/** Keeps the conditions of the objects of one kind. */
export class Conditions {
  readonly #kind: AnyKind;
  readonly #item: Schema;
  readonly #hasChildren: boolean;

  /** Refuses a kind that has no place for them. */
  constructor(kind: AnyKind, hasChildren: boolean) {
    const refuse = (need: string): never => {
      throw new InvalidConfigError(
        "conditions",
        `${kind.kind} needs ${need}. Add that to its CRD, and generate again.`,
      );
    };
    const { schema, status: hasSubresource } = kind["~kind"];
    const status = (hasSubresource && memberSchema(schema, "status")) || refuse("the status subresource");
    const list = memberSchema(status, "conditions");
    const item = list?.type === "list" && list.keys?.join() === "type" ? list.items : undefined;
    const needs = [
      !memberSchema(status, "observedGeneration") && "the integer status.observedGeneration",
      !(item && NEEDED.every((field) => memberSchema(item, field))) &&
        "status.conditions, a list with x-kubernetes-list-type: map and x-kubernetes-list-map-keys: [type], whose items have type, status, reason and message",
    ].filter(Boolean);
    this.#item = item && needs.length === 0 ? item : refuse(needs.join(", and "));
    this.#kind = kind;
    this.#hasChildren = hasChildren;
  }

  /** `owner` is what was reconciled, and `live` is its latest state. */
  async apply(run: Reconcile, owner: ClusterObject, live: ClusterObject, failure: Failure | undefined): Promise<void> {
    const core = run.coreAfterEnd();
    const { name, namespace, uid, generation } = owner.metadata;
    const fieldManager = sideManager(core.options.fieldManager, "conditions");
    const isUsers = (type: string): boolean =>
      conditionOf(run.status, type) !== undefined || staysUsers(core, fieldManager, untyped(live), type, failure);
    const users = TYPES.filter(isUsers);
    const own = this.#judge(run, failure);
    const verdict = (own.type === "Ready" ? objectionOf(users, untyped(live)) : undefined) ?? own;
    const conditions = TYPES.filter((type) => !users.includes(type)).map((type) =>
      this.#condition(core, type, verdict, owner, untyped(live)),
    );
    const status = {
      observedGeneration: member(run.status, "observedGeneration") === undefined ? generation : undefined,
      conditions: conditions.length > 0 ? conditions : undefined,
    };
    const { status: start } = this.#kind as unknown as { status: (name: string) => { merge(more: object): unknown } };
    const intent = core.readIntent(start(name).merge({ metadata: { namespace, uid }, status }));
    const settings = { ...core.settings({ fieldManager, force: true }), migrateFrom: [], live };
    await apply(core.parts, intent, { ...settings, claim: () => Promise.resolve(PLAIN_CLAIM) });
  }

  #judge({ children, log }: Reconcile, failure: Failure | undefined): Verdict {
    const naming = (states: readonly ChildState[]): string =>
      firstFew(
        states.map((child) => describeChild(child, log)),
        CHILDREN_NAMED,
      ).join(" ");
    if (failure?.error instanceof TerminalError) {
      return { type: "Stalled", reason: "TerminalError", message: log.mask(failure.error.message) };
    }
    const unready = children?.filter(({ status }) => status !== "ready");
    const refused = unready?.filter(({ error }) => error) ?? [];
    if (failure) {
      const message = refused.length > 0 ? naming(refused) : "The reconcile failed. The operator's log says why.";
      return { type: "Reconciling", reason: "Retrying", message };
    }
    const failed = unready?.filter(({ status }) => status === "failed") ?? [];
    if (failed.length > 0) return { type: "Stalled", reason: "ChildFailed", message: naming(failed) };
    if (unready?.length) return { type: "Reconciling", reason: "Progressing", message: naming(unready) };
    if (!unready && this.#hasChildren) {
      return { type: "Reconciling", reason: "Waiting", message: "The reconcile ended without applying the children." };
    }
    return { type: "Ready", reason: "Reconciled", message: "" };
  }

  #condition({ parts }: Core, type: Verdict["type"], verdict: Verdict, owner: ClusterObject, live: JsonObject): object {
    const status = type === verdict.type ? "True" : "False";
    const stored = conditionOf(live.status, type);
    const now = parts.api.clock.date().toISOString().replace(/\.\d+/, "");
    const fields = {
      type,
      status,
      reason: verdict.reason,
      message: type === "Ready" || status === "True" ? brief(verdict.message, LONGEST_MESSAGE) : "",
      observedGeneration: owner.metadata.generation,
      lastTransitionTime: (member(stored, "status") === status && member(stored, "lastTransitionTime")) || now,
    };
    return Object.fromEntries(Object.entries(fields).filter(([field]) => memberSchema(this.#item, field)));
  }
}

/**
 * Refuses a status that was built on the stored one, as by `{ ...object.status }`. The copies would count as the user's
 * own conditions, and never change again. One alone may be the same by chance.
 */
export function refuseCopiedConditions(fieldManager: string, status: Json | undefined, live: JsonObject): void {
  const same = TYPES.filter((type) => {
    const given = conditionOf(status, type);
    return given !== undefined && jsonEqual(given, conditionOf(live.status, type));
  });
  if (same.length < 2) return;
  const copied = same.filter((type) => ownsCondition(sideManager(fieldManager, "conditions"), live, type));
  if (copied.length < 2) return;
  const problem = `this status copies ${copied.join(", ")} from the object, so "conditions" could no longer change them.`;
  throw new InvalidConfigError("config", `${problem} Give only your own fields, and not all of the stored status.`);
}

/**
 * Whether a condition that an earlier reconcile set is left alone. It is after a failure, and while it says that
 * something is amiss. Otherwise it may be from a release that had no `conditions`, and would never change again.
 */
function staysUsers(core: Core, ours: string, live: JsonObject, type: string, failure: Failure | undefined): boolean {
  const stored = conditionOf(live.status, type);
  const generation = member(live.metadata, "generation");
  const isAmiss = (member(stored, "status") === "True") !== (type === "Ready");
  const isCurrent = (member(stored, "observedGeneration") ?? generation) === generation;
  if (!stored || !(failure || (isAmiss && isCurrent))) return false;
  return ownsCondition(core.options.fieldManager, live, type) && !ownsCondition(ours, live, type);
}

function ownsCondition(manager: string, live: JsonObject, type: string): boolean {
  const path = [fieldStep("status"), fieldStep("conditions"), keyStep({ type })];
  return readEntries(live).some(
    (entry) =>
      isOwner(entry, { manager, operation: "Apply", subresource: "status" }) && !isEmptySet(at(entry.fields, path)),
  );
}

/** An owner is not ready while the user says that it is stalled, or still reconciling. */
function objectionOf(users: readonly Verdict["type"][], live: JsonObject): Verdict | undefined {
  const type = users.findLast(
    (each) => each !== "Ready" && member(conditionOf(live.status, each), "status") === "True",
  );
  if (!type) return undefined;
  const condition = conditionOf(live.status, type);
  return { type, reason: textMember(condition, "reason") || type, message: textMember(condition, "message") };
}

function conditionOf(status: unknown, type: string): Json | undefined {
  return listMember(status, "conditions").find((condition) => member(condition, "type") === type);
}

/** A server's refusal quotes values, which those who may read the owner may not be allowed to see. */
function describeChild({ identity, message, error }: ChildState, log: ReconcileLog): string {
  if (!(error instanceof ApiError)) return `${describeObject(identity)}: ${log.mask(message)}`;
  const fields = [...new Set(error.causes.map(({ field }) => field).filter(Boolean))];
  const where = fields.length > 0 ? `, at ${firstFew(fields, CHILDREN_NAMED).join(", ")}` : "";
  return `${describeObject(identity)} could not be applied: ${error.reason}${where}.`;
}
