import { InvalidConfigError } from "../../base/invalid-config-error.js";

/** Their target is a write, as in `Deployment/prod/web#2`: the step's second to that object. */
export const AT_WRITES = ["crash-before", "crash-after", "lost-reply", "refused", "next-step"] as const;
/** Their target is a kind. After `lag` its events come one by one, and after `gap` the watch has expired. */
export const OF_WATCHES = ["lag", "gap"] as const;
/**
 * `down`: the step comes while no operator runs. `hurry`: the next step comes before the operator is back, or the lag is
 * over. `last-only`: no operator runs until after this step. `skip` is no fault, but leaves the step out of a story.
 */
const OF_STEPS = ["down", "hurry", "restart", "new-leader", "last-only", "skip"] as const;

export type FaultType = (typeof AT_WRITES | typeof OF_WATCHES | typeof OF_STEPS)[number];

export interface Fault {
  /** Counts from 1. */
  readonly step: number;
  readonly type: FaultType;
  readonly target?: string | undefined;
}

/** All that sets a run apart from the one with no fault. */
export type Plan = readonly Fault[];

const NO_FAULT = "no-fault";

/** Numbers the writes of one step. */
export class WriteNumbers {
  readonly #counts = new Map<string, number>();

  /** `label` is as in `Deployment prod/web`. */
  next(label: string, subresource: string | undefined): string {
    const place = encodeURI([label.replace(" ", "/"), subresource].filter(Boolean).join("/").toWellFormed());
    const count = (this.#counts.get(place) ?? 0) + 1;
    this.#counts.set(place, count);
    return `${place}#${count}`;
  }
}

export function isAtWrite({ type }: Pick<Fault, "type">): boolean {
  return AT_WRITES.some((each) => each === type);
}

export function isOfWatch({ type }: Pick<Fault, "type">): boolean {
  return OF_WATCHES.some((each) => each === type);
}

export function isSkip({ type }: Fault): boolean {
  return type === "skip";
}

export function formatPlan(plan: Plan): string {
  const faults = plan.toSorted((a, b) => a.step - b.step);
  return faults.map(({ step, type, target }) => [step, type, target].filter(Boolean).join(":")).join(" ") || NO_FAULT;
}

export function parsePlan(text: string, steps: number): Plan {
  if (text === NO_FAULT) return [];
  const words = text.trim().split(/\s+/);
  return words.map((word) => {
    const [, step = "", name, target] = /^([1-9]\d*):([a-z-]+)(?::(.+))?$/.exec(word) ?? [];
    const type = [...AT_WRITES, ...OF_WATCHES, ...OF_STEPS].find((each) => each === name);
    if (!type || (isAtWrite({ type }) || isOfWatch({ type })) !== (target !== undefined)) {
      throw new InvalidConfigError("replay", 'expected what a failure has printed, as in "2:lag:Deployment".');
    }
    if (Number(step) > steps) throw new InvalidConfigError("replay", `it names step ${step}, of ${steps}.`);
    return { step: Number(step), type, target };
  });
}
