import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `check` gives something truthy. The limit is generous, for loaded machines. */
export async function poll<T>(what: string, check: () => T | Promise<T>, limit = 180_000): Promise<NonNullable<T>> {
  const deadline = performance.now() + limit;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(100);
  }
}
