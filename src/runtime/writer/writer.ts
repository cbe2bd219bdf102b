import type { Resource } from "../../cluster/discovery.js";
import { objectKey, type Identity } from "../../cluster/identity.js";
import type { Locator } from "../../cluster/locator.js";
import type { ObjectRef } from "../../cluster/objects.js";
import { abortable } from "../../cluster/shared-lookup.js";
import { KeyedQueue } from "./keyed-queue.js";
import { Turn, type TurnOptions, type TurnParts } from "./turn.js";

type Task<Result> = (turn: Turn) => Promise<Result>;

/** The only way to a write. Tasks on one object run in the order of their calls, each with its retries. */
export class Writer {
  readonly #parts: TurnParts;
  readonly #locator: Locator;
  readonly #queue = new KeyedQueue();
  /** Locating may take a request, so objects of one name queue for that too, or a later call could overtake. */
  readonly #locating = new KeyedQueue();

  constructor(parts: TurnParts, locator: Locator) {
    this.#parts = parts;
    this.#locator = locator;
  }

  /** For an object whose place is known. */
  at<Result>(ref: ObjectRef, options: TurnOptions, task: Task<Result>): Promise<Result> {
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
    options: TurnOptions,
    task: Task<Result>,
  ): Promise<Result> {
    const { apiVersion, kind, name, namespace } = identity;
    if (resource?.namespaced && namespace !== undefined && this.#locating.isIdle) {
      return this.at({ apiVersion, kind, plural: resource.plural, name, namespace }, options, task);
    }
    const admitted = this.#locating.run(`${kind} ${name}`, async () => {
      const ref = await this.#locator.locate(identity, resource, options.signal);
      return { result: this.at(ref, options, task) };
    });
    const finished = admitted.then(({ result }) => result);
    return abortable(finished, options.signal);
  }

  /** The uid that an object had when this applier last wrote it. */
  uidOf(identity: Identity): string | undefined {
    return this.#parts.log.uidOf(objectKey(identity));
  }
}
