// A reconcile's write may wake another reconcile, whose write wakes the first. If each writes something new, such as
// the time, that never ends. So each reconcile inherits the chain of writes that led to it, unless anything else did.
import { backoffDelay, type Backoff } from "../../base/clock.js";
import { firstFew } from "../../base/messages.js";
import { printable } from "../../base/printable.js";
import { describeObject, metaText, objectKey } from "../../cluster/identity.js";
import type { ObjectRef } from "../../cluster/objects.js";
import { identityOf } from "../../runtime/intent/live-object.js";
import type { Write } from "../../runtime/writer/observer.js";
import type { Change } from "../cache/cache.js";
import { differingPaths, untyped } from "../objects.js";

/** Fewer rounds than this may be two controllers that work through the steps of something. */
const ROUNDS_OF_A_LOOP = 20;
/** The most writes that one round may have. */
const LONGEST_ROUND = 10;
const BACKOFF: Backoff = { first: 1000, longest: 30_000 };
const MAX_NAMED = 10_000;

/** Writes of which each woke the reconcile that made the next. */
interface Chain {
  /** The last few, latest first. `changes` is worked out only once it may be needed. */
  readonly writes: readonly { readonly object: string; readonly changes?: string | undefined }[];
  /** How many writes in a row were to an object that the chain had just been to. */
  readonly repeats: number;
}

/** What woke a reconcile. A change is known to be ours only once the reply to its write has come. */
export interface Origin {
  chain?: Chain;
}

export const FROM_OUTSIDE: Origin = Object.freeze({});

/** Names and slows a loop that is fed only by the operator's own writes. */
export class Loops {
  /** Writes that were part of a loop. */
  count = 0;
  readonly #warn: (message: string) => void;
  /** For each object that is being written, the changes that have been seen meanwhile. */
  readonly #writing = new Map<string, Map<Change, Origin>>();

  /** The objects of each loop that has been named. */
  readonly #named = new Set<string>();

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  /** Call the result once the write has ended, however that was. */
  willWrite(ref: ObjectRef): () => void {
    const [key, seen] = [objectKey(ref), new Map<Change, Origin>()];
    this.#writing.set(key, seen);
    return () => void (this.#writing.get(key) === seen && this.#writing.delete(key));
  }

  /** The cache announces an own write before its reconcile hears of the reply. */
  originOf(change: Change): Origin {
    const object = change.after ?? change.before;
    const seen = object && this.#writing.size > 0 && this.#writing.get(objectKey(identityOf(untyped(object))));
    if (!seen) return FROM_OUTSIDE;
    const origin = seen.get(change) ?? {};
    seen.set(change, origin);
    return origin;
  }

  /** Takes in a write by a reconcile that had these origins. It gives the milliseconds to wait before the next reconcile. */
  wrote({ ref, after }: Write, origins: readonly Origin[]): number {
    const object = objectKey(ref);
    const seen = [...(this.#writing.get(object) ?? [])];
    this.#writing.delete(object);
    const [change, origin] =
      seen.find(([it]) => it.after?.metadata.resourceVersion === metaText(after, "resourceVersion")) ?? [];
    if (!change || !origin) return 0;
    const { writes = [], repeats: earlier = 0 } = longestChain(origins) ?? {};
    const length = writes.findIndex((write) => write.object === object) + 1;
    const repeats = length > 0 ? earlier + 1 : 0;
    const changes = repeats > LONGEST_ROUND ? describeChange(ref, change) : undefined;
    origin.chain = { writes: [{ object, changes }, ...writes].slice(0, LONGEST_ROUND), repeats };
    const rounds = Math.floor(repeats / Math.max(length, 1));
    if (rounds < ROUNDS_OF_A_LOOP) return 0;
    this.count++;
    this.#name(origin.chain.writes.slice(0, length).reverse());
    return backoffDelay(BACKOFF, rounds - ROUNDS_OF_A_LOOP);
  }

  #name(round: Chain["writes"]): void {
    const key = round
      .map(({ object }) => object)
      .sort()
      .join();
    if (this.#named.has(key)) return;
    if (this.#named.size >= MAX_NAMED) this.#named.clear();
    this.#named.add(key);
    const writes = round.map(({ changes }) => changes).join(", then ");
    const cure =
      "Write only what follows from the inputs, and no time or counter. Until then, the operator slows down for these.";
    this.#warn(`The operator's own writes keep waking it: ${writes}, ${ROUNDS_OF_A_LOOP} times over. ${cure}`);
  }
}

/** Undefined unless every origin is a write of ours. */
function longestChain(origins: readonly Origin[]): Chain | undefined {
  const chains = origins.flatMap(({ chain }) => chain ?? []);
  return chains.length === origins.length ? chains.sort((a, b) => b.repeats - a.repeats)[0] : undefined;
}

function describeChange(ref: ObjectRef, { before, after }: Change): string {
  if (!before || !after) return `the ${after ? "creation" : "deletion"} of ${describeObject(ref)}`;
  const paths = differingPaths(ref.schema, untyped(before), untyped(after));
  return `${printable(firstFew(paths, 5).join(", "))} of ${describeObject(ref)}`;
}
