import { expect, test } from "vitest";
import { Queue, type Next } from "../../src/controller/loop/queue.js";
import { ManualClock, settle } from "./manual-clock.js";

function setUp(work: (key: string) => Next | Promise<Next> = () => undefined, concurrency = 1) {
  const clock = new ManualClock();
  const runs: string[] = [];
  const queue = new Queue({
    clock,
    concurrency,
    async work(key) {
      runs.push(`${key}@${clock.now()}`);
      return work(key);
    },
  });
  queue.open([]);
  const taking = (duration: number) => new Promise<undefined>((end) => clock.after(duration, () => end(undefined)));
  return { clock, queue, runs, taking };
}

test("holds a key once, and puts changes ahead of the backlog", async () => {
  const { queue, runs } = setUp();
  queue.open(["a", "b", "c"]);
  for (const key of ["c", "d", "c"]) queue.add(key);
  expect(queue.depth).toBe(4);
  await settle();
  expect(runs).toEqual(["c@0", "d@0", "a@0", "b@0"]);
});

test("runs a key again if it was added while running, and never twice at once", async () => {
  const { clock, queue, runs, taking } = setUp(() => taking(100), 2);
  queue.add("a");
  await settle();
  for (const key of ["a", "a", "b", "c"]) queue.add(key);
  await clock.advance(500);
  expect(runs).toEqual(["a@0", "b@0", "c@100", "a@100"]);
});

test("retries after 5 ms, doubling up to 1,000 s, and starts over after a success", async () => {
  let next: Next = "retry";
  const { clock, queue, runs } = setUp(() => next);
  queue.add("a");
  await clock.advance(4_000_000);
  const times = runs.map((run) => Number(run.slice(2)));
  const delays = times.slice(1).map((time, index) => time - times[index]!);
  expect([delays.slice(0, 3), delays.slice(-3)]).toEqual([
    [5, 10, 20],
    [655_360, 1_000_000, 1_000_000],
  ]);
  for (next of [undefined, "retry"] as const) {
    queue.add("a");
    await settle();
  }
  await clock.advance(5);
  expect(runs.slice(-3)).toEqual(["a@4000000", "a@4000000", "a@4000005"]);
});

test("a change replaces a run that was asked for later", async () => {
  const { clock, queue, runs } = setUp(() => 100);
  queue.add("a");
  await clock.advance(150);
  queue.add("a");
  await clock.advance(100);
  expect(runs).toEqual(["a@0", "a@100", "a@150", "a@250"]);
});

test("nothing starves, whatever the mix of changes, retries and requeues", async () => {
  const nextOf = (key: string) => (key.startsWith("failing") ? "retry" : key.startsWith("hot") ? undefined : 2000);
  const { clock, queue, runs, taking } = setUp(async (key) => {
    if (key.startsWith("hot")) queue.add(key);
    await taking(100);
    return nextOf(key);
  });
  const names = (prefix: string, length: number) => Array.from({ length }, (_, index) => `${prefix}${index}`);
  const backlog = [...names("failing", 3), ...names("periodic", 60)];
  queue.open(backlog);
  for (const key of names("hot", 3)) queue.add(key);
  await clock.advance(70_000);
  const timesOf = (key: string) => runs.filter((run) => run.startsWith(`${key}@`)).length;
  expect(backlog.filter((key) => timesOf(key) < 2)).toEqual([]);
  expect(timesOf("hot0")).toBeGreaterThan(100);
});

test("slow work keeps its place", async () => {
  const { clock, queue, runs, taking } = setUp(() => taking(60_000), 2);
  for (const key of ["a", "b", "c"]) queue.add(key);
  await clock.advance(100_000);
  expect(runs).toEqual(["a@0", "b@0", "c@60000"]);
});

test("a held key waits, unless it is released", async () => {
  const { clock, queue, runs } = setUp();
  for (const key of ["a", "b"]) queue.hold(key, 300);
  queue.release("b");
  for (const key of ["a", "b"]) queue.add(key);
  await clock.advance(1000);
  expect(runs).toEqual(["b@0", "a@300"]);
});

test("closing drops what waits, and opening again does not double what still runs", async () => {
  const { clock, queue, runs, taking } = setUp(() => taking(100), 2);
  queue.add("a");
  await settle();
  queue.add("b");
  queue.close();
  queue.add("c");
  queue.open(["a"]);
  await clock.advance(500);
  expect([runs, clock.timers]).toEqual([["a@0", "a@100"], 0]);
});
