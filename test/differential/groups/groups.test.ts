import { expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { EvolvingCrd } from "../evolving-crd.js";
import { string, struct } from "../menu.js";
import { API_SERVER_ARGS, runSeeds, sequenceCount } from "../run-seeds.js";
import { ChildrenSequence } from "./children-sequence.js";
import { createApplier } from "./product.js";
import { Scene } from "./scene.js";
import { SetSequence } from "./set-sequence.js";
import { CRD, crdOf } from "./slots.js";

const SEQUENCES = sequenceCount(8, 400);
const BATCH_SIZE = 8;
const menu = struct({ spec: struct({ text: string }) });

/** Even seeds are for sets, and odd ones for children. An operator sees every Tenant, so a batch has only one with those. */
const ownerOf = (seed: number) =>
  seed % BATCH_SIZE === BATCH_SIZE - 1
    ? crdOf("owners.example.com", "Tenant", "Cluster")
    : crdOf("owners.example.com", "Site");

describeOnCluster("random groups", { apiServerArgs: API_SERVER_ARGS, crds: [1, 7].map(ownerOf) }, (cluster) => {
  const timeout = 180_000 + SEQUENCES * 20_000;

  test("lose nothing that the rule protects, and leak nothing of their own", { timeout }, async () => {
    const applier = createApplier({ fieldManager: "test", transport: cluster().transport });
    const kinds = await Promise.all([
      ...["Namespace", "ConfigMap", "Secret", "PersistentVolumeClaim"].map((kind) => applier.kind("v1", kind)),
      applier.kind("apiextensions.k8s.io/v1", CRD),
    ]);
    const counts = await runSeeds({
      sequences: SEQUENCES,
      steps: 10,
      batchSize: BATCH_SIZE,
      async batch(index) {
        const crd = new EvolvingCrd(cluster().request, `sets${index}`);
        const publish = async (...versions: { name: string; served?: boolean }[]) =>
          (await crd.publish(versions.map((version) => ({ ...version, menu })))).map(({ apiVersion }) => apiVersion);
        const setting = { cluster: cluster(), kinds, things: await publish({ name: "v1" }, { name: "v2" }) };
        const retires = index % 3;
        return {
          title: retires ? `v${retires} is retired half way` : "two versions",
          async start(seed) {
            const scene = await Scene.start(setting, seed);
            if (seed % 2 === 0) return new SetSequence(scene);
            const { group, names } = ownerOf(seed).spec;
            return new ChildrenSequence(scene, await applier.kind(`${group}/v1`, names.kind));
          },
          async halfWay() {
            if (retires)
              setting.things = await publish({ name: `v${3 - retires}` }, { name: `v${retires}`, served: false });
          },
          end: () => crd.remove(),
        };
      },
    });
    if (SEQUENCES < 8) return;
    const met = [
      "deletes",
      "dataKept",
      "containersKept",
      "sharedLeft",
      "crashes",
      "runsAtOnce",
      "overlaps",
      "previews",
    ];
    for (const name of met) expect(counts[name], name).toBeGreaterThan(0);
    expect(counts.refused).toBeLessThan(counts.runs! / 2);
  });
});
