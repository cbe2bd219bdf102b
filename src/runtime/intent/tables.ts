import type { Clock } from "../../base/clock.js";
import { printable } from "../../base/printable.js";
import { groupKindOf, type TypeMeta } from "../../cluster/identity.js";
import type { Schemas } from "../../cluster/schemas.js";
import { ApiError } from "../../http/api-error.js";
import type { Kind } from "../../schema/kind.js";
import { untypedSchema } from "../../schema/object-meta.js";
import type { Intent } from "./intent.js";

/** OpenAPI trails a change of a CRD by about a second. */
const PUBLISH_LAG = 10_000;
const RETRY_READING_AFTER = 60_000;

/** Which schema to merge by: the generated table until that is known to be stale, else the cluster's. */
export class Tables {
  readonly #schemas: Schemas;
  readonly #clock: Clock;
  readonly #warn: (message: string) => void;
  /** By group and kind, as are the others. */
  readonly #revisions = new Map<string, number>();
  readonly #warned = new Set<string>();
  readonly #unusableUntil = new Map<string, number>();

  constructor(schemas: Schemas, clock: Clock, warn: (message: string) => void) {
    this.#schemas = schemas;
    this.#clock = clock;
    this.#warn = warn;
  }

  /** Counts the changes of a kind's schema that have been noticed. What was learnt under an earlier one is void. */
  revisionOf(type: TypeMeta): number {
    return this.#revisions.size === 0 ? 0 : (this.#revisions.get(groupKindOf(type)) ?? 0);
  }

  /** The intent, as an unstructured one if its table is stale. */
  trusted(intent: Intent): Intent {
    return this.revisionOf(intent.identity) === 0 ? intent : { ...intent, kind: undefined, schema: untypedSchema };
  }

  /** The schema that is at hand with no request. */
  known(intent: Intent): Kind | undefined {
    return this.trusted(intent).kind ?? this.#schemas.known(intent.identity);
  }

  async require(intent: Intent, signal: AbortSignal | undefined): Promise<Kind> {
    return this.trusted(intent).kind ?? this.#schemas.require(intent.identity, signal);
  }

  /** A schema that is sure enough to skip by. Not getting one only costs an apply, so it is no error. */
  async forProof(intent: Intent, signal: AbortSignal | undefined): Promise<Kind | undefined> {
    const { kind, identity } = this.trusted(intent);
    if (kind) return kind;
    const groupKind = groupKindOf(identity);
    if (this.#clock.now() < (this.#unusableUntil.get(groupKind) ?? 0)) return undefined;
    if (this.#unusableUntil.delete(groupKind)) this.#schemas.forget(identity);
    try {
      return await this.#schemas.find(identity, signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof ApiError && error.reason === "Closed") throw error;
      this.#unusableUntil.set(groupKind, this.#clock.now() + RETRY_READING_AFTER);
      return undefined;
    }
  }

  /** Notes that a kind's schema has only just changed, or may have. */
  changed(type: TypeMeta): void {
    this.#revise(type);
    this.#unusableUntil.set(groupKindOf(type), this.#clock.now() + PUBLISH_LAG);
  }

  /** Notes that generated code differs from the cluster, and says so once. */
  stale(type: TypeMeta, difference: string): void {
    if (this.#warned.has(groupKindOf(type))) return;
    this.#warned.add(groupKindOf(type));
    this.#revise(type);
    const fault = `The generated code for ${type.kind} in ${type.apiVersion} is stale. ${difference}`;
    const cure = "Generate it again, or update the CRD if that is the older one.";
    this.#warn(printable(`${fault} ${cure} Until then, applies are skipped only by the cluster's schema.`));
  }

  #revise(type: TypeMeta): void {
    this.#revisions.set(groupKindOf(type), this.revisionOf(type) + 1);
    this.#schemas.forget(type);
  }
}
