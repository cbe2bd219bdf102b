// An apply is a manager's whole intent, and all owners of an operator apply as one manager. So when each applies its own
// part of an object, each erases the others'. That must be told apart from owners that all compute the same object.
import { LRUCache } from "lru-cache";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { firstFew } from "../../base/messages.js";
import { printable } from "../../base/printable.js";
import { annotationOf, describeObject, objectKey, type Identity } from "../../cluster/identity.js";
import { at, cut, EMPTY, isEmptySet, leavesOf, pathsOf, setsEqual, type FieldSet } from "../../fieldpath/field-set.js";
import { fieldStep, formatPath } from "../../fieldpath/path.js";
import { isOwner, readEntries, type Entry } from "../../merge/managed-fields.js";
import { applyIntent } from "../../merge/ownership.js";
import type { Intent } from "../../runtime/intent/intent.js";
import { identityOf } from "../../runtime/intent/live-object.js";
import type { Kind } from "../../schema/kind.js";
import { APPLIED_FOR, operatorId } from "../children/marks.js";

const REMEMBERED_STATUSES = 10_000;

/** Ends a reconcile that must be run again, with nothing to report. */
export class Postponed extends Error {}

/** Whether one owner still wants the fields that another's apply would remove. */
interface Question {
  readonly object: string;
  readonly holder: string;
  readonly asker: string;
  answer?: "insists" | "yields";
}

/** What a reconcile has done so far. Owners are named as in `Website.web.example.com/prod/blog`. */
export interface Activity {
  readonly owner: string;
  /** The groups and kinds that it has listed, and the objects that it has read. */
  readonly seen: Set<string>;
  /** The keys of the objects that it has applied to. */
  readonly applied: Set<string>;
}

export interface Owners {
  /** Undefined if it is beyond what this operator watches. */
  exists(owner: string): boolean | undefined;
  wake(owner: string): void;
}

export class SharedObjects {
  readonly #owners: Owners;
  readonly #questions = new Set<Question>();
  /** A write to a status cannot set an annotation, so its holder is known only to this process. */
  readonly #statuses = new LRUCache<string, { readonly holder: string; readonly fields: FieldSet }>({
    maxSize: REMEMBERED_STATUSES,
    sizeCalculation: (): number => 1,
  });

  constructor(owners: Owners) {
    this.#owners = owners;
  }

  /** Call the result when the reconcile has ended. Only one that began after a question was asked can answer it. */
  begin({ owner, applied }: Activity): (wentWell: boolean) => void {
    const questions = [...this.#questions];
    const toAnswer = questions.filter(({ holder, answer }) => holder === owner && !answer);
    const answered = questions.filter(({ asker, answer }) => asker === owner && answer);
    return (wentWell) => {
      for (const question of answered) this.#questions.delete(question);
      for (const question of toAnswer) {
        question.answer = wentWell && !applied.has(question.object) ? "yields" : "insists";
        this.#owners.wake(question.asker);
      }
    };
  }

  /** The annotations with which the intent is to be applied. Throws if that would erase another owner's part. */
  annotationsFor(
    activity: Activity,
    manager: string,
    intent: Intent,
    kind: Kind | undefined,
    stored: JsonObject | undefined,
  ): Record<string, string> {
    const key = APPLIED_FOR + operatorId(manager);
    const holder = annotationOf(stored, key);
    const change = stored && holder !== activity.owner ? changeOfFields(manager, key, intent, kind, stored) : undefined;
    if (change?.same) return holder ? { [key]: holder } : {};
    if (stored && holder && change && change.dropped.length > 0)
      this.#checkDropping(activity, holder, identityOf(stored), change.dropped);
    return { [key]: activity.owner };
  }

  /** Notes which fields an owner applies to another object's status. Throws if that would erase another owner's part. */
  claimStatus(activity: Activity, object: Identity, fields: FieldSet): void {
    const key = objectKey(object);
    const last = this.#statuses.get(key);
    activity.applied.add(key);
    if (last && setsEqual(last.fields, fields)) return;
    const dropped = last && last.holder !== activity.owner ? droppedPaths(last.fields, fields) : [];
    if (last && dropped.length > 0) this.#checkDropping(activity, last.holder, object, dropped);
    this.#statuses.set(key, { holder: activity.owner, fields });
  }

  #checkDropping({ owner, seen }: Activity, holder: string, object: Identity, dropped: readonly string[]): void {
    const exists = this.#owners.exists(holder);
    const [holdersKind = ""] = holder.split("/");
    if (exists === false || seen.has(holder) || seen.has(holdersKind)) return;
    const asked = { object: objectKey(object), holder, asker: owner };
    const question = [...this.#questions].find(
      (it) => it.object === asked.object && it.holder === holder && it.asker === owner,
    );
    if (question?.answer === "yields") return;
    if (exists && !question?.answer) {
      // If all owners compute this object from the same inputs, the holder's next apply will drop those fields too.
      if (!question) this.#questions.add(asked);
      this.#owners.wake(holder);
      throw new Postponed("Another owner has to be reconciled first.");
    }
    const [ours, theirs] = [owner, holder].map((name) => printable(name.replace(/(\.[^/]*)?\/+/, " ")));
    throw new InvalidConfigError(
      "config",
      `applying ${describeObject(object)} for ${ours} would erase ${firstFew(dropped, 5).join(", ")}, which ${theirs} applied. ` +
        "Give each owner a field manager of its own, as in context.apply(config, { fieldManager }).",
    );
  }
}

/** How an apply would change which fields its manager owns. Undefined if that cannot be told. */
function changeOfFields(
  manager: string,
  key: string,
  intent: Intent,
  kind: Kind | undefined,
  stored: JsonObject,
): { readonly same: boolean; readonly dropped: string[] } | undefined {
  const entries = readEntries(stored);
  const isOurs = (entry: Entry): boolean => isOwner(entry, { manager, operation: "Apply" });
  const before = entries.find(isOurs);
  if (!kind || before?.apiVersion !== kind.apiVersion) return undefined;
  const old = cut(before.fields, ["metadata", "annotations", key].map(fieldStep));
  const next =
    applyIntent(kind, { object: stored, entries }, intent.body, { manager }, "null").entries.find(isOurs)?.fields ??
    EMPTY;
  return { same: setsEqual(old, next), dropped: droppedPaths(old, next) };
}

/** The leaves of one set of fields that the other has nothing of. */
export function droppedPaths(before: FieldSet, after: FieldSet): string[] {
  return [...pathsOf(leavesOf(before))].filter((path) => isEmptySet(at(after, path))).map(formatPath);
}
