export type Cancel = () => void;

/** Time, as the parts of an operator see it. */
export interface Clock {
  /** In milliseconds. It never goes back. */
  now(): number;
  /** The time of day, which is only ever written, never compared. */
  date(): Date;
  after(delay: number, act: () => void): Cancel;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  date: () => new Date(),
  after(delay, act) {
    const timer = setTimeout(act, delay);
    return () => clearTimeout(timer);
  },
};

/** The time of day as a server wants a MicroTime: with six digits after the point. */
export function microTime(clock: Clock): string {
  return clock.date().toISOString().replace("Z", "000Z");
}

/** Whether a promise, which must not reject, resolves in time. */
export function endsWithin(clock: Clock, limit: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = clock.after(limit, () => resolve(false));
    void promise.then(() => {
      cancel();
      resolve(true);
    });
  });
}
