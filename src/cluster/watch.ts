import { onAbort } from "../base/abort.js";
import { backoffDelay, type Backoff } from "../base/clock.js";
import { tryParseJson } from "../base/json-text.js";
import { isObject, member, textMember, type JsonObject } from "../base/json.js";
import { withJitter } from "../base/random.js";
import { ApiError } from "../http/api-error.js";
import type { Api } from "../http/api.js";
import { readLines } from "../http/read-stream.js";
import { refusalIn } from "../http/reply.js";
import { collectionPath } from "../http/resource-path.js";
import { splitApiVersion } from "../schema/kind.js";
import { restoreNumbers } from "../schema/numbers.js";
import { metaText, withType } from "./identity.js";
import { KnownObjects, type ObjectEvent } from "./known-objects.js";
import { METADATA_ONLY, Objects, type Collection } from "./objects.js";
import { hasStatus, withAdvice } from "./refusals.js";

/** An object was added, modified or deleted; or every object that existed at the start has been reported. */
export type WatchEvent<T> = ObjectEvent<T> | { readonly type: "synced"; readonly object?: undefined };

/** What to watch, and for how long. */
export interface WatchOptions {
  /** As in `app=web,tier!=cache`. An object that stops matching is reported as deleted. */
  readonly labelSelector?: string | undefined;
  /** As in `metadata.name=web`. */
  readonly fieldSelector?: string | undefined;
  /** Ends the watch, which rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

export interface InnerOptions extends WatchOptions {
  /** Is told when the server has refused or not answered, and when it has let the watch go on. */
  readonly onHealth?: ((works: boolean) => void) | undefined;
  /**
   * Asks only for the metadata of what changes from now on, so that nothing is listed or remembered. It is told
   * whenever changes may have been missed.
   */
  readonly onGap?: (() => void) | undefined;
  /** Rejects once the kind is no longer served. */
  readonly endsWithKind?: boolean | undefined;
}

export type WatchApi = Pick<
  Api,
  "send" | "stream" | "canStream" | "hasAnswered" | "pause" | "warn" | "clock" | "random"
>;

type Events = AsyncGenerator<WatchEvent<JsonObject>, void, undefined>;

const METADATA_EVENTS = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const EVENT_TYPES = new Map<string, ObjectEvent<JsonObject>["type"]>([
  ["ADDED", "added"],
  ["MODIFIED", "modified"],
  ["DELETED", "deleted"],
]);
const BACKOFF: Backoff = { first: 800, longest: 30_000 };
/** A stream that lasted this long was working, even if it had nothing to report. */
const HEALTHY_AFTER = 2000;
/**
 * Some servers end a watch from a version that they no longer have without a word (kubernetes/kubernetes#104171). So
 * this many streams in a row that end this soon, with nothing new, count as a 410. A gateway's idle limit is longer.
 */
const STALE = { streams: 3, within: 15_000 };
/** The server is asked to end a stream after up to twice this, so that watchers spread over its replicas. */
const SHORTEST_STREAM_SECONDS = 300;
/** Where the transport cannot stream, a list follows the last after this long, and later for a longer list. */
const POLL_INTERVAL = 1000;
const POLL_INTERVAL_PER_OBJECT = 2;

/**
 * Reports each object that exists, then "synced", then every change, through any outage. It reads only as fast as its
 * consumer does. Until "synced" it rejects for an error that waiting cannot fix; afterwards it warns and tries again.
 */
export function watchObjects(api: WatchApi, collection: Collection, options: InnerOptions): Events {
  const watch = new Watch(api, collection, options);
  const events = watch.events();
  // A generator's own `return` would queue behind a `next` that is waiting for a change.
  const finish = events.return.bind(events);
  events.return = (value) => {
    watch.stop();
    return finish(value);
  };
  return events;
}

class Watch {
  readonly #api: WatchApi;
  readonly #collection: Collection;
  readonly #selectors: Pick<WatchOptions, "labelSelector" | "fieldSelector">;
  readonly #signal: AbortSignal | undefined;
  readonly #options: InnerOptions;
  readonly #known: KnownObjects;
  readonly #stopping = new AbortController();
  /** Every change up to this resourceVersion has been reported. Undefined when a list is needed. */
  #version: string | undefined;
  #hasJustListed = false;
  #synced = false;
  /** Rounds in a row that got nowhere. */
  #failures = 0;
  /** Streams in a row that ended soon, with nothing new. */
  #emptyStreams = 0;
  #lastWarning: string | undefined;

  constructor(api: WatchApi, collection: Collection, options: InnerOptions) {
    const { labelSelector, fieldSelector, signal } = options;
    this.#api = api;
    this.#collection = collection;
    this.#selectors = { labelSelector, fieldSelector };
    this.#signal = signal;
    this.#options = options;
    this.#known = new KnownObjects(collection);
  }

  stop(): void {
    this.#stopping.abort();
  }

  async *events(): Events {
    const stopListening = onAbort(this.#signal, () => this.stop());
    try {
      while (!this.#stopping.signal.aborted && !this.#signal?.aborted) {
        for await (const event of this.#round()) {
          this.#signal?.throwIfAborted();
          yield event;
        }
        if (!this.#hasJustListed) await this.#api.pause(this.#delay(), this.#stopping.signal);
      }
      this.#signal?.throwIfAborted();
    } finally {
      stopListening();
    }
  }

  /** A list if one is needed, or else one stream. Were they one round, that would hold on to the last page. */
  async *#round(): Events {
    const resuming = !this.#hasJustListed;
    const verb = resuming && this.#version === undefined ? "list" : "watch";
    this.#hasJustListed = false;
    if (resuming) this.#failures++;
    try {
      if (verb === "list") {
        if (this.#options.onGap) await this.#skipToNow();
        else yield* this.#list();
        this.#hasJustListed = true;
        return;
      }
      if (this.#api.canStream) return yield* this.#stream(resuming);
      this.#version = undefined;
      this.#markWorking();
      yield* this.#sync();
    } catch (error) {
      if (!this.#stopping.signal.aborted) this.#recover(error, verb);
    }
  }

  /** Reports how the server's objects differ from those that are known. One that fails half way can be run again. */
  async *#list(): Events {
    const unseen = this.#known.keys();
    const query = { ...this.#selectors, signal: this.#stopping.signal };
    let version: string | undefined;
    for await (const page of new Objects(this.#api).pages(this.#collection, query)) {
      version = page.resourceVersion;
      for (const object of page.items) {
        unseen.delete(KnownObjects.keyOf(object));
        yield* this.#known.put(object);
      }
    }
    for (const key of unseen) yield* this.#known.removeUnseen(key);
    this.#version = version;
    this.#emptyStreams = 0;
  }

  async #skipToNow(): Promise<void> {
    this.#version = await this.#currentVersion();
    this.#emptyStreams = 0;
    this.#options.onGap?.();
  }

  async *#stream(resuming: boolean): Events {
    const from = this.#version;
    const path = collectionPath(this.#collection);
    const query = {
      ...this.#selectors,
      watch: "true",
      resourceVersion: from,
      allowWatchBookmarks: "true",
      timeoutSeconds: String(Math.floor(SHORTEST_STREAM_SECONDS * (1 + this.#api.random.fraction()))),
    };
    const connection = new AbortController();
    const stopListening = onAbort(this.#stopping.signal, () => connection.abort());
    let openedAt = Infinity;
    try {
      this.#stopping.signal.throwIfAborted();
      const accept = this.#options.onGap && METADATA_EVENTS;
      const body = await this.#api.stream({ method: "GET", path, query, accept, signal: connection.signal });
      // A server that was restored from a backup accepts a watch from a version that it has not reached, and says nothing.
      if (resuming && Number(await this.#currentVersion()) < Number(this.#version)) {
        this.#version = undefined;
        return;
      }
      openedAt = this.#api.clock.now();
      yield* this.#sync();
      const label = `GET ${path}`;
      for await (const lines of readLines(label, body)) {
        // Here `yield*` would cost several promises for each event.
        for (const line of lines) for (const event of this.#read(label, line)) yield event;
      }
    } catch (error) {
      // Streams do break. That is only worth a warning if the next one cannot be opened.
      const broke = openedAt !== Infinity && hasStatus(error, 0) && error.retryable;
      if (!broke) throw error;
    } finally {
      if (openedAt !== Infinity) this.#streamEnded(from, this.#api.clock.now() - openedAt);
      stopListening();
      connection.abort();
    }
  }

  #streamEnded(from: string | undefined, lasted: number): void {
    if (lasted > HEALTHY_AFTER) this.#markWorking();
    this.#emptyStreams = this.#version === from && lasted < STALE.within ? this.#emptyStreams + 1 : 0;
    if (this.#emptyStreams >= STALE.streams) this.#version = undefined;
  }

  async #currentVersion(): Promise<string | undefined> {
    const query = { ...this.#selectors, limit: "1" };
    const call = { method: "GET", path: collectionPath(this.#collection), query, accept: METADATA_ONLY } as const;
    return metaText((await this.#api.send({ ...call, signal: this.#stopping.signal })).body, "resourceVersion");
  }

  #read(label: string, line: string): ObjectEvent<JsonObject>[] {
    const event = tryParseJson(line);
    const type = textMember(event, "type");
    const object = member(event, "object");
    if (!isObject(object)) {
      throw new ApiError(`${label}: a line of the stream is not an event.`, { status: 200, reason: "InvalidReply" });
    }
    if (type === "ERROR") throw refusalIn(label, object);
    const version = metaText(object, "resourceVersion") ?? this.#version;
    if (version !== this.#version) this.#markWorking();
    this.#version = version;
    if (this.#options.onGap) {
      const { apiVersion, kind } = this.#collection;
      const change = EVENT_TYPES.get(type);
      return change ? [{ type: change, object: { apiVersion, kind, metadata: object.metadata ?? {} } }] : [];
    }
    const typed = withType(restoreNumbers(this.#collection.schema, object), this.#collection);
    if (type === "DELETED") return this.#known.remove(typed);
    return type === "ADDED" || type === "MODIFIED" ? this.#known.put(typed) : [];
  }

  *#sync(): Generator<WatchEvent<JsonObject>> {
    this.#options.onHealth?.(true);
    if (this.#synced) return;
    this.#synced = true;
    yield { type: "synced" };
  }

  #markWorking(): void {
    this.#failures = 0;
    this.#lastWarning = undefined;
  }

  /** Prepares the next round, or throws if there is to be none. */
  #recover(error: unknown, verb: "list" | "watch"): void {
    if (!(error instanceof ApiError) || error.reason === "Closed") throw error;
    if (error.status === 404 && this.#options.endsWithKind) throw error;
    const expired = error.status === 410 || error.causes.some(({ reason }) => reason === "ResourceVersionTooLarge");
    // Watching again from the same version would meet the same line.
    const unreadable = error.reason === "InvalidReply" || error.reason === "OversizedReply";
    if (expired || unreadable) this.#version = undefined;
    if (expired) return;

    this.#options.onHealth?.(false);
    const problem = `Cannot ${verb} ${describeCollection(this.#collection)}.`;
    // A server that has never answered is as likely a wrong address as an outage.
    const mayPass = error.retryable && this.#api.hasAnswered;
    if (!this.#synced && !mayPass) throw error.status === 0 ? error : withAdvice(error, problem);
    const warning = `${problem} The watch goes on trying. ${error.message}`;
    if (warning !== this.#lastWarning) this.#api.warn(warning);
    this.#lastWarning = warning;
  }

  #delay(): number {
    if (this.#failures === 0)
      return this.#api.canStream ? 0 : POLL_INTERVAL + POLL_INTERVAL_PER_OBJECT * this.#known.size;
    return withJitter(this.#api.random, backoffDelay(BACKOFF, this.#failures - 1));
  }
}

/** As in `deployments.apps in the namespace prod`. */
function describeCollection({ apiVersion, plural, namespace }: Collection): string {
  const { group } = splitApiVersion(apiVersion);
  return `${plural}${group && `.${group}`}${namespace === undefined ? "" : ` in the namespace ${namespace}`}`;
}
