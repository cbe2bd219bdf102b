import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect } from "vitest";
import { AlreadyControlledError, controllerRef, type ApplierOptions } from "../../src/index.js";
import { Trait } from "./kinds.js";
import { failureOf, type Scenario, type World } from "./world.js";

const FINALIZER = "example.com/cleanup";

export async function oneController(world: World, options: Partial<ApplierOptions> = {}) {
  const [a, b] = await Promise.all(["a", "b"].map((name) => world.create(Trait, { metadata: { name } })));
  const child = (owner: typeof a, name = "child") =>
    ConfigMap(name, world.ns).withOwnerReferences(controllerRef(owner)).withData({ of: owner.metadata.name });
  const applier = world.applier("app", options);
  const { object, outcome } = await applier.apply(child(a));
  expect(outcome).toBe("created");
  for (const rival of [applier, world.applier("rival", options)]) {
    const error = await failureOf(rival.apply(child(b), { live: object }));
    expect(error).toBeInstanceOf(AlreadyControlledError);
    expect(error.controller).toMatchObject({ name: "a", uid: a.metadata.uid });
  }
  expect(await world.read(ConfigMap, "child")).toEqual(object);

  for (const name of ["race-1", "race-2", "race-3"]) {
    const racers = [a, b].map((owner) => world.applier("app", options).apply(child(owner, name)));
    const results = await Promise.allSettled(racers);
    expect(results.map((result) => (result.status === "fulfilled" ? "won" : result.reason.name)).sort()).toEqual([
      "AlreadyControlledError",
      "won",
    ]);
    expect((await world.read(ConfigMap, name)).data.of).toBe(results[0]?.status === "fulfilled" ? "a" : "b");
  }

  const orphan = await world.create(ConfigMap, { metadata: { name: "orphan" } });
  await applier.apply(child(a, "orphan"));
  expect(await failureOf(world.applier("app", options).apply(child(b, "orphan"), { live: orphan }))).toBeInstanceOf(
    AlreadyControlledError,
  );
}

export async function finalizers(world: World, options: Partial<ApplierOptions> = {}) {
  const applier = world.applier("app", options);
  const config = Trait("t", world.ns).withSpec({ auto: true });
  const { object: first } = await applier.apply(config);
  await world.update(Trait, "t", { metadata: { finalizers: ["example.com/theirs"] } });

  const added = await applier.addFinalizer(first, FINALIZER);
  expect(added).toMatchObject({
    spec: first.spec as object,
    metadata: { generation: 1, finalizers: ["example.com/theirs", FINALIZER] },
  });
  expect(await world.sentDuring(() => applier.addFinalizer(added, FINALIZER))).toEqual([]);
  expect((await applier.apply(config.withSpec({ auto: false }))).object.metadata.finalizers).toContain(FINALIZER);

  await applier.delete(Trait, "t", world.ns);
  expect((await applier.removeFinalizer(first, "example.com/theirs"))?.metadata.finalizers).toEqual([FINALIZER]);
  expect(await applier.removeFinalizer(added, FINALIZER)).toBeUndefined();
  expect(await applier.removeFinalizer(added, FINALIZER)).toBeUndefined();
  expect(await failureOf(applier.addFinalizer(first, FINALIZER))).toMatchObject({ status: 404 });
  expect(await world.read(Trait, "t")).toBeUndefined();

  const namesake = await world.create(Trait, { metadata: { name: "t", finalizers: [FINALIZER] } });
  expect(await world.applier("app", options).removeFinalizer(added, FINALIZER)).toBeUndefined();
  expect(await failureOf(world.applier("app", options).addFinalizer(added, "example.com/new"))).toMatchObject({
    status: 409,
  });
  expect(await world.read(Trait, "t")).toEqual(namesake);
}

export const sharing: Scenario[] = [
  { topic: "one controller", title: "another owner's child is not taken", run: oneController },
  { topic: "finalizers", title: "finalizers come and go on their own", run: finalizers },
  {
    topic: "finalizers",
    title: "a finalizer that the controller set earlier survives its applies",
    async run(world) {
      const applier = world.applier("app", { migrateFrom: ["old"] });
      const pasts = [
        (name: string) => world.create(Trait, { metadata: { name, finalizers: [FINALIZER] } }, "old"),
        async (name: string) => (await applier.apply(Trait(name, world.ns).withFinalizers(FINALIZER))).object,
      ];
      for (const [index, past] of pasts.entries()) {
        await applier.addFinalizer(await past(`t${index}`), FINALIZER);
        const { object } = await applier.apply(Trait(`t${index}`, world.ns).withSpec({ auto: true }));
        expect(object.metadata.finalizers).toEqual([FINALIZER]);
      }
    },
  },
];
