import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { Role } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect } from "vitest";
import { UnsupportedServerError, type Applier, type Transport } from "../../src/index.js";
import { Trait } from "./kinds.js";
import { managersOf, ownedBy, type Scenario, type World } from "./world.js";

interface Job {
  /** Makes the starting state under a fresh name, and returns the job. */
  setUp(name: string): Promise<(applier: Applier) => Promise<unknown>>;
  /** A foreign write that must survive. */
  disturb(name: string, key: string): Promise<unknown>;
  check(name: string, foreignKeys: string[]): Promise<void>;
}

/**
 * Runs a job once for each of its requests, crashing after the server has acted on that one, and then again to the
 * end. Then it does all that once more, with a foreign write ahead of each of the first requests.
 */
async function interruptEverywhere(world: World, job: Job): Promise<void> {
  let crashes = 0;
  for (const raced of [false, true]) {
    for (let limit = 1, finished = false; !finished; limit++) {
      const name = `run-${raced}-${limit}`;
      const run = await job.setUp(name);
      const foreignKeys: string[] = [];
      let count = 0;
      const transport: Transport = {
        async request(request) {
          const number = ++count;
          if (number > limit) throw new Error("crashed");
          if (raced && number <= 6) await job.disturb(name, foreignKeys[foreignKeys.push(`k${number}`) - 1]!);
          const response = await world.transport.request(request);
          if (number === limit) throw new Error("crashed");
          return response;
        },
      };
      const error = await run(world.applier("app", { transport, retry: false })).then(
        () => undefined,
        (reason) => reason,
      );
      if (error instanceof UnsupportedServerError) throw error;
      finished = count < limit;
      if (finished) expect(error).toBeUndefined();
      else crashes++;
      await run(world.applier("app"));
      await job.check(name, foreignKeys);
    }
  }
  expect(crashes).toBeGreaterThan(3);
}

const entriesOf = (keys: string[]) => Object.fromEntries(keys.map((key) => [key, "x"]));

export const interruptions: Scenario[] = [
  ...["old", "before-first-apply"].map((former): Scenario => ({
    topic: "migration",
    title: `migrating from ${former} survives crashes and races`,
    run: (world) =>
      interruptEverywhere(world, {
        async setUp(name) {
          let live = await world.create(ConfigMap, { metadata: { name }, data: { keep: "1", drop: "2" } }, "old");
          if (former !== "old") live = await world.update(ConfigMap, name, { metadata: { managedFields: [{}] } });
          return (applier) => applier.migrate(ConfigMap, live, { from: [former] });
        },
        disturb: (name, key) => world.update(ConfigMap, name, { data: { [key]: "x" } }),
        async check(name, foreignKeys) {
          const live = await world.read(ConfigMap, name);
          expect(live.data).toEqual({ keep: "1", drop: "2", ...entriesOf(foreignKeys) });
          expect(ownedBy(live, "app")).toEqual(expect.arrayContaining(["data.keep", "data.drop"]));
          expect(ownedBy(live, former)).toEqual([]);
          if (former === "old") expect(ownedBy(live, "someone")).toEqual(foreignKeys.map((key) => `data.${key}`));
        },
      }),
  })),
  {
    topic: "releasing a field",
    title: "releasing survives crashes and races",
    run: (world) =>
      interruptEverywhere(world, {
        async setUp(name) {
          const { object } = await world
            .applier("app")
            .apply(world.web("web:1", name).merge({ spec: { replicas: 5 } }));
          return (applier) => applier.release(Deployment, object, ["spec.replicas"]);
        },
        disturb: (name, key) => world.update(Deployment, name, { metadata: { labels: { [key]: "x" } } }),
        async check(name, foreignKeys) {
          const { object } = await world.applier("app").apply(world.web("web:1", name));
          expect([object.spec?.replicas, object.metadata.generation]).toEqual([5, 1]);
          expect(object.metadata.labels ?? {}).toEqual(entriesOf(foreignKeys));
        },
      }),
  },
  ...["the same set", "a smaller set"].map((second): Scenario => ({
    topic: "pruning",
    title: `after a crash or a race, ${second} leaves no orphan`,
    run(world) {
      const { ns } = world;
      const prune = (applySet: string) => ({ prune: { applySet, namespace: ns }, concurrency: 1 });
      const kept = (name: string) => ConfigMap(name, ns).withData({ a: "1" });
      return interruptEverywhere(world, {
        async setUp(name) {
          await world.applier("app").applyAll([kept(name), Role(name, ns)], prune(name));
          let runs = 0;
          const configs = () =>
            runs++ > 0 && second === "a smaller set" ? [kept(name)] : [kept(name), Trait(name, ns)];
          return (applier) => applier.applyAll(configs(), prune(name));
        },
        async disturb(name, key) {
          const patch = { metadata: { labels: { [key]: "x" } } };
          await Promise.all([ConfigMap, Secret].map((kind) => world.update(kind, name, patch)));
          await world.raw("PATCH", world.path(Role, name), patch, "application/merge-patch+json");
        },
        async check(name, foreignKeys) {
          expect(await world.read(ConfigMap, name)).toMatchObject({
            data: { a: "1" },
            metadata: { labels: entriesOf(foreignKeys) },
          });
          expect((await world.read(Secret, name)).metadata.labels).toMatchObject(entriesOf(foreignKeys));
          expect(await world.read(Role, name)).toBeUndefined();
          expect((await world.read(Trait, name)) !== undefined).toBe(second === "the same set");
        },
      });
    },
  })),
  {
    topic: "server quirks",
    title: "emptying an object survives crashes and races",
    run: (world) =>
      interruptEverywhere(world, {
        async setUp(name) {
          await world.applier("app").apply(Trait(name, world.ns).withSpec({ g: { a: 1 }, auto: false }));
          return (applier) => applier.apply(Trait(name, world.ns).withSpec({ g: {}, auto: true }));
        },
        disturb: (name, key) => world.update(Trait, name, { metadata: { labels: { [key]: "x" } } }),
        async check(name, foreignKeys) {
          const live = await world.read(Trait, name);
          expect([live.spec, live.metadata.labels ?? {}]).toEqual([{ g: {}, auto: true }, entriesOf(foreignKeys)]);
          expect(managersOf(live).filter((manager) => manager.startsWith("app"))).toEqual(["app Apply"]);
        },
      }),
  },
];
