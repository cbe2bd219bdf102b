import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { parseJson } from "../../base/json-text.js";
import { isSecret } from "../../cluster/identity.js";
import type { Written } from "../../cluster/objects.js";
import type { Kind } from "../../schema/kind.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import type { SkipEvent } from "../../http/events.js";
import { isOwner, readEntries, type Entry } from "../../merge/managed-fields.js";
import { failedPrecondition, intentFor, type Intent } from "../intent/intent.js";
import type { Tables } from "../intent/tables.js";
import { hasLostEmpty } from "../quirks/emptied-containers.js";
import { digestOf, footprint, isSameIntent } from "./footprint.js";
import type { LastApply, Memory } from "./memory.js";
import { schemaProvesNoOp } from "./schema-proof.js";
import { mayHaveSideEffects } from "./side-effects.js";
import { contradictionOf } from "./stale-table.js";

export type SkipReason = SkipEvent["reason"];

/** Who applies to which object. */
export interface Subject {
  /** The same for every version of the object. */
  readonly key: string;
  readonly manager: string;
  readonly signal: AbortSignal | undefined;
}

/** Proves server-side applies needless, by a schema or by the reply to an earlier one. */
export class Skipper {
  readonly #memory: Memory;
  readonly #tables: Tables;

  constructor(memory: Memory, tables: Tables) {
    this.#memory = memory;
    this.#tables = tables;
  }

  /**
   * What proves that the apply would change neither a value nor an owner. Any doubt gives undefined. `live` must be
   * the right object, and not older than our own last write to it.
   */
  async reasonToSkip(subject: Subject, given: Intent, live: JsonObject): Promise<SkipReason | undefined> {
    const { manager, signal } = subject;
    if (given.subresource === "scale" || given.extractedEmpty) return undefined;
    const entries = understoodEntries(live);
    if (!entries || failedPrecondition(given.preconditions, live)) return undefined;
    const intent = this.#tables.trusted(intentFor(given, live, manager));
    const revision = this.#tables.revisionOf(intent.identity);
    const last = this.#memory.recall(memoryKey(subject, intent));
    // After a different intent, a copy that matches this one can only be out of date.
    if (last && !(last.intent && isSameIntent(intent, last.intent))) return undefined;

    const asLeft = last?.footprint && last.revision === revision && last.footprint === footprint(intent, manager, live);
    if (asLeft && !mayHaveSideEffects(intent, manager, live, entries)) return "remembered";
    const kind = await this.#tables.forProof(intent, signal);
    if (!kind || !schemaProvesNoOp(kind, intent, manager, live, entries)) return undefined;
    // Comparing footprints is much cheaper than merging, so the next reconcile does that.
    this.#memory.remember(memoryKey(subject, intent), digests(intent, manager, live, revision));
    return "schema";
  }

  rememberReply(subject: Subject, sent: Intent, { object, created, text }: Written): void {
    const { manager } = subject;
    const key = memoryKey(subject, sent);
    // A webhook may act on creation alone, so the reply to a create says nothing about what an update would do.
    if (created) return this.#memory.remember(key, { intent: digestOf(sent) });
    const intent = this.#tables.trusted(sent);
    const revision = this.#tables.revisionOf(intent.identity);
    // A Secret's values are not held on to.
    if (text === undefined || isSecret(intent.body)) {
      return this.#memory.remember(key, digests(intent, manager, object, revision));
    }
    this.#memory.rememberLater(key, text.length, digestsLater(intent, manager, text, revision));
  }

  /** A request that failed may still have been stored, so nothing is skipped until one has gone well. */
  rememberFailure(subject: Subject, intent: Intent): void {
    this.#memory.remember(memoryKey(subject, intent), {});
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
  return `${key}/${subresource ?? ""}/${manager}`;
}

function understoodEntries(live: JsonObject): Entry[] | undefined {
  try {
    return readEntries(live);
  } catch (error) {
    if (error instanceof InvalidConfigError) return undefined;
    throw error;
  }
}

/** From the text, since the caller is free to change the object that it was given. */
function digestsLater(intent: Intent, manager: string, text: string, revision: number): () => LastApply {
  return () => digests(intent, manager, parseJson(text) as JsonObject, revision);
}

/** A reply proves a repeat needless only if a repeat would leave it alone. */
function digests(intent: Intent, manager: string, reply: JsonObject, revision: number): LastApply {
  // With a schema, such a container has already been sent again. Without one, nobody knows whether it can be stored.
  const unsettled = !intent.kind && hasLostEmpty(intent.schema, intent.body, reply, () => true);
  return { intent: digestOf(intent), footprint: unsettled ? undefined : footprint(intent, manager, reply), revision };
}
