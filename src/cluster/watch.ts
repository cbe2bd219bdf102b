import { isObject, member, textMember, type Json, type JsonObject } from "../base/json.js";
import { parseJson, stringifyJson } from "../base/json-text.js";
import { onAbort } from "../http/abort.js";
import { ApiError } from "../http/api-error.js";
import type { Api } from "../http/api.js";
import { readLines } from "../http/read-stream.js";
import { refusal } from "../http/reply.js";
import { collectionPath } from "../http/resource-path.js";
import { splitApiVersion } from "../schema/kind.js";
import { metaText, withType } from "./identity.js";
import { KnownObjects, type ObjectEvent } from "./known-objects.js";
import { Objects, type Collection } from "./objects.js";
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

export type WatchApi = Pick<Api, "send" | "stream" | "canStream" | "hasAnswered" | "pause" | "warn">;

type Events = AsyncGenerator<WatchEvent<JsonObject>, void, undefined>;

const FIRST_BACKOFF = 800;
const LONGEST_BACKOFF = 30_000;
/** A stream that lasted this long was working, even if it had nothing to report. */
const HEALTHY_AFTER = 2000;
/** The server is asked to end a stream after up to twice this, so that watchers spread over its replicas. */
const SHORTEST_STREAM_SECONDS = 300;
/** Where the transport cannot stream, a list follows the last after this long, and later for a longer list. */
const POLL_INTERVAL = 1000;
const POLL_INTERVAL_PER_OBJECT = 2;

/**
 * Reports each object that exists, then "synced", then every change, through any outage. It reads only as fast as its
 * consumer does. Until "synced" it rejects for a fault that waiting cannot cure; afterwards it warns and tries again.
 */
export function watchObjects(api: WatchApi, collection: Collection, options: WatchOptions): Events {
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
  readonly #known: KnownObjects;
  readonly #stopping = new AbortController();
  /** Every change up to this resourceVersion has been reported. Undefined when a list is needed. */
  #version: string | undefined;
  #synced = false;
  /** Rounds in a row that got nowhere. */
  #setbacks = 0;
  #lastWarning: string | undefined;

  constructor(api: WatchApi, collection: Collection, { labelSelector, fieldSelector, signal }: WatchOptions) {
    this.#api = api;
    this.#collection = collection;
    this.#selectors = { labelSelector, fieldSelector };
    this.#signal = signal;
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
        await this.#api.pause(this.#delay(), this.#stopping.signal);
      }
      this.#signal?.throwIfAborted();
    } finally {
      stopListening();
    }
  }

  /** A list if one is needed, and then one stream. */
  async *#round(): Events {
    const resuming = this.#version !== undefined;
    let verb: "list" | "watch" = "list";
    this.#setbacks++;
    try {
      if (!resuming) yield* this.#list();
      verb = "watch";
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
  }

  async *#stream(resuming: boolean): Events {
    const path = collectionPath(this.#collection);
    const query = {
      ...this.#selectors,
      watch: "true",
      resourceVersion: this.#version,
      allowWatchBookmarks: "true",
      timeoutSeconds: String(Math.floor(SHORTEST_STREAM_SECONDS * (1 + Math.random()))),
    };
    const connection = new AbortController();
    const stopListening = onAbort(this.#stopping.signal, () => connection.abort());
    let openedAt = Infinity;
    try {
      this.#stopping.signal.throwIfAborted();
      const body = await this.#api.stream({ method: "GET", path, query, signal: connection.signal });
      if (resuming && (await this.#serverWentBack(path))) {
        this.#version = undefined;
        return;
      }
      openedAt = performance.now();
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
      if (performance.now() - openedAt > HEALTHY_AFTER) this.#markWorking();
      stopListening();
      connection.abort();
    }
  }

  /** A server that was restored from a backup accepts a watch from a version that it has not reached, and says nothing. */
  async #serverWentBack(path: string): Promise<boolean> {
    const query = { ...this.#selectors, limit: "1" };
    const { body } = await this.#api.send({ method: "GET", path, query, signal: this.#stopping.signal });
    return Number(metaText(body, "resourceVersion")) < Number(this.#version);
  }

  #read(label: string, line: string): ObjectEvent<JsonObject>[] {
    const event = parseEvent(line);
    const type = textMember(event, "type");
    const object = member(event, "object");
    if (!isObject(object)) {
      throw new ApiError(`${label}: a line of the stream is not an event.`, { status: 200, reason: "InvalidReply" });
    }
    if (type === "ERROR") {
      const status = typeof object.code === "number" ? object.code : 500;
      throw refusal(label, { status, headers: {}, body: stringifyJson(object) }, object);
    }
    const version = metaText(object, "resourceVersion") ?? this.#version;
    if (version !== this.#version) this.#markWorking();
    this.#version = version;
    if (type === "DELETED") return this.#known.remove(withType(object, this.#collection));
    return type === "ADDED" || type === "MODIFIED" ? this.#known.put(withType(object, this.#collection)) : [];
  }

  *#sync(): Generator<WatchEvent<JsonObject>> {
    if (this.#synced) return;
    this.#synced = true;
    yield { type: "synced" };
  }

  #markWorking(): void {
    this.#setbacks = 0;
    this.#lastWarning = undefined;
  }

  /** Prepares the next round, or throws if there is to be none. */
  #recover(error: unknown, verb: "list" | "watch"): void {
    if (!(error instanceof ApiError) || error.reason === "Closed") throw error;
    const expired = error.status === 410 || error.causes.some(({ reason }) => reason === "ResourceVersionTooLarge");
    // Watching again from the same version would meet the same line.
    const unreadable = error.reason === "InvalidReply" || error.reason === "OversizedReply";
    if (expired || unreadable) this.#version = undefined;
    if (expired) return;

    const problem = `Cannot ${verb} ${describeCollection(this.#collection)}.`;
    // A server that has never answered is as likely a wrong address as an outage.
    const mayPass = error.retryable && this.#api.hasAnswered;
    if (!this.#synced && !mayPass) throw error.status === 0 ? error : withAdvice(error, problem);
    const warning = `${problem} The watch goes on trying. ${error.message}`;
    if (warning !== this.#lastWarning) this.#api.warn(warning);
    this.#lastWarning = warning;
  }

  #delay(): number {
    if (this.#setbacks === 0)
      return this.#api.canStream ? 0 : POLL_INTERVAL + POLL_INTERVAL_PER_OBJECT * this.#known.size;
    const backoff = Math.min(FIRST_BACKOFF * 2 ** (this.#setbacks - 1), LONGEST_BACKOFF);
    return backoff * (0.5 + Math.random() / 2);
  }
}

/** The parser's error would quote the line, which may be a Secret. */
function parseEvent(line: string): Json {
  try {
    return parseJson(line);
  } catch {
    return null;
  }
}

/** As in `deployments.apps in the namespace prod`. */
function describeCollection({ apiVersion, plural, namespace }: Collection): string {
  const { group } = splitApiVersion(apiVersion);
  return `${plural}${group && `.${group}`}${namespace === undefined ? "" : ` in the namespace ${namespace}`}`;
}
