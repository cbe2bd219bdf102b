// Which faults to try.
import { AT_WRITES, formatPlan, OF_WATCHES, type Fault, type Plan } from "./faults.js";
import type { Reference } from "./reference.js";
import { seededRandom } from "./seeded-random.js";
import { OUTSIDE } from "./state/ignored.js";

const MOST_FAULTS = 5;
/** A small scenario has few combinations. After so many that were tried before, there are taken to be no others. */
const MOST_REPEATS = 1000;

/** The plainest come first, so that they tell the story if several can. */
export function singleFaults(reference: Reference): Plan[] {
  const steps = [...reference.checkpoints.keys()];
  const { watchedKinds, hasLease } = reference.run.network;
  const kinds = [...watchedKinds];
  const forEachStep = (plans: (step: number) => Plan[]): Plan[] => steps.flatMap(plans);
  const atWrites = (step: number, type: Fault["type"]): Plan[] =>
    reference
      .writesOf(step)
      // A call of the model is not a request, so all that can be done to it is to crash once it has had its effect.
      .filter((target) => type === "crash-after" || !target.startsWith(`${OUTSIDE}#`))
      .map((target) => [{ step, type, target }]);
  const lags = (step: number): Plan[] => kinds.map((target) => [{ step, type: "lag", target }]);
  const down = (step: number): Plan => [{ step, type: "down" }];
  const isOvertaken = (step: number): boolean => reference.mayComeEarly(step + 1);
  const hasHistory = (step: number): boolean =>
    reference.setting.scenario.history && step > 1 && steps.slice(0, step - 1).every(isOvertaken);

  return [
    ...forEachStep((step) => [[{ step, type: "restart" }]]),
    ...forEachStep((step) => (hasLease ? [[{ step, type: "new-leader" }]] : [])),
    ...AT_WRITES.flatMap((type) => (type === "next-step" ? [] : forEachStep((step) => atWrites(step, type)))),
    ...forEachStep((step) => [...lags(step), down(step)]),
    ...forEachStep((step) => (hasHistory(step) ? [[{ step, type: "last-only" }]] : [])),
    ...steps.filter(isOvertaken).flatMap((step): Plan[] => {
      const races = atWrites(step, "next-step");
      // A step's own event may well come later than the replies that already show it.
      const edited = reference.run.effects.get(step + 1)?.[0]?.key.split(" ")[0];
      const late = lags(step + 1).filter(([lag]) => lag?.target === edited);
      const unready = [down(step), ...atWrites(step, "crash-after"), ...lags(step)];
      return [
        ...unready.map((plan): Plan => [...plan, { step, type: "hurry" }]),
        ...races,
        ...late.flatMap((lag) => races.map((race) => [...race, ...lag])),
      ];
    }),
  ];
}

/** Different plans, of two or more single faults each. */
export function* combinations(reference: Reference, singles: readonly Plan[]): Generator<Plan> {
  const { runs, seed } = reference.setting.scenario;
  const random = seededRandom(seed);
  const below = (limit: number): number => Math.floor(random.fraction() * limit);
  const pick = <Item>(items: readonly Item[]): Item => items[below(items.length)] as Item;
  /** A write may come a second time after a fault, and a watch that lags may expire. */
  const varied = (fault: Fault): Fault => {
    if (fault.type === "lag") return { ...fault, type: pick(["lag", ...OF_WATCHES]) };
    const target = below(4) > 0 ? fault.target : fault.target?.replace(/\d+$/, (number) => `${Number(number) + 1}`);
    return { ...fault, target };
  };
  const tried = new Set(singles.map(idOf));
  for (let count = 0, repeats = 0; count < runs && repeats < MOST_REPEATS;) {
    const first = pick(singles);
    // Faults that are close together are the ones that can add up to more.
    const step = first[0]?.step ?? 1;
    const near = singles.filter(([fault]) => fault?.step === step || fault?.step === step + 1);
    const others = Array.from({ length: 1 + below(MOST_FAULTS - 1) }, () => pick(below(4) > 0 ? near : singles));
    const faults = [...first, ...others.flat()].map(varied);
    const plan = [...new Map(faults.map((fault) => [formatPlan([fault]), fault])).values()];
    repeats = tried.has(idOf(plan)) ? repeats + 1 : 0;
    if (repeats > 0) continue;
    tried.add(idOf(plan));
    count++;
    yield plan;
  }
}

function idOf(plan: Plan): string {
  return formatPlan(plan).split(" ").sort().join(" ");
}
