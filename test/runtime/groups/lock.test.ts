import { createApplier, type Transport } from "gen-applyconfig";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { expect, test } from "vitest";
import { ENVIRONMENT } from "../../../src/base/environment.js";
import { systemRandom } from "../../../src/base/random.js";
import { Link } from "../../controller/link.js";
import { ManualClock, settle } from "../../controller/manual-clock.js";

function setUp() {
  const clock = new ManualClock();
  const cluster = createFakeCluster({ kinds: [ConfigMap] });
  /** A process that applies a set of these names. `ended` says when and how it did. */
  function run(transport: Transport, names: string[], signal?: AbortSignal) {
    const environment = { [ENVIRONMENT]: { clock, random: systemRandom } };
    const applier = createApplier({
      fieldManager: "app",
      transport,
      retry: false,
      timeout: 1e9,
      onWarning() {},
      ...environment,
    });
    const state: { ended?: [number, string] } = {};
    applier
      .applyAll(
        names.map((name) => ConfigMap(name, "prod")),
        { prune: { applySet: "web", namespace: "prod" }, concurrency: 1, signal },
      )
      .then(
        () => (state.ended = [clock.now(), "done"]),
        (error) => (state.ended = [clock.now(), error.message]),
      );
    return state;
  }
  /** A link on which the reply to the first apply of a member waits until `resume` is called. */
  function stalling() {
    const link = new Link(cluster);
    const { promise, resume } = deferred();
    link.after = (request) => request === "PATCH configmaps/a" && promise;
    return { link, resume };
  }
  return { clock, cluster, run, stalling, stored: () => cluster.list(ConfigMap).map(({ metadata }) => metadata.name) };
}

function deferred() {
  let resume = () => {};
  return { promise: new Promise<void>((resolve) => (resume = resolve)), resume: () => resume() };
}

test("a run that lives holds the set for as long as it takes", async () => {
  const { clock, cluster, run, stalling, stored } = setUp();
  const { link, resume } = stalling();
  const first = run(link, ["a", "b"]);
  await settle();
  const second = run(cluster, ["c"]);
  await clock.advance(100_000);
  expect([second.ended, stored()]).toEqual([undefined, ["a"]]);
  resume();
  await clock.advance(2000);
  expect([first.ended?.[1], second.ended?.[1], stored(), clock.timers]).toEqual(["done", "done", ["c"], 0]);
});

test("one that is cut off blocks the next for under 30 s, and writes no more when it is back", async () => {
  const { clock, cluster, run, stalling, stored } = setUp();
  const { link, resume } = stalling();
  const first = run(link, ["a", "b"]);
  await settle();
  link.isCut = true;
  const second = run(cluster, ["c"]);
  await clock.advance(30_000);
  expect(second.ended?.[0]).toBeGreaterThan(20_000);
  link.isCut = false;
  resume();
  await clock.advance(10_000);
  expect([first.ended?.[1], second.ended?.[1], stored()]).toEqual([
    expect.stringContaining("Another run has taken over"),
    "done",
    ["c"],
  ]);
});

test("one that is aborted rejects only once it has unlocked the set, since its process may then end", async () => {
  const { clock, run, stalling } = setUp();
  const [aborting, { link }] = [new AbortController(), stalling()];
  const first = run(link, ["a", "b"], aborting.signal);
  await settle();
  const { promise, resume } = deferred();
  link.after = () => promise;
  aborting.abort(new Error("Stopped."));
  await settle();
  expect(first.ended).toBeUndefined();
  resume();
  await settle();
  expect([first.ended, clock.timers]).toEqual([[0, "Stopped."], 0]);
});

test("one that is aborted unlocks the set", async () => {
  const { clock, cluster, run, stalling } = setUp();
  const aborting = new AbortController();
  run(stalling().link, ["a", "b"], aborting.signal);
  await settle();
  aborting.abort();
  await settle();
  const second = run(cluster, ["c"]);
  await clock.advance(0);
  expect(second.ended).toEqual([0, "done"]);
});
