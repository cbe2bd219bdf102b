import { controllerRef, type Transport } from "gen-applyconfig";
import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, PersistentVolumeClaim, Pod, Secret } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { forbidsEveryChange } from "../../../src/runtime/operations/immutability.js";
import { mutabilityIn, wordsOf } from "../../../src/runtime/quirks/immutable-fields.js";
import { constructorOf, crdOf, object } from "../../scenarios/kinds.js";
import { installWebhook } from "../../scenarios/webhook.js";
import { failureOf, World } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { untilCollectorKnows } from "../../support/garbage-collector.js";
import { waitFor } from "../../support/wait-for.js";

test.for<[string, boolean]>([
  ["self == oldSelf", true],
  ["oldSelf.a.b == self.a.b && has(self.c) == has(oldSelf.c)", true],
  ["!has(oldSelf.a) || (has(self.a) && self.a == oldSelf.a)", true],
  ["oldSelf == '' || self == oldSelf", true],
  ["self.?a.orValue('') == oldSelf.?a.orValue('')", true],
  ["!oldSelf.hasValue() || self == oldSelf.value()", true],
  ["self >= oldSelf", false],
  ["self == oldSelf + 1", false],
  ["self.a == oldSelf.b", false],
  ["self.a == oldSelf.a || self.force", false],
  ["oldSelf != 'Done' || self == oldSelf", false],
  ["oldSelf.all(x, x in self)", false],
])("the rule %s forbids every change: %s", ([rule, expected]) => {
  expect(forbidsEveryChange(rule)).toBe(expected);
});

test.for<[string, string | undefined]>([
  ["Invalid value: null: field cannot be set once created", "never"],
  ["Invalid value: null: field cannot be cleared once set", "never"],
  ['Invalid value: {"args":["while true; do reduce; done"]}: field is immutable', "never"],
  ['Invalid value: "immutable!": a valid label must be an empty string', undefined],
  ["Forbidden: size cannot be changed to a smaller one", "at times"],
  ["Forbidden: tier cannot change from Premium to Basic", "at times"],
  ["Forbidden: cannot be modified while a backup runs", "at times"],
])("%s: the field can change %s", ([message, expected]) => {
  expect(mutabilityIn(wordsOf({ field: "spec.a", message, reason: "" }))).toBe(expected);
});

const ruled = (type: string, rule: object) => ({ type, "x-kubernetes-validations": [rule] });
const crd = crdOf("Database", {
  spec: object({
    region: ruled("string", { rule: "self == oldSelf" }),
    size: ruled("integer", { rule: "self >= oldSelf", message: "may not shrink" }),
    bare: ruled("integer", { rule: "self >= oldSelf" }),
    worded: ruled("integer", { rule: "self >= oldSelf", message: "field is immutable" }),
    computed: ruled("integer", { rule: "self >= oldSelf", messageExpression: "'is immutable'" }),
  }),
});
const Database = constructorOf(crd);
const claimSpec = (storage: string) => ({
  accessModes: ["ReadWriteOnce" as const],
  resources: { requests: { storage } },
});

describeOnCluster("recreate", { crds: [crd], controllers: true }, (cluster) => {
  test("a field that can change is no reason to delete, even beside one that cannot", async () => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const spec = { region: "a", size: 100, bare: 100, worded: 100, computed: 100 };
    const database = (change: object) => Database("x", world.ns).withSpec({ ...spec, ...change });
    const pod = (activeDeadlineSeconds: number | undefined, value = "a") =>
      Pod("x", world.ns).withSpec({
        activeDeadlineSeconds,
        tolerations: [{ key: "k", value }],
        containers: [{ name: "c", image: "c" }],
      });
    await applier.applyAll([database({}), pod(1000)]);
    const changes = [{ size: 10 }, { bare: 10 }, { worded: 10 }, { computed: 10 }, { size: 10, region: "b" }];
    const writes = await world.writesDuring(async () => {
      for (const config of [...changes.map(database), pod(undefined), pod(2000), pod(1000, "b")]) {
        expect(await failureOf(applier.apply(config, { recreate: true }))).toMatchObject({ status: 422 });
      }
    });
    expect(writes.filter((request) => request.startsWith("DELETE"))).toEqual([]);
  });

  test.for([400, 403, 422])("a webhook's %s replaces the object only if it says immutable", async (code) => {
    const world = await World.on(cluster());
    const applier = world.applier("app");
    const config = (message: string) => ConfigMap("x", world.ns).withData({ message });
    await applier.apply(config("first"));
    await installWebhook(world, "configmaps", ["UPDATE"], ({ object: { data } }) => ({
      allowed: false,
      status: { code, message: data.message },
    }));
    for (const words of ["not today", "data cannot be changed during the freeze"]) {
      const { message } = await failureOf(applier.apply(config(words), { recreate: true }));
      expect(message).toMatch(new RegExp(`was not recreated.*${words}`));
    }
    expect((await applier.apply(config("data is immutable"), { recreate: true })).recreated).toBe(true);
  });

  test.for(["runs through", "crashes after the delete"])("a StatefulSet's claims stay if it %s", async (course) => {
    const world = await World.on(cluster());
    const labels = { app: "db" };
    const config = (storage: string) =>
      StatefulSet("db", world.ns).withSpec({
        selector: { matchLabels: labels },
        persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" },
        template: { metadata: { labels }, spec: { containers: [{ name: "c", image: "c" }] } },
        volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec(storage) }],
      });
    const claimOf = ({ metadata }: { metadata: { uid: string } }) =>
      waitFor("the claim's owner", async () => {
        const claim = await world.read(PersistentVolumeClaim, "data-db-0");
        return claim?.metadata.ownerReferences?.[0].uid === metadata.uid && claim.metadata;
      });
    const { uid } = await claimOf((await world.applier("app").apply(config("1Gi"))).object);
    const pod = await waitFor("the pod", () => world.read(Pod, "db-0"));
    await untilCollectorKnows(world.applier("probe"), PersistentVolumeClaim, world.ns, { spec: claimSpec("1Gi") });

    if (course !== "runs through") {
      const crash = new AbortController();
      const transport: Transport = {
        request: (request) =>
          world.transport.request(request).finally(() => request.method === "DELETE" && crash.abort()),
      };
      await failureOf(
        world.applier("app", { transport }).apply(config("2Gi"), { recreate: true, signal: crash.signal }),
      );
    }
    const { object: replacement, outcome } = await world.applier("app").apply(config("2Gi"), { recreate: true });
    const claim = await claimOf(replacement);
    expect([outcome, claim.uid, claim.deletionTimestamp, world.warnings]).toEqual(["created", uid, undefined, []]);
    if (course === "runs through") expect((await world.read(Pod, "db-0"))?.metadata.uid).not.toBe(pod.metadata.uid);
  });

  test("an object that goes right after the refusal is created", async () => {
    const world = await World.on(cluster());
    const config = (region: string) => Database("x", world.ns).withSpec({ region });
    await world.applier("app").apply(config("a"));
    const transport: Transport = {
      async request(request) {
        const response = await world.transport.request(request);
        if (response.status === 422) await world.remove(Database, "x");
        return response;
      },
    };
    const result = await world.applier("app", { transport }).apply(config("b"), { recreate: true });
    expect(result).toMatchObject({ outcome: "created", object: { spec: { region: "b" } } });
  });

  test("a custom resource's claims and Secrets pass to its replacement, and the rest goes", async () => {
    const world = await World.on(cluster());
    const { ns } = world;
    const [applier, operator] = [world.applier("app"), world.applier("operator")];
    const config = (region: string) => Database("x", ns).withSpec({ region });
    const owner = controllerRef((await applier.apply(config("a"))).object);
    const { object: link } = await operator.apply(ConfigMap("link", ns).withOwnerReferences(owner));
    await operator.applyAll([
      PersistentVolumeClaim("direct", ns).withSpec(claimSpec("1Gi")).withOwnerReferences(owner),
      PersistentVolumeClaim("indirect", ns).withSpec(claimSpec("1Gi")).withOwnerReferences(controllerRef(link)),
      Secret("password", ns).withOwnerReferences(owner),
      ConfigMap("settings", ns).withOwnerReferences(owner),
    ]);
    await untilCollectorKnows(operator, PersistentVolumeClaim, ns, { spec: claimSpec("1Gi") });
    for (const kind of [Secret, ConfigMap]) await untilCollectorKnows(operator, kind, ns);

    const blind: Transport = {
      request: async (request) =>
        request.path.includes("persistentvolumeclaims")
          ? { status: 403, headers: {}, body: "forbidden" }
          : world.transport.request(request),
    };
    const refusal = await failureOf(world.applier("app", { transport: blind }).apply(config("b"), { recreate: true }));
    expect(refusal.message).toContain("was not deleted, since it cannot be told whether a claim");

    const { uid } = (await applier.apply(config("b"), { recreate: true })).object.metadata;
    const kept = [
      [PersistentVolumeClaim, "direct"],
      [Secret, "password"],
      [ConfigMap, "link"],
      [PersistentVolumeClaim, "indirect"],
    ] as const;
    for (const [kind, name] of kept) {
      const { ownerReferences, deletionTimestamp } = (await world.read(kind, name)).metadata;
      const expected = name === "indirect" ? controllerRef(link) : { ...owner, uid };
      expect([name, ownerReferences, deletionTimestamp]).toEqual([name, [expected], undefined]);
    }
    expect([await world.read(ConfigMap, "settings"), world.warnings]).toEqual([undefined, []]);
  });
});

describeOnCluster("recreate, while the garbage collector lags", { crds: [crd] }, (cluster) => {
  test("a claim that the collector has not heard of does not name the deleted owner", async () => {
    const world = await World.on(cluster());
    const config = (region: string) => Database("x", world.ns).withSpec({ region });
    const owner = controllerRef((await world.applier("app").apply(config("a"))).object);
    const claim = PersistentVolumeClaim("data", world.ns).withSpec(claimSpec("1Gi")).withOwnerReferences(owner);
    await world.applier("operator").apply(claim);
    const ownersOfClaim = async () => (await world.read(PersistentVolumeClaim, "data")).metadata.ownerReferences;

    // Once `recreate` waits, the test plays a collector that knows of no dependant, and so only lets the owner go.
    let ownersThen: unknown = "it never waited";
    const transport: Transport = {
      request: (request) => world.transport.request(request),
      async stream(request) {
        if ((await world.read(Database, "x"))?.metadata.deletionTimestamp) {
          ownersThen = await ownersOfClaim();
          await world.update(Database, "x", { metadata: { finalizers: null } });
        }
        return cluster().transport.stream(request);
      },
    };
    const { object } = await world.applier("app", { transport }).apply(config("b"), { recreate: true });
    expect([ownersThen, await ownersOfClaim()]).toEqual([undefined, [controllerRef(object)]]);
  });
});
