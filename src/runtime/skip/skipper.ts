import { isComposite, type Json, type JsonObject } from "../../base/json.js";
import type { ExpiringCache } from "../../cluster/expiring-cache.js";
import { metaText } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import type { FieldSet } from "../../fieldpath/field-set.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import type { SkipEvent } from "../../http/events.js";
import { fieldsOf } from "../../merge/fields-of.js";
import { isOwner, understoodEntries } from "../../merge/managed-fields.js";
import { partsOf } from "../../merge/parts.js";
import type { Kind } from "../../schema/kind.js";
import { isAtomic, type Schema } from "../../schema/schema.js";
import { failedPrecondition, intentFor, type Intent } from "../intent/intent.js";
import type { Tables } from "../intent/tables.js";
import { hasLostEmpty } from "../quirks/emptied-containers.js";
import { hasLostNull, mayHaveNullables } from "../quirks/emptied-nulls.js";
import { digestAt, digestOf, footprint } from "./footprint.js";
import { mayHaveSideEffects, schemaProvesNoOp } from "./no-op.js";

/** The last apply of one manager to one object. */
interface LastApply {
  /** A digest. Undefined after a failure, which leaves open what was stored. */
  readonly intent?: string | undefined;
  /** What the reply held of that intent. Undefined if there was no reply, or it proves nothing. */
  readonly footprint?: string | undefined;
  /** An intent and the version of a frozen copy, such as a cache gives, for which it has been proven needless. */
  proven?: string | undefined;
  /** Of the kind's schema at the time. */
  readonly revision?: number | undefined;
}

/** A bounded memory of applies. */
export type Memory = ExpiringCache<LastApply>;

export type SkipReason = SkipEvent["reason"];

/** Who applies to which object. */
interface Subject {
  /** The same for every version of the object. */
  readonly key: string;
  readonly manager: string;
  readonly signal: AbortSignal | undefined;
  cannotSkip(reason: string): undefined;
}

/** Proves server-side applies needless, by a schema or by the reply to an earlier one. */
export class Skipper {
  readonly #memory: Memory;
  readonly #tables: Tables;
  /**
   * By uid, the intent and version of a frozen copy that a generated table has proven needless. Most objects never change,
   * and this is all that they cost. It does not age, since the same proof would only be made again.
   */
  readonly #provenByTable = new Map<string, string>();
  readonly #maxEntries: number;

  constructor(memory: Memory, tables: Tables, maxEntries: number) {
    this.#maxEntries = maxEntries;
    this.#memory = memory;
    this.#tables = tables;
  }

  /**
   * What proves that the apply would change neither a value nor an owner. Any doubt gives undefined. `live` must be
   * the right object, and not older than our own last write to it.
   */
  async reasonToSkip(subject: Subject, given: Intent, live: JsonObject): Promise<SkipReason | undefined> {
    const { manager, signal } = subject;
    if (given.subresource === "scale") return subject.cannotSkip("A scale is always sent.");
    if (given.extractedEmpty) return subject.cannotSkip("The config comes from an extract that found no fields.");
    if (failedPrecondition(given.preconditions, live)) return subject.cannotSkip("The config names another version.");
    const intent = this.#tables.trusted(intentFor(given, live, manager));
    const revision = this.#tables.revisionOf(intent.identity);
    const last = this.#memory.get(memoryKey(subject, intent));
    const version = Object.isFrozen(live) ? metaText(live, "resourceVersion") : undefined;
    const proven = version === undefined ? undefined : digestAt(intent, manager, version);
    const isCurrent = last !== undefined && last.revision === revision;
    if (isCurrent && proven !== undefined && last.proven === proven) return "remembered";
    // After a different intent, a copy that matches this one can only be out of date.
    if (last && last.intent !== digestOf(intent)) {
      return subject.cannotSkip(last.intent ? "The config has changed." : "The last apply failed.");
    }
    const uid = !last && proven !== undefined && intent.kind ? metaText(live, "uid") : undefined;
    const earlier = uid && this.#provenByTable.get(uid);
    if (earlier && earlier === proven) return "remembered";

    const entries = understoodEntries(live);
    if (!entries) return subject.cannotSkip("The object's managedFields cannot be read.");

    const asLeft = isCurrent && last.footprint !== undefined && last.footprint === footprint(intent, manager, live);
    if (asLeft && !mayHaveSideEffects(intent, manager, live, entries)) {
      last.proven = proven;
      return "remembered";
    }
    const kind = await this.#tables.forProof(intent, signal);
    if (!kind) return subject.cannotSkip("There is no current schema to compare by.");
    if (!schemaProvesNoOp(kind, intent, manager, live, entries)) {
      return subject.cannotSkip("The object differs from the config, in a value or in who owns one.");
    }
    // Comparing footprints is much cheaper than merging, so that is done from now on for an object that has changed.
    if (this.#provenByTable.size >= this.#maxEntries) this.#provenByTable.clear();
    if (uid && proven && !earlier) this.#provenByTable.set(uid, proven);
    else this.#memory.set(memoryKey(subject, intent), digests(intent, manager, live, revision, proven));
    return "schema";
  }

  rememberReply(subject: Subject, sent: Intent, { object, created }: Written): void {
    const key = memoryKey(subject, sent);
    // A webhook may act on creation alone, so the reply to a create says nothing about what an update would do.
    // The write log already rules out copies from before it.
    if (created) return this.#memory.delete(key);
    const intent = this.#tables.trusted(sent);
    this.#memory.set(key, digests(intent, subject.manager, object, this.#tables.revisionOf(intent.identity)));
  }

  /** A request that failed may still have been stored, so nothing is skipped until one has gone well. */
  rememberFailure(subject: Subject, intent: Intent): void {
    this.#memory.set(memoryKey(subject, intent), {});
  }

  /** A CRD can change how a field merges, and no object shows that until it is applied to. */
  checkTable({ manager }: Subject, intent: Intent, reply: JsonObject): void {
    const inUse = this.#tables.known(intent);
    if (!(intent.kind ?? inUse)?.custom) return;
    const owner = { manager, operation: "Apply", subresource: intent.subresource } as const;
    const recorded = understoodEntries(reply)?.find((entry) => isOwner(entry, owner))?.fields;
    const contradiction = (kind: Kind | undefined): Path | undefined =>
      kind && recorded && contradictionOf({ ...kind.schema, atomic: false }, intent.body, recorded);
    const path = contradiction(intent.kind);
    if (path) this.#tables.stale(intent.identity, `The cluster merges ${formatPath(path)} by another rule.`);
    if (inUse !== intent.kind && contradiction(inUse)) this.#tables.changed(intent.identity);
  }
}

function memoryKey({ key, manager }: Subject, { subresource }: Intent): string {
  // Unlike a template, this gives a flat string, which takes half the memory.
  return [key, subresource, manager].join("/");
}

/** A reply proves a repeat needless only if a repeat would leave it alone. */
function digests(intent: Intent, manager: string, reply: JsonObject, revision: number, proven?: string): LastApply {
  const { kind, schema, body } = intent;
  // With a schema, such a value has already been sent again. Without one, nobody knows whether it can be stored.
  const unsettled =
    !kind &&
    (hasLostEmpty(schema, body, reply, () => true) || (mayHaveNullables(body) && hasLostNull(schema, body, reply)));
  return {
    intent: digestOf(intent),
    footprint: unsettled ? undefined : footprint(intent, manager, reply),
    proven,
    revision,
  };
}

/** Where the fields that a server recorded for an apply show that it merges by other rules than the table. */
function contradictionOf(schema: Schema, sent: Json, recorded: FieldSet): Path | undefined {
  if (!isComposite(sent) || schema.type === "any") return undefined;
  if (schema.type === "object" && schema.objectMeta) return undefined;
  if (isAtomic(schema)) return recorded.children.size > 0 ? [] : undefined;
  if (recorded.children.size === 0) return fieldsOf(schema, sent).children.size > 0 ? [] : undefined;
  for (const part of partsOf(schema, sent) ?? []) {
    const below = recorded.children.get(part.step);
    if (!below && schema.type === "list") return [];
    const rest = below && contradictionOf(part.schema, part.value, below);
    if (rest) return [part.step, ...rest];
  }
  return undefined;
}
