import { onAbort } from "../../../base/abort.js";
import { LONGEST_TIMER } from "../../../base/arguments.js";
import type { Cancel } from "../../../base/clock.js";
import type { JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import { asPartialMetadata, withManagedFields, withMetadata } from "../objects/metadata.js";
import { badRequest, notModelled, Refusal } from "../refusal.js";
import { readAs, type Change, type Stored } from "../store/store.js";
import { isSet, type Call } from "./call.js";
import { readSelection, select, type Selection } from "./selection.js";
import type { ServerState } from "./state.js";

/** As on a server. It also tells a client that a quiet connection is alive. */
const BOOKMARK_INTERVAL = 60_000;
const CHUNK_CHARACTERS = 65_536;

interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR";
  readonly object: JsonObject;
}

/** Events are worked out as they are read, so a write never pays for a watch, nor fails because of one. */
type Pending = () => WatchEvent | undefined;

/** The body of one watch. It holds every change from the moment it is made, however late it is read. */
export class Watch implements AsyncIterable<Uint8Array> {
  readonly #state: ServerState;
  readonly #call: Call;
  readonly #selection: Selection;
  readonly #signal: AbortSignal | undefined;
  readonly #cleanUps: (() => void)[] = [];
  #pending: Pending[] = [];
  #ended = false;
  #wake: (() => void) | undefined;

  constructor(state: ServerState, call: Call, signal: AbortSignal | undefined) {
    this.#state = state;
    this.#call = call;
    this.#selection = readSelection(state.catalog, call);
    this.#signal = signal;
    const version = call.query.get("resourceVersion") ?? "";
    if (!/^\d*$/.test(version)) throw badRequest(`invalid resource version ${JSON.stringify(version)}`);
    if (isSet(call.query, "sendInitialEvents")) throw notModelled("streaming lists");
    this.#follow();
    this.#catchUp(Number(version));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    try {
      while (!this.#signal?.aborted) {
        if (this.#pending.length === 0) {
          if (this.#ended) return;
          await new Promise<void>((resolve) => (this.#wake = resolve));
        }
        for (const chunk of chunksOf(this.#pending.splice(0))) {
          if (this.#signal?.aborted) return;
          yield chunk;
        }
      }
    } finally {
      this.#end();
    }
  }

  /** Subscribes to all that adds an event or ends the watch. No timer keeps the process alive. */
  #follow(): void {
    const unsubscribe = this.#state.history.subscribe(this.#selection.scope, {
      onChange: (change) => this.#add(() => this.#eventOf(change)),
      onEnd: (refusal) => this.#end(refusal),
    });
    const stopListening = onAbort(this.#signal, () => this.#end());
    const { clock } = this.#state.store.environment;
    const after = (delay: number, act: () => void): Cancel => clock.after(delay, act, { background: true });
    const bookmark = (): void => {
      this.#addBookmark();
      cancelBookmark = after(BOOKMARK_INTERVAL, bookmark);
    };
    let cancelBookmark = after(BOOKMARK_INTERVAL, bookmark);
    this.#cleanUps.push(unsubscribe, stopListening, () => cancelBookmark());
    const timeOut = (): void => {
      this.#addBookmark();
      this.#end();
    };
    const seconds = Number(this.#call.query.get("timeoutSeconds"));
    if (seconds > 0) this.#cleanUps.push(after(Math.min(seconds * 1000, LONGEST_TIMER), timeOut));
  }

  /** Adds what has happened since a revision. Since 0, every object has been added. */
  #catchUp(revision: number): void {
    const { store, history } = this.#state;
    try {
      this.#pending =
        revision === 0
          ? select(store, this.#selection).map((stored) => () => this.#event("ADDED", stored))
          : history.changesAfter(revision, this.#selection.scope).map((change) => () => this.#eventOf(change));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#end(error);
    }
  }

  /** An object that leaves the selection is deleted as far as this watch knows, and is shown as it last matched. */
  #eventOf({ before, after, revision }: Change): WatchEvent | undefined {
    const matched = before && this.#selection.matches(before);
    if (after && this.#selection.matches(after)) return this.#event(matched ? "MODIFIED" : "ADDED", after);
    if (!matched) return undefined;
    const object = withMetadata(before.object, { resourceVersion: String(revision) });
    return this.#event("DELETED", { ...before, object });
  }

  #event(type: WatchEvent["type"], stored: Stored): WatchEvent {
    const object = withManagedFields(readAs(this.#call.kind, stored));
    return { type, object: this.#call.metadataOnly ? asPartialMetadata(object) : object };
  }

  #addBookmark(): void {
    const { kind, query, metadataOnly } = this.#call;
    if (!isSet(query, "allowWatchBookmarks")) return;
    const resourceVersion = String(this.#state.store.revision);
    const object = { kind: kind.kind, apiVersion: kind.apiVersion, metadata: { resourceVersion } };
    this.#add(() => ({ type: "BOOKMARK", object: metadataOnly ? asPartialMetadata(object) : object }));
  }

  #add(event: Pending): void {
    this.#pending.push(event);
    this.#wake?.();
  }

  #end(refusal?: Refusal): void {
    if (refusal) this.#add(() => ({ type: "ERROR", object: refusal.status }));
    this.#ended = true;
    for (const cleanUp of this.#cleanUps.splice(0)) cleanUp();
    this.#wake?.();
  }
}

function* chunksOf(events: readonly Pending[]): Generator<Uint8Array> {
  let text = "";
  for (const pending of events) {
    const event = resolve(pending);
    if (event) text += `${stringifyJson({ type: event.type, object: event.object })}\n`;
    if (text.length < CHUNK_CHARACTERS) continue;
    yield Buffer.from(text);
    text = "";
  }
  if (text) yield Buffer.from(text);
}

function resolve(pending: Pending): WatchEvent | undefined {
  try {
    return pending();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { type: "ERROR", object: error.status };
  }
}
