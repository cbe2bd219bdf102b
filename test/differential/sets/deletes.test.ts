import { expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { EvolvingCrd } from "../evolving-crd.js";
import { string, struct } from "../menu.js";
import { API_SERVER_ARGS, runSeeds, sequenceCount } from "../run-seeds.js";
import { SetSequence } from "./sequence.js";

const SEQUENCES = sequenceCount(40, 1000);
const menu = struct({ spec: struct({ text: string }) });

describeOnCluster("random sets", { apiServerArgs: API_SERVER_ARGS }, (cluster) => {
  const timeout = 120_000 + SEQUENCES * 10_000;

  test("delete what they applied and dropped, and nothing else", { timeout }, async () => {
    const send = cluster().request;
    const counts = await runSeeds({
      sequences: SEQUENCES,
      steps: 10,
      batchSize: 10,
      async batch(index) {
        const crd = new EvolvingCrd(send, `sets${index}`);
        const [v1, v2] = [
          { name: "v1", menu },
          { name: "v2", menu },
        ];
        const setting = { send, things: await crd.publish([v1, v2]) };
        const retires = index % 3;
        return {
          title: retires ? `v${retires} is retired half way` : "two versions",
          start: (seed) => SetSequence.start(setting, seed),
          async halfWay() {
            const [retired, other] = retires === 1 ? [v1, v2] : [v2, v1];
            if (retires) setting.things = await crd.publish([other, { ...retired, served: false }]);
          },
          end: () => crd.remove(),
        };
      },
    });
    if (SEQUENCES < 40) return;
    for (const name of ["deletes", "skips", "bystanders"]) expect(counts[name], name).toBeGreaterThan(SEQUENCES);
    expect(counts.refused).toBeLessThan(counts.calls! / 2);
  });
});
