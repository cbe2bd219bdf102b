import { withDeadline, type Cancel, type Clock } from "../../base/clock.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { messageOf } from "../../base/messages.js";
import { kindConstructor } from "../../builder/kind-constructor.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { describeObject, ONLY_IF_ABSENT } from "../../cluster/identity.js";
import { isStale } from "../../cluster/refusals.js";
import { UnsupportedServerError } from "../../cluster/server-support.js";
import { ApiError } from "../../http/api-error.js";
import type { Applier } from "../../runtime/applier.js";
import type { UntypedKind } from "../../runtime/helpers/untyped-kind.js";
import type { Kind } from "../../schema/kind.js";
import { untypedSchema } from "../../schema/object-meta.js";
import { microTime } from "../objects.js";
import type { ObjectName } from "../types.js";

/** The server checks a Lease, so its schema need not be fetched. */
const LEASES: Kind = {
  apiVersion: "coordination.k8s.io/v1",
  kind: "Lease",
  plural: "leases",
  namespaced: true,
  schema: untypedSchema,
};
const LEASE = /*@__PURE__*/ kindConstructor<UntypedKind>(LEASES);

export interface LeaseSettings extends ObjectName {
  readonly leaseDuration: number;
  readonly renewDeadline: number;
  readonly retryPeriod: number;
}

export interface LeaseOptions extends LeaseSettings {
  readonly applier: Pick<Applier, "get" | "apply">;
  readonly clock: Clock;
  /** Unique to this process. */
  readonly identity: string;
  readonly onGained: () => void;
  readonly onLost: () => void;
  readonly warn: (message: string) => void;
}

interface LeaseSpec {
  readonly holderIdentity?: string | undefined;
  readonly leaseDurationSeconds?: number | undefined;
  readonly acquireTime?: string | undefined;
  readonly leaseTransitions?: number | undefined;
}

/** A state of the Lease, and when this process first saw it. Other machines' timestamps are never believed. */
interface Sighting {
  readonly version: string;
  readonly spec: LeaseSpec;
  readonly at: number;
}

/** Competes for a Lease. Each write names the version that it follows, so of two candidates only one can win. */
export class Lease {
  readonly #options: LeaseOptions;
  #seen: Sighting | undefined;
  /** Undefined while it does not lead. */
  #leadsUntil: number | undefined;
  #round: Promise<void> | undefined;
  #cancelRound: Cancel | undefined;
  #cancelDeadline: Cancel | undefined;
  readonly #stopping = new AbortController();
  #failing = false;

  constructor(options: LeaseOptions) {
    this.#options = options;
  }

  /** By the clock, since no timer fires in a process that is paused or busy. */
  isHeld(): boolean {
    if (this.#leadsUntil !== undefined && this.#options.clock.now() >= this.#leadsUntil) {
      this.#lose("It could not be renewed in time.");
    }
    return this.#leadsUntil !== undefined;
  }

  /** Makes the first attempt, and rejects if that meets a fault which waiting cannot cure. */
  async start(): Promise<void> {
    try {
      const attempt = this.#attempt();
      this.#round = attempt.catch(() => undefined);
      await attempt;
    } catch (error) {
      const isRefused = error instanceof UnsupportedServerError || error instanceof InvalidConfigError;
      if (isRefused || (error instanceof ApiError && !error.retryable)) throw error;
      this.#complain(error);
    }
    this.#goOn();
  }

  /** Stops competing. With `release`, a standby need not wait for the Lease to expire. */
  async stop({ release }: { readonly release: boolean }): Promise<void> {
    const held = this.isHeld();
    this.#stopping.abort();
    this.#cancelRound?.();
    this.#cancelDeadline?.();
    this.#leadsUntil = undefined;
    await this.#round;
    if (!held || !release) return;
    const { clock, retryPeriod } = this.#options;
    await withDeadline(clock, Math.max(retryPeriod, 2000), undefined, async (signal) => {
      try {
        await this.#release(signal);
      } catch (error) {
        // The renewal that has just been aborted may still reach the server.
        if (!isStale(error)) throw error;
        await this.#release(signal);
      }
    }).catch((error: unknown) => this.#options.warn(`${this.#name} was left to expire. ${messageOf(error)}`));
  }

  async #release(signal: AbortSignal): Promise<void> {
    const seen = await this.#read(signal);
    if (seen.spec.holderIdentity !== this.#options.identity) return;
    await this.#write(seen, { ...seen.spec, holderIdentity: "" }, signal);
  }

  get #name(): string {
    return describeObject({ ...this.#options, kind: "Lease" });
  }

  #goOn(): void {
    if (this.#stopping.signal.aborted) return;
    this.#cancelRound = this.#options.clock.after(this.#options.retryPeriod, () => {
      this.#round = this.#attempt()
        .catch((error: unknown) => this.#complain(error))
        .then(() => this.#goOn());
    });
  }

  /** A request that hangs gets half of the deadline, which leaves time for another. */
  #attempt(): Promise<void> {
    const { clock, renewDeadline } = this.#options;
    return withDeadline(clock, renewDeadline / 2, this.#stopping.signal, async (signal) => {
      // A leader knows the version, unless somebody else has written or a reply was lost.
      const renewed = this.isHeld() && this.#seen && (await this.#claim(this.#seen, signal));
      if (!renewed) {
        const seen = await this.#read(signal);
        if (this.#isFree(seen)) await this.#claim(seen, signal);
        else if (this.isHeld()) this.#lose(`${JSON.stringify(seen.spec.holderIdentity)} has taken it.`);
      }
      this.#failing = false;
    });
  }

  #isFree({ spec: { holderIdentity, leaseDurationSeconds }, at }: Sighting): boolean {
    const { identity, clock, leaseDuration } = this.#options;
    if (!holderIdentity || holderIdentity === identity) return true;
    return clock.now() - at >= (leaseDurationSeconds ? leaseDurationSeconds * 1000 : leaseDuration);
  }

  /** Resolves with false if the Lease has changed since it was seen. */
  async #claim(seen: Sighting, signal: AbortSignal): Promise<boolean> {
    const { identity, clock, leaseDuration, renewDeadline, onGained } = this.#options;
    const { holderIdentity, acquireTime, leaseTransitions = -1 } = seen.spec;
    const isOurs = holderIdentity === identity;
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(leaseDuration / 1000),
      acquireTime: isOurs ? acquireTime : microTime(clock),
      leaseTransitions: isOurs ? leaseTransitions : leaseTransitions + 1,
    };
    // Others count from when they see the write, which cannot be before it is sent.
    const leadsUntil = clock.now() + renewDeadline;
    try {
      await this.#write(seen, spec, signal);
    } catch (error) {
      if (isStale(error)) return false;
      throw error;
    }
    if (this.#stopping.signal.aborted || clock.now() >= leadsUntil) return true;
    const wasHeld = this.isHeld();
    this.#leadsUntil = leadsUntil;
    this.#cancelDeadline?.();
    this.#cancelDeadline = clock.after(leadsUntil - clock.now(), () => this.#lose("It could not be renewed in time."));
    if (!wasHeld) onGained();
    return true;
  }

  #lose(why: string): void {
    this.#leadsUntil = undefined;
    this.#cancelDeadline?.();
    this.#options.onLost();
    this.#options.warn(`${this.#name} is lost, so this replica stands by. ${why}`);
  }

  async #read(signal: AbortSignal): Promise<Sighting> {
    const { applier, name, namespace } = this.#options;
    return this.#see(await applier.get(LEASE, name, namespace, { signal }));
  }

  async #write({ version }: Sighting, spec: LeaseSpec, signal: AbortSignal): Promise<void> {
    const { applier, name, namespace, clock } = this.#options;
    const config = LEASE.from({ metadata: { name, namespace }, spec: { ...spec, renewTime: microTime(clock) } });
    this.#see((await applier.apply(config.withResourceVersion(version), { signal })).object);
  }

  /** The holder of a Lease that has been deleted does not know that yet, so it keeps its time. */
  #see(lease: (ClusterObject & { spec?: unknown }) | undefined): Sighting {
    const version = lease?.metadata.resourceVersion ?? ONLY_IF_ABSENT;
    if (this.#seen?.version === version) return this.#seen;
    const spec = ((lease ? lease.spec : this.#seen?.spec) ?? {}) as LeaseSpec;
    return (this.#seen = { version, spec, at: this.#options.clock.now() });
  }

  /** Once for each run of failures. */
  #complain(error: unknown): void {
    if (this.#failing || this.#stopping.signal.aborted) return;
    this.#failing = true;
    this.#options.warn(`${this.#name} cannot be read or written. ${messageOf(error)}`);
  }
}
