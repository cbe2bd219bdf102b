import type { Cancel, Clock } from "../../base/clock.js";
import { messageOf } from "../../base/messages.js";
import type { Random } from "../../base/random.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import type { Applier } from "../../runtime/applier.js";
import { unstructured } from "../../runtime/helpers/unstructured.js";
import { microTime } from "../objects.js";
import type { EventInput } from "../types.js";

/** After its first repeat, a series is written at most this often. */
const WRITE_INTERVAL = 60_000;
/** A repeat after this long starts a new series, as in client-go. */
const SERIES_ENDS_AFTER = 360_000;
const MAX_SERIES = 4096;
const MAX_PENDING = 1000;
const MAX_NOTE_BYTES = 1024;

/** So many at once, and then one more after each interval. */
interface Rate {
  readonly burst: number;
  readonly interval: number;
}

/** Messages for one object and reason. Those beyond it become one series. These are client-go's figures. */
const MESSAGES: Rate = { burst: 10, interval: 60_000 };
/** New series of one type for one object. Those beyond it are dropped. */
const NEW_SERIES: Rate = { burst: 25, interval: 300_000 };

export interface EventsOptions {
  readonly applier: Pick<Applier, "apply">;
  readonly clock: Clock;
  readonly random: Random;
  readonly controller: string;
  readonly instance: string;
  readonly warn: (message: string) => void;
}

interface Series {
  readonly event: object;
  count: number;
  lastAt: number;
  lastObservedTime: string;
  /** Set while repeats wait to be written. */
  cancelWrite?: Cancel | undefined;
}

/** Records Events in the background, one request at a time, and folds repeats into a series. */
export class Events {
  readonly #options: EventsOptions;
  /** In the order of their last repeats. */
  readonly #series = new Map<string, Series>();
  readonly #pending = new Set<Series>();
  /** When each allowance will be whole again, in the order of their last uses. */
  readonly #restoredAt = new Map<string, number>();
  #writing: Promise<void> | undefined;
  #failing = false;
  #stopped = false;

  constructor(options: EventsOptions) {
    this.#options = options;
  }

  /** Undefined if nothing is being written. */
  get writing(): Promise<void> | undefined {
    return this.#writing;
  }

  record(object: ClusterObject, { type = "Normal", reason, message = "" }: EventInput): void {
    if (this.#stopped) return;
    const { clock } = this.#options;
    const { uid } = object.metadata;
    const keyFor = (text: string | null): string => JSON.stringify([uid, type, reason, text]);
    this.#endOldSeries();
    const text = cut(message, MAX_NOTE_BYTES);
    const isCombined = !this.#series.has(keyFor(text)) && !this.#allows(MESSAGES, keyFor(null));
    const key = keyFor(isCombined ? null : text);
    if (!this.#series.has(key) && !this.#allows(NEW_SERIES, `${uid} ${type}`)) return;
    const note = isCombined ? cut(`(combined from similar events): ${text}`, MAX_NOTE_BYTES) : text;
    const series = this.#series.get(key) ?? this.#begin(object, { type, reason, note });
    this.#series.delete(key);
    this.#series.set(key, series);
    series.count++;
    series.lastAt = clock.now();
    series.lastObservedTime = microTime(clock);
    if (series.count <= 2) this.#write(series);
    else series.cancelWrite ??= clock.after(WRITE_INTERVAL, () => this.#write(series));
  }

  /** Writes the repeats that wait, and takes no more. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const series of this.#series.values()) if (series.cancelWrite) this.#write(series);
    await this.#writing;
  }

  #allows({ burst, interval }: Rate, key: string): boolean {
    const now = this.#options.clock.now();
    const restoredAt = Math.max(this.#restoredAt.get(key) ?? now, now) + interval;
    if (restoredAt - now > burst * interval) return false;
    this.#restoredAt.delete(key);
    this.#restoredAt.set(key, restoredAt);
    for (const [oldest, at] of this.#restoredAt) {
      if (at > now && this.#restoredAt.size <= MAX_SERIES) break;
      this.#restoredAt.delete(oldest);
    }
    return true;
  }

  #begin(
    { apiVersion, kind, metadata }: ClusterObject,
    content: { reason: string; type: string; note: string },
  ): Series {
    const { clock, random, controller, instance } = this.#options;
    const { name, namespace, uid } = metadata;
    // Some kinds allow names that an Event may not have.
    const prefix = /^[a-z0-9]+(-+[a-z0-9]+)*/.exec(name.slice(0, 63))?.[0] ?? "event";
    const event = {
      apiVersion: "events.k8s.io/v1",
      kind: "Event",
      metadata: { name: `${prefix}.${random.uuid()}`, namespace: namespace ?? "default" },
      regarding: { apiVersion, kind, name, namespace, uid },
      eventTime: microTime(clock),
      reportingController: controller,
      reportingInstance: instance,
      action: "Reconcile",
      ...content,
    };
    return { event, count: 0, lastAt: 0, lastObservedTime: "" };
  }

  #endOldSeries(): void {
    const now = this.#options.clock.now();
    for (const [key, series] of this.#series) {
      if (now - series.lastAt < SERIES_ENDS_AFTER && this.#series.size < MAX_SERIES) return;
      if (series.cancelWrite) this.#write(series);
      this.#series.delete(key);
    }
  }

  #write(series: Series): void {
    series.cancelWrite?.();
    series.cancelWrite = undefined;
    if (this.#pending.size >= MAX_PENDING) return this.#complain("Too many are waiting to be written.");
    this.#pending.add(series);
    this.#writing ??= Promise.resolve().then(() => this.#writePending());
  }

  async #writePending(): Promise<void> {
    for (const series of this.#pending) {
      this.#pending.delete(series);
      const { event, count, lastObservedTime } = series;
      try {
        await this.#options.applier.apply(
          unstructured({ ...event, ...(count > 1 && { series: { count, lastObservedTime } }) }),
        );
        if (this.#pending.size === 0) this.#failing = false;
      } catch (error) {
        this.#complain(messageOf(error));
      }
    }
    this.#writing = undefined;
  }

  /** Once for each run of failures. */
  #complain(problem: string): void {
    if (!this.#failing) this.#options.warn(`An Event was not recorded. ${problem}`);
    this.#failing = true;
  }
}

/** At the end of a character. */
function cut(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}
