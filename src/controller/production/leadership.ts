import { backoffDelay, pause, type Backoff, type Clock } from "../../base/clock.js";
import { messageOf } from "../../base/messages.js";
import { groupKindOf, type TypeMeta } from "../../cluster/identity.js";
import { hasStatus, withAdvice } from "../../cluster/refusals.js";
import type { Cache } from "../cache/cache.js";
import { digest } from "../children/marks.js";
import { Lease, type LeaseOptions } from "./lease.js";
import type { Log } from "./log.js";

const CATCHING_UP: Backoff = { first: 200, longest: 5000 };

export interface LeadershipOptions {
  readonly cache: Cache;
  readonly clock: Clock;
  readonly warn: (message: string) => void;
  readonly log: Log;
  readonly onLead: () => void;
  readonly onLost: () => void;
}

/** Says when this replica may reconcile: while it holds the Lease, and once its cache shows all that the last leader saw. */
export class Leadership {
  readonly #options: LeadershipOptions;
  #lease: Lease | undefined;
  /** Aborts when the Lease is lost. Undefined while it is not held. */
  #term: AbortController | undefined;
  #cacheIsFilled = false;
  #leading = false;
  #isStopping = false;
  /** Says in the log which Lease is meant, and who this is. */
  #fields: object = {};
  /** Set while a new leader's cache catches up. */
  catchingUp: Promise<void> | undefined;

  constructor(options: LeadershipOptions) {
    this.#options = options;
  }

  /** Asking may be what finds the Lease lost. */
  readonly isLeading = (): boolean => this.#leading && (this.#lease?.isHeld() ?? true);

  /** The Lease is tried first, since a cache that is filled while it is held has nothing to catch up on. */
  async start(
    election: Omit<LeaseOptions, "onGained" | "onLost"> | undefined,
    fillCache: () => Promise<void>,
  ): Promise<void> {
    if (election) {
      this.#fields = { lease: election.name, identity: election.identity };
      this.#lease = new Lease({ ...election, onGained: () => this.#begin(), onLost: () => this.#lose() });
      await this.#lease.start().catch((error: unknown) => {
        if (!hasStatus(error, 403) && !hasStatus(error, 404)) throw error;
        const cure = "Allow get, create and patch on leases in a namespace that exists, or pass leaderElection: false.";
        throw withAdvice(error, `The operator elects a leader by a Lease. ${cure}`);
      });
    } else this.#begin();
    const first = this.#term;
    await fillCache();
    this.#cacheIsFilled = true;
    if (first && !first.signal.aborted) this.#lead();
    else if (this.#term) this.#begin();
  }

  /** A term that has begun goes on, so that running reconciles can finish. */
  takeNoTerm(): void {
    this.#isStopping = true;
  }

  /** It leads no more, and never will. */
  end(): void {
    this.#cacheIsFilled = false;
    this.#lose();
  }

  async stopCompeting(options: { readonly release: boolean }): Promise<void> {
    await this.#lease?.stop(options);
  }

  #begin(): void {
    this.#term = new AbortController();
    if (!this.#cacheIsFilled) return;
    const catchingUp = this.#catchUp(this.#term.signal).finally(() => {
      if (this.catchingUp === catchingUp) this.catchingUp = undefined;
    });
    this.catchingUp = catchingUp;
  }

  /** By a lagging copy of an owner, it would undo what the last leader has just done. */
  async #catchUp(signal: AbortSignal): Promise<void> {
    const { cache, clock, warn } = this.#options;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        await cache.catchUp(signal);
        if (!signal.aborted) return this.#lead();
      } catch (error) {
        if (failures === 0 && !signal.aborted)
          warn(`The new leader cannot list its objects, so it waits. ${messageOf(error)}`);
        await pause(clock, backoffDelay(CATCHING_UP, failures), signal);
      }
    }
  }

  #lead(): void {
    if (this.#isStopping) return;
    this.#leading = true;
    this.#options.log.write("info", this.#fields, "Leading");
    this.#options.onLead();
  }

  #lose(): void {
    if (this.#leading) this.#options.log.write("info", this.#fields, "No longer leading");
    this.#leading = false;
    this.#term?.abort();
    this.#term = undefined;
    this.#options.onLost();
  }
}

/**
 * Releases of one operator must share a Lease, whatever children they have. Operators that reconcile other kinds, or the
 * same in other namespaces or with other labels, must not. Running replicas meet under this name, so it must never change.
 */
export function defaultLeaseName(
  fieldManager: string,
  controllers: readonly { readonly kind: TypeMeta; readonly selector: string }[],
  namespaces: readonly string[] = [],
): string {
  const kinds = controllers.map(({ kind, selector }) => [groupKindOf(kind), selector].join(" ").trim());
  const watched = JSON.stringify([fieldManager, kinds.sort(), namespaces.toSorted()]);
  const words = fieldManager.toLowerCase().match(/[a-z0-9]+/g) ?? ["operator"];
  return `${words.join("-")}-${digest(watched).slice(0, 10)}`;
}
