// Two runs over one set would each prune what the other has just applied. So a run locks the record before its first
// write, and a run that writes nothing locks nothing. The record names the last run and either a count, which grows
// while that run lives, or `done`. As with a Lease, nobody's timestamps are believed.
import { backoffDelay, pause, type Backoff, type Cancel, type Clock } from "../../../base/clock.js";
import { describeObject } from "../../../cluster/identity.js";
import type { GroupParts } from "../group.js";
import type { SetRecord } from "./record.js";

const RENEW_AFTER = 5000;
/** A run writes only for this long after it sent its last renewal. */
const HELD_FOR = 15_000;
/** Another run takes a lock that it has not seen change for this long. */
const EXPIRES_AFTER = 25_000;
const POLLING: Backoff = { first: 50, longest: 1000 };

/** Reads the record until no other run holds it. */
export async function untilUnlocked(
  { api }: GroupParts,
  record: SetRecord,
  signal: AbortSignal | undefined,
): Promise<void> {
  let seen = { run: record.run, at: api.clock.now() };
  for (let polls = 0; /\s\d+$/.test(record.run) && api.clock.now() - seen.at < EXPIRES_AFTER; polls++) {
    if (polls === 0) {
      const crashed = `If that has crashed, this takes ${EXPIRES_AFTER / 1000} s.`;
      api.warn(`Waiting for another run of the set in ${describeObject(record.ref)}. ${crashed}`);
    }
    await pause(api.clock, backoffDelay(POLLING, polls), signal);
    await record.read();
    if (record.run !== seen.run) seen = { run: record.run, at: api.clock.now() };
  }
}

export class Lock {
  readonly #clock: Clock;
  readonly #write: (count: number) => Promise<void>;
  #count = 0;
  #heldUntil: number | undefined;
  #renewing: Promise<void> | undefined;
  #cancelRenewal: Cancel | undefined;

  /** `write` fails if another run has written the record since this one read it. */
  constructor(clock: Clock, write: (count: number) => Promise<void>) {
    this.#clock = clock;
    this.#write = write;
  }

  get wasTaken(): boolean {
    return this.#heldUntil !== undefined;
  }

  async hold(): Promise<void> {
    while (this.#clock.now() >= (this.#heldUntil ?? -Infinity)) await this.#renew();
  }

  /** By a write that begins after this call. */
  async renewNow(): Promise<void> {
    await this.#renewing?.catch(() => undefined);
    await this.#renew();
  }

  async stopRenewing(): Promise<void> {
    await this.#renewing?.catch(() => undefined);
    this.#cancelRenewal?.();
  }

  #renew(): Promise<void> {
    const sentAt = this.#clock.now();
    this.#cancelRenewal?.();
    return (this.#renewing ??= this.#write(++this.#count)
      .then(() => void (this.#heldUntil = sentAt + HELD_FOR))
      .finally(() => {
        this.#renewing = undefined;
        // A failure shows at the next write, once the lock has run out.
        const again = (): void => void this.#renew().catch(() => undefined);
        if (this.wasTaken) this.#cancelRenewal = this.#clock.after(RENEW_AFTER, again, { background: true });
      }));
  }
}
