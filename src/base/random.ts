/** The only source of chance for the runtime, the controller and the fake cluster, so that a test can seed it. */
export interface Random {
  /** From 0 up to, but not including, 1. */
  fraction(): number;
  uuid(): string;
}

export const systemRandom: Random = { fraction: () => Math.random(), uuid: () => crypto.randomUUID() };

/** Between half of a delay and all of it, so that clients which failed together do not retry together. */
export function withJitter(random: Random, delay: number): number {
  return delay * (0.5 + random.fraction() / 2);
}
