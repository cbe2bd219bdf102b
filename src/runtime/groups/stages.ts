import { jsonEqual, type Json, type JsonObject } from "../../base/json.js";
import { messageOf } from "../../base/messages.js";
import { describeObject, metaText } from "../../cluster/identity.js";
import { cut, EMPTY, isEmptySet } from "../../fieldpath/field-set.js";
import { fieldStep } from "../../fieldpath/path.js";
import { extractFields } from "../../merge/extract-fields.js";
import { fieldsOf } from "../../merge/fields-of.js";
import { withMetadata } from "../intent/intent.js";
import type { Readiness } from "../intent/readiness-rule.js";
import { verdictOn } from "../operations/wait.js";
import { NotReadyError } from "../readiness/not-ready-error.js";
import { readiness } from "../readiness/readiness.js";
import { failed, progressing, ready } from "../readiness/status.js";
import { memberApplier, type Outcome, type Run } from "./apply-members.js";
import { claimFor } from "./claim.js";
import { report, type GroupParts, type GroupSettings, type Member } from "./group.js";
import type { StageOrder } from "./stage-order.js";
import type { WaitingObject } from "./types.js";
import { targetFor, waitUntilReady, type Target } from "./wait-until-ready.js";

/** A controller's own fields, and a count that an autoscaler may change without making it another rollout. */
const NOT_OF_THE_ROLLOUT = [["metadata"], ["status"], ["spec", "replicas"]];
const CHANGED = "Somebody else has changed it since it was applied.";

/**
 * Applies each member once its prerequisites are ready. A set waits for them. A watched group does not: it leaves the
 * member waiting, since the prerequisite's change has the group applied again.
 */
export class Stages<Extra> {
  /** Why prerequisites were not seen to be ready, other than a failed apply. */
  readonly errors: Error[] = [];
  readonly #parts: GroupParts;
  readonly #order: StageOrder;
  readonly #run: Run<Extra>;
  readonly #settings: GroupSettings;
  readonly #blocks: boolean;
  readonly #outcomes = new Map<Member, Outcome<Extra>>();
  /** Of the prerequisites that have had their turn. */
  readonly #verdicts = new Map<Member, Readiness>();
  /** Prerequisites whose verdict does not rest on a cache. */
  readonly #confirmed = new Set<Member>();
  readonly #waits = new Set<Promise<void>>();
  #ending: AbortController | undefined;
  #waitingSince: number | undefined;
  #onNews: (() => void) | undefined;

  constructor(parts: GroupParts, order: StageOrder, run: Run<Extra>, settings: GroupSettings) {
    this.#parts = parts;
    this.#order = order;
    this.#run = run;
    this.#settings = settings;
    this.#blocks = settings.wait !== undefined || !run.group?.isWatched;
  }

  /** Gives the members that are left waiting. */
  async apply(members: readonly Member[]): Promise<Member[]> {
    try {
      return await this.#applyAsDue(members);
    } finally {
      // Only a failure leaves a wait running.
      if (this.#waits.size > 0) this.#ending?.abort();
    }
  }

  async #applyAsDue(members: readonly Member[]): Promise<Member[]> {
    const applyTogether = memberApplier(this.#parts, this.#run, this.#settings);
    const prerequisites = new Set([...this.#order.values()].flatMap((each) => [...each]));
    let left = [...members];
    for (;;) {
      const due = left.filter((member) => this.#holding(member).length === 0);
      if (due.length === 0 && this.#waits.size === 0) return left;
      if (due.length === 0) {
        await new Promise<void>((resolve) => (this.#onNews = resolve));
        this.#settings.signal?.throwIfAborted();
        continue;
      }
      if (!this.#blocks) for (const member of due) if (this.#order.has(member)) await this.#confirmBefore(member);
      const outcomes = await applyTogether(due.filter((member) => this.#holding(member).length === 0));
      for (const outcome of outcomes) this.#outcomes.set(outcome.member, outcome);
      left = left.filter((member) => !this.#outcomes.has(member));
      if (prerequisites.size > 0) await this.#judge(outcomes.filter(({ member }) => prerequisites.has(member)));
    }
  }

  /** For `wait`, in what is left of its time. A prerequisite has been waited for already. */
  async untilAllReady(members: readonly Member[]): Promise<void> {
    if (!this.#settings.wait || this.#settings.dryRun) return;
    const rest = members.filter((member) => !member.intent.subresource && !this.#verdicts.has(member));
    await this.#waitFor(await this.#targets(rest));
  }

  /** Undefined for a member that waits. */
  outcomeOf(member: Member): Outcome<Extra> | undefined {
    return this.#outcomes.get(member);
  }

  /** Says what a member waits for, and tells the user's hook. */
  reportWaiting(member: Member): WaitingObject {
    const prerequisites = this.#holding(member).map((each) => ({
      ...each.identity,
      ...(this.#verdicts.get(each) ?? this.#waitingVerdict(each)),
    }));
    const reasons = prerequisites.map(
      (each) =>
        `It waits for ${describeObject(each)}${each.status === "failed" ? ", which has failed" : ""}: ${each.message}`,
    );
    const reason = reasons.join(" ");
    report(this.#settings, "waiting", member.identity, { reason });
    return { ...member.identity, prerequisites, reason };
  }

  /** Whether a member's apply would be skipped. It sends nothing. */
  async isUpToDate(member: Member): Promise<boolean> {
    const { writer, strategy } = this.#parts;
    const { group, survey } = this.#run;
    const { identity, intent, createOnly } = member;
    const live = survey.copyOf(member);
    if (!live || !group?.isMember(live)) return false;
    if (createOnly) return true;
    return writer.inTurn(identity, intent.kind, this.#settings, async (turn) => {
      if (turn.mayBeOutdated(live)) return false;
      // A claim that is refused is the apply's to report.
      const claim = await claimFor(this.#parts, group, member)(live).catch(() => undefined);
      if (!claim) return false;
      const marked = { ...intent, body: withMetadata(intent.body, claim.metadata ?? {}) };
      const request = { intent: marked, live, force: this.#settings.force };
      return (await strategy.reasonToSkip(turn, request, live)) !== undefined;
    });
  }

  /** The prerequisites that a member still waits for. */
  #holding(member: Member): Member[] {
    return [...(this.#order.get(member) ?? [])].filter((each) => this.#verdicts.get(each)?.status !== "ready");
  }

  #waitingVerdict(member: Member): Readiness {
    const names = this.#holding(member).map(({ identity }) => describeObject(identity));
    return progressing(`That comes after ${names.join(" and ")}.`);
  }

  async #judge(outcomes: readonly Outcome<Extra>[]): Promise<void> {
    for (const { member, error } of outcomes) if (error) this.#verdicts.set(member, failed(error.message));
    const applied = outcomes.flatMap(({ member, result }) => (result ? member : []));
    if (this.#blocks && this.#settings.dryRun) {
      // Nothing is stored, so nothing can become ready. A preview shows what follows once it has.
      for (const member of applied) this.#verdicts.set(member, ready("It is taken to become ready."));
      return;
    }
    const targets = await this.#targets(applied);
    if (this.#blocks) return this.#waitInBackground(targets.map((target) => this.#asApplied(target, failed)));
    for (const target of targets) {
      this.#note(target.member, verdictOn(target, target.written.object));
      if (target.isFresh) this.#confirmed.add(target.member);
    }
  }

  async #targets(members: readonly Member[]): Promise<Target[]> {
    const targets: Target[] = [];
    for (const member of members) {
      const result = this.#outcomes.get(member)?.result;
      if (result) targets.push(await targetFor(this.#parts, member, result, this.#run.survey, this.#settings));
    }
    return targets;
  }

  #note(member: Member, verdict: Readiness | Error): void {
    if (verdict instanceof Error) this.errors.push(verdict);
    this.#verdicts.set(member, verdict instanceof Error ? verdictIn(verdict) : verdict);
  }

  /** Chains go on side by side, since a pod of one may be waiting for a Job of another. */
  #waitInBackground(targets: readonly Target[]): void {
    if (targets.length === 0) return;
    const wait = this.#waitFor(targets)
      .catch((error: Error) => void this.errors.push(error))
      .finally(() => {
        this.#waits.delete(wait);
        this.#onNews?.();
      });
    this.#waits.add(wait);
  }

  async #waitFor(targets: readonly Target[]): Promise<void> {
    const { api } = this.#parts;
    const { signal: own } = (this.#ending ??= new AbortController());
    const signal = this.#settings.signal ? AbortSignal.any([own, this.#settings.signal]) : own;
    const since = (this.#waitingSince ??= api.clock.now());
    const onReady = (member: Member, object: JsonObject): void => {
      const result = this.#outcomes.get(member)?.result;
      if (result) this.#outcomes.set(member, { member, result: { ...result, object } });
      this.#note(member, ready("It is ready."));
      this.#onNews?.();
    };
    for (const [member, error] of await waitUntilReady(
      api,
      targets,
      { ...this.#settings, signal },
      { since, onReady },
    )) {
      this.#note(member, error);
    }
  }

  /** A cache may still show a rollout that has been replaced. That is worth a read only ahead of a write. */
  async #confirmBefore(member: Member): Promise<void> {
    const doubtful = [...(this.#order.get(member) ?? [])].some((each) => this.#isDoubtful(each));
    if (doubtful && !(await this.isUpToDate(member))) await this.#confirmPrerequisites(member, new Set());
  }

  /** One that comes after others is as doubtful as they may be. */
  #isDoubtful(member: Member): boolean {
    return !this.#confirmed.has(member) || this.#order.has(member);
  }

  async #confirmPrerequisites(member: Member, visited: Set<Member>): Promise<void> {
    for (const each of this.#order.get(member) ?? []) {
      if (visited.has(each)) continue;
      await this.#confirmPrerequisites(each, visited.add(each));
      if (this.#holding(each).length > 0) this.#note(each, this.#waitingVerdict(each));
      else if (!this.#confirmed.has(each)) this.#note(each, await this.#verdictNow(each));
      this.#confirmed.add(each);
    }
  }

  /** The cache learns what is read, so a difference has the group applied again. */
  async #verdictNow(member: Member): Promise<Readiness | Error> {
    const [target] = (await this.#targets([member])) as [Target];
    try {
      const stored = await this.#parts.writer.at(target.ref, this.#settings, (turn) => {
        turn.saw(target.written.object);
        return turn.read();
      });
      return stored ? verdictOn(this.#asApplied(target, progressing), stored) : readiness(undefined);
    } catch (error) {
      this.#settings.signal?.throwIfAborted();
      return error as Error;
    }
  }

  /** Only the very rollout that this call asked for counts, and not one that has taken its place. */
  #asApplied(target: Target, otherwise: (message: string) => Readiness): Target {
    const { intent } = target.member;
    const { schema } = this.#parts.tables.known(intent) ?? intent;
    const fields = NOT_OF_THE_ROLLOUT.reduce(
      (set, path) => cut(set, path.map(fieldStep)),
      fieldsOf(schema, intent.body),
    );
    const rolloutIn = (object: JsonObject): Json => [
      metaText(object, "uid") ?? null,
      isEmptySet(fields) ? null : extractFields(schema, object, fields, [], { others: EMPTY, builtIn: false }),
    ];
    const applied = rolloutIn(target.written.object);
    return {
      ...target,
      readiness: (object) =>
        jsonEqual(rolloutIn(object as JsonObject), applied) ? target.readiness?.(object) : otherwise(CHANGED),
    };
  }
}

function verdictIn(error: Error): Readiness {
  const timedOut = error instanceof NotReadyError && error.reason === "TimedOut";
  return (timedOut ? progressing : failed)(messageOf(error));
}
