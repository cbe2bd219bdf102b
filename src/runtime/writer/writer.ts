import { abortable } from "../../base/abort.js";
import type { Resource } from "../../cluster/discovery.js";
import { objectKey, type Identity } from "../../cluster/identity.js";
import type { ObjectRef } from "../../cluster/objects.js";
import type { WriteSettings } from "../intent/options.js";
import type { Observer } from "./observer.js";
import { Turn, type TurnParts } from "./turn.js";

type Task<Result> = (turn: Turn) => Promise<Result>;

/** The only way to a write. Tasks on one object run in the order of their calls, each with its retries. */
export class Writer {
  readonly #parts: TurnParts;
  readonly #queue: KeyedQueue;
  /** Locating may take a request, so objects of one name queue for that too, or a later call could overtake. */
  readonly #locating: KeyedQueue;

  constructor(parts: TurnParts, queue = new KeyedQueue(), locating = new KeyedQueue()) {
    this.#parts = parts;
    this.#queue = queue;
    this.#locating = locating;
  }

  /** The same writer, except that one more observer is told what is written through it. */
  observedBy(observer: Observer): Writer {
    const parts = { ...this.#parts, observers: [...this.#parts.observers, observer] };
    return new Writer(parts, this.#queue, this.#locating);
  }

  /** For an object whose place is known. */
  at<Result>(ref: ObjectRef, options: WriteSettings, task: Task<Result>): Promise<Result> {
    const turn = new Turn(this.#parts, ref, options);
    const start = async (): Promise<Result> => {
      turn.signal?.throwIfAborted();
      return await task(turn);
    };
    return abortable(this.#queue.run(turn.key, start), turn.signal);
  }

  /** The server is asked where the object lives only if `resource` is not known. */
  inTurn<Result>(
    identity: Identity,
    resource: Resource | undefined,
    options: WriteSettings,
    task: Task<Result>,
  ): Promise<Result> {
    const { apiVersion, kind, name, namespace } = identity;
    if (resource?.namespaced && namespace !== undefined && this.#locating.isIdle) {
      return this.at(
        { apiVersion, kind, plural: resource.plural, name, namespace, schema: resource.schema },
        options,
        task,
      );
    }
    const admitted = this.#locating.run(`${kind} ${name}`, async () => {
      const ref = await this.#parts.discovery.locate(identity, resource, options.signal);
      return { result: this.at(ref, options, task) };
    });
    const finished = admitted.then(({ result }) => result);
    return abortable(finished, options.signal);
  }

  /** The uid that an object had when this applier last wrote it. */
  uidOf(identity: Identity): string | undefined {
    return this.#parts.log.uidOf(objectKey(identity));
  }

  /** The version that this applier's last write gave an object. */
  versionOf(identity: Identity): string | undefined {
    return this.#parts.log.versionOf(objectKey(identity));
  }
}

/** Runs tasks that share a key one after another, in the order given. Nothing is kept for an idle key. */
class KeyedQueue {
  readonly #tails = new Map<string, Promise<void>>();

  get isIdle(): boolean {
    return this.#tails.size === 0;
  }

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = this.#tails.get(key)?.then(task) ?? task();
    const release = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = result.then(release, release);
    this.#tails.set(key, tail);
    return result;
  }
}
