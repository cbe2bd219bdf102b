// operator-objects.jsonl is what the release left on a real server after `storeOperator`. The tests run in order.
import { createApplier } from "gen-applyconfig";
import { createOperator } from "gen-applyconfig/controller";
import { ConfigMap, PersistentVolumeClaim, Secret } from "gen-applyconfig/k8s/core/v1";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";
import { Depot } from "./fixtures/format-1/program/generated/compat.example.com/v1/index.js";
import { Gadget } from "./fixtures/format-2/configured/gadgets/compat.example.com/v1/index.js";
import { frozen } from "./frozen.js";
import { collectionOf, pathOf, readObjects, restore } from "./restore.js";
import { gadgetOperator, OWNERS, SET_OPTIONS, setMembers } from "./stored-operator.js";

const product = { createApplier, createOperator, ConfigMap, Secret, PersistentVolumeClaim };
const LEADER = "gadget-operator";

describeOnCluster("what an operator and a set stored in format 2", {}, (cluster) => {
  let restored: ReturnType<typeof readObjects>;
  let running: ReturnType<typeof gadgetOperator> | undefined;
  const errors: Error[] = [];
  const writes: string[] = [];

  const named = (name: string) => restored.find(({ metadata }) => metadata.name === name);
  const read = (object: object) => cluster().request("GET", pathOf(object));
  const patch = (object: object, metadata: object) =>
    cluster().request("PATCH", pathOf(object), { metadata }, "application/merge-patch+json");
  const childrenOf = (owner: string) => [
    restored.find(({ kind, metadata }) => kind === "Depot" && metadata.name === owner),
    ...["local", "remote", "password"].map((suffix) => named(`${owner}-${suffix}`)),
  ];
  const statusesOf = async (objects: object[]) => (await Promise.all(objects.map(read))).map(({ status }) => status);
  const witnessOf = (owner: string) =>
    restored.find(({ kind, metadata }) => kind === "Lease" && metadata.ownerReferences?.[0].name === owner);

  /** All but the leader's Lease, in the collections that hold frozen objects. */
  async function everything() {
    const lists = [...new Set(restored.map(collectionOf))].map((path) => cluster().request("GET", path));
    const objects = (await Promise.all(lists)).flatMap(({ body }) => body.items);
    return objects.filter(({ metadata }) => metadata.name !== LEADER);
  }

  /** An upgrade marks what was applied with createOnly, and gives a set's record its inventory. Nothing else may differ. */
  function lessNewMarks(objects: typeof restored) {
    return objects.map((object) => {
      const { name, resourceVersion, managedFields, annotations = {}, ...metadata } = object.metadata;
      if (!/^(generated|storage|.*-password)$/.test(name)) return object;
      const { "gen-applyconfig/create-only": mark, ...others } = annotations;
      const { members, run, ...data } = object.data ?? {};
      return { ...object, metadata: { name, ...metadata, annotations: others }, data };
    });
  }

  async function remove(owner: string) {
    await cluster().request("DELETE", pathOf(named(owner)));
    await waitFor(`${owner} to go`, async () => (await read(named(owner))).status === 404);
    await running!.operator.idle();
  }

  beforeAll(async () => {
    restored = await restore(cluster(), readObjects(frozen("operator-objects.jsonl", 2)));
  });
  afterAll(() => running?.operator.stop());

  test("a set with a claim and a createOnly member goes on, and keeps that member when it is dropped", async () => {
    const applier = createApplier({ fieldManager: "installer", kubeConfig: cluster().kubeConfig });
    onTestFinished(() => applier.close());
    const before = await everything();
    const members = setMembers(product, "another");
    expect(await applier.applyAll(members, SET_OPTIONS)).toMatchObject({ errors: [], pruned: [] });
    const upgraded = await everything();
    expect(lessNewMarks(upgraded)).toEqual(lessNewMarks(before));
    await applier.applyAll(members, SET_OPTIONS);
    expect(await everything()).toEqual(upgraded);

    const { prune } = SET_OPTIONS;
    const dropping = await applier.applyAll(members.slice(0, 2), { prune });
    expect(dropping).toMatchObject({ pruned: [], kept: [{ name: "generated" }] });
    const deleting = await applier.applyAll(members.slice(0, 2), { prune: { ...prune, deleteData: true } });
    expect(deleting).toMatchObject({ pruned: [{ name: "generated" }], kept: [] });
    expect((await read(named("data"))).body).toEqual(named("data"));
  });

  test("the operator takes over the Lease, and changes nothing else", async () => {
    const before = await everything();
    const startedAt = performance.now();
    let firstWriteAt: number | undefined;
    running = gadgetOperator(product, { Gadget, Depot } as never, "another", {
      kubeConfig: cluster().kubeConfig,
      leaderElection: { name: LEADER, namespace: "owners", retryPeriod: 200 },
      onError: (error) => void errors.push(error),
      onEvent(event) {
        if (event.type !== "request" || event.method === "GET") return;
        firstWriteAt ??= performance.now();
        writes.push(event.path);
      },
    });
    const { operator } = running;
    await operator.start();
    await waitFor("every owner's reconcile", () => operator.stats().reconciles >= OWNERS.length);
    await operator.idle();

    // It wrote nothing while the release's Lease lasted.
    expect(firstWriteAt! - startedAt).toBeGreaterThanOrEqual(named(LEADER).spec.leaseDurationSeconds * 1000);
    expect([errors, lessNewMarks(await everything())]).toEqual([[], lessNewMarks(before)]);
    const { metadata, spec } = (await read(named(LEADER))).body;
    expect(metadata.uid).toBe(named(LEADER).metadata.uid);
    expect(spec.holderIdentity).not.toBe(named(LEADER).spec.holderIdentity);
    expect(spec.leaseTransitions).toBe(named(LEADER).spec.leaseTransitions + 1);
  });

  test("once settled, it writes nothing but its Lease", async () => {
    const { operator } = running!;
    const { reconciles } = operator.stats();
    writes.length = 0;
    for (const owner of OWNERS) await patch(named(owner), { annotations: { woken: "yes" } });
    await waitFor("more reconciles", () => operator.stats().reconciles >= reconciles + OWNERS.length);
    await operator.idle();
    await waitFor("a renewal", () => writes.length > 0);
    expect([...new Set(writes.map((path) => path.split("?")[0]))]).toEqual([pathOf(named(LEADER))]);
  });

  test("it prunes dropped children, local and remote, and keeps the password", async () => {
    const children = childrenOf("shrunk");
    await patch(named("shrunk"), { labels: { small: "yes" } });
    await waitFor("the pruning", async () =>
      (await statusesOf(children.slice(1, 3))).every((status) => status === 404),
    );
    await running!.operator.idle();
    expect([errors, (await read(children[0])).body]).toEqual([[], children[0]]);
    expect(lessNewMarks([(await read(children[3])).body])).toEqual(lessNewMarks([children[3]]));
  });

  test("it releases a deleted owner from both finalizers, and deletes its remote children", async () => {
    await remove("deleted");
    expect([errors, running!.cleanedUp]).toEqual([[], expect.arrayContaining(["deleted"])]);
    // The local ones are the garbage collector's, and none runs here.
    expect(await statusesOf(childrenOf("deleted"))).toEqual([404, 200, 404, 200]);
  });

  test("the witness still tells of an orphaning deletion", async () => {
    // As the garbage collector does when it orphans.
    await patch(witnessOf("orphaned"), { ownerReferences: null });
    await remove("orphaned");
    expect(await statusesOf([...childrenOf("orphaned"), witnessOf("orphaned")])).toEqual([200, 200, 200, 200, 404]);
    expect(errors).toEqual([]);
  });
});
