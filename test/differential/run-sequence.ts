import type { Send } from "../testing/servers.js";
import { Random } from "./random.js";
import { Sequence } from "./sequence.js";
import { SkipCheck } from "./skip-check.js";
import type { Subject } from "./subject.js";
import { Twins } from "./twins.js";

const STEPS = 7;

export interface Outcome {
  readonly counts: Twins["counts"] & SkipCheck["counts"];
  /** A disagreement or a wrong skip, with the requests that led to it. */
  readonly failure?: { readonly error: unknown; readonly history: readonly string[] };
}

/** Runs the sequence that a seed stands for, on an object called `name`. */
export async function runSequence(subject: Subject, real: Send, seed: number, name: string): Promise<Outcome> {
  const random = new Random(seed);
  const twins = new Twins(subject, real, name);
  const sequence = new Sequence(subject, twins, random);
  const skips = new SkipCheck(subject, twins, real, random);
  const counts = () => ({ ...twins.counts, ...skips.counts });
  try {
    for (let step = 0; step < STEPS; step++) {
      await sequence.step((intent, force) => skips.apply(intent, force));
      await skips.reconcile(sequence.intents);
    }
    return { counts: counts() };
  } catch (error) {
    return { counts: counts(), failure: { error, history: twins.history } };
  }
}
