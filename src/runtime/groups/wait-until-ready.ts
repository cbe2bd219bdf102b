import type { JsonObject } from "../../base/json.js";
import { isBuiltIn, metaText } from "../../cluster/identity.js";
import { hasStatus } from "../../cluster/refusals.js";
import type { Kind } from "../../schema/kind.js";
import type { ApplyResult } from "../operations/apply.js";
import type { Parts } from "../operations/parts.js";
import { verdictOn, waitForAll, type WaitTarget } from "../operations/wait.js";
import { declaresConditions } from "../readiness/readiness.js";
import { report, type GroupParts, type GroupSettings, type Member, type Survey } from "./group.js";

export interface Target extends WaitTarget {
  readonly member: Member;
  readonly written: { readonly resourceVersion: string | undefined; readonly object: JsonObject };
  /** The object came from the server in this very call. */
  readonly isFresh: boolean;
}

interface Waiting {
  /** All the waits of a call share its timeout. */
  readonly since: number;
  readonly onReady: (member: Member, object: JsonObject) => void;
}

/** How a member that has been applied is judged. */
export async function targetFor(
  { discovery, schemas }: GroupParts,
  member: Member,
  { object, outcome }: ApplyResult<JsonObject>,
  survey: Survey,
  { readiness, signal }: GroupSettings,
): Promise<Target> {
  const { identity, intent } = member;
  const ref = await discovery.locate(identity, intent.kind, signal);
  const kind = intent.kind ?? (await customSchemaOf(schemas, member, signal));
  const expectsStatus = kind !== undefined && declaresConditions(kind);
  const written = { resourceVersion: metaText(object, "resourceVersion"), object };
  const isFresh = survey.isFresh || outcome !== "skipped";
  return { member, ref, until: "ready", expectsStatus, readiness, written, isFresh };
}

/** Gives the members that did not become ready. */
export async function waitUntilReady(
  api: GroupParts["api"],
  targets: readonly Target[],
  settings: GroupSettings,
  { since, onReady }: Waiting,
): Promise<Map<Member, Error>> {
  const failures = new Map<Member, Error>();
  const fail = ({ member }: Target, error: Error): void => {
    failures.set(member, error);
    report(settings, "failed", member.identity, { error });
  };
  const onDone = ({ member, written }: Target, object = written.object): void => {
    onReady(member, object);
    report(settings, "ready", member.identity);
  };
  const watched: Target[] = [];
  for (const target of targets) {
    // A watch lists a whole namespace, so none is opened for what has no status to wait for.
    const { object } = target.written;
    const verdict = target.isFresh && object.status === undefined ? verdictOn(target, object) : undefined;
    if (verdict instanceof Error) fail(target, verdict);
    else if (verdict?.status === "ready") onDone(target);
    else watched.push(target);
  }
  const unready = await waitForAll(api, watched, { ...settings.wait, since, signal: settings.signal, onDone });
  for (const target of watched) {
    const error = unready.get(target);
    if (error) fail(target, error);
  }
  return failures;
}

/** Without its schema, a custom resource that no controller has seen yet would pass for ready. */
async function customSchemaOf(
  schemas: Parts["schemas"],
  { identity }: Member,
  signal: AbortSignal | undefined,
): Promise<Kind | undefined> {
  try {
    return isBuiltIn(identity) ? undefined : await schemas.require(identity, signal);
  } catch (error) {
    if (hasStatus(error, 403) || hasStatus(error, 404)) return undefined;
    throw error;
  }
}
