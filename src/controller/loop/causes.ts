import type { Clock } from "../../base/clock.js";
import type { Change } from "../cache/cache.js";
import type { ReconcileCause } from "../types.js";
import { FROM_OUTSIDE, type Origin } from "./loops.js";

/** So that a busy object costs no more memory than a quiet one. */
const KEPT = 16;
const OUTSIDE = [FROM_OUTSIDE];

/** One reason to reconcile. What is only the passing of time has no origin. */
export interface Wake {
  readonly cause: ReconcileCause;
  readonly origin?: Origin | undefined;
}

/** All that has woken an object since its last reconcile began. */
export interface Reasons {
  readonly causes: readonly ReconcileCause[];
  readonly origins: readonly Origin[];
  /** When the first came. */
  readonly since: number;
}

export function causeOf({ before, after }: Change): ReconcileCause {
  const object = after ?? before;
  return { type: "changed", kind: object?.kind, name: object?.metadata.name, namespace: object?.metadata.namespace };
}

/** Why each queued object is queued. */
export class Causes {
  readonly #clock: Clock;
  readonly #byKey = new Map<string, Reasons>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  start(keys: readonly string[]): void {
    const reasons: Reasons = { causes: [{ type: "start" }], origins: OUTSIDE, since: this.#clock.now() };
    for (const key of keys) this.#byKey.set(key, reasons);
  }

  /** Tells whether this is the object's first reason. */
  add(key: string, { cause, origin }: Wake): boolean {
    const { causes, origins, since } = this.#byKey.get(key) ?? this.#none();
    const isNew = causes.length < KEPT && !causes.some((other) => isSame(other, cause));
    const isFromOutside = origin === FROM_OUTSIDE || origins === OUTSIDE;
    this.#byKey.set(key, {
      causes: isNew ? [...causes, cause] : causes,
      origins: isFromOutside ? OUTSIDE : origin ? [...origins.slice(-KEPT), origin] : origins,
      since,
    });
    return causes.length === 0;
  }

  take(key: string): Reasons {
    const reasons = this.#byKey.get(key) ?? this.#none();
    this.#byKey.delete(key);
    return reasons;
  }

  clear(): void {
    this.#byKey.clear();
  }

  #none(): Reasons {
    return { causes: [], origins: [], since: this.#clock.now() };
  }
}

function isSame(a: ReconcileCause, b: ReconcileCause): boolean {
  return a.type === b.type && a.kind === b.kind && a.name === b.name && a.namespace === b.namespace;
}
