import { simulation } from "../../base/environment.js";

/** What `Date` shows. Each run puts its own clock here. */
export interface Calendar {
  now: () => number;
}

let lastCheck: Promise<unknown> = Promise.resolve();

/** Runs a check with `Date` on virtual time and real clusters barred. There is one `Date`, so checks take turns. */
export function withGlobals<Result>(check: (calendar: Calendar) => Promise<Result>): Promise<Result> {
  const result = lastCheck.then(async () => {
    // It may be a test runner's fake.
    const original = globalThis.Date;
    const calendar = { now: () => original.now() };
    const virtual = (globalThis.Date = dateOn(calendar, original));
    simulation.isRunning = true;
    try {
      return await check(calendar);
    } finally {
      simulation.isRunning = false;
      // For code that has kept a reference to it.
      calendar.now = () => original.now();
      if (globalThis.Date === virtual) globalThis.Date = original;
    }
  });
  lastCheck = result.catch(() => undefined);
  return result;
}

function dateOn(calendar: Calendar, original: DateConstructor): DateConstructor {
  const now = (): number => Math.floor(calendar.now());
  return new Proxy(original, {
    construct: (target, args, subclass) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], subclass) as Date,
    apply: () => new original(now()).toString(),
    get: (target, key) => (key === "now" ? now : (Reflect.get(target, key) as unknown)),
  });
}
