import { afterAll, beforeAll, expect, test } from "vitest";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { API_SERVER_ARGS, runSeeds, sequenceCount } from "../run-seeds.js";
import { Sequence } from "./sequence.js";
import { createSetting } from "./setting.js";
import { Webhooks } from "./webhooks.js";

const SEQUENCES = sequenceCount(96, 2400);

describeOnCluster("random reconciles", { apiServerArgs: API_SERVER_ARGS }, (cluster) => {
  const webhooks = new Webhooks();
  beforeAll(() => webhooks.install(cluster()));
  afterAll(() => webhooks.close());

  const timeout = 120_000 + SEQUENCES * 5000;

  test("skip nothing wrongly among webhooks, upgrades, API versions and lagging caches", { timeout }, async () => {
    const counts = await runSeeds({
      sequences: SEQUENCES,
      steps: 8,
      batchSize: 12,
      async batch(index) {
        const setting = await createSetting(cluster().request, webhooks, index);
        const start = (seed: number) => new Sequence(setting, webhooks, seed);
        return { title: setting.title, start, halfWay: () => setting.upgrade(), end: () => setting.remove() };
      },
    });
    if (SEQUENCES < 96) return;
    for (const name of ["ofLaggingLive", "ofUnstructured", "underWebhook", "afterUpgrade", "atSecondVersion"]) {
      expect(counts[name], `skips ${name}`).toBeGreaterThan(SEQUENCES / 10);
    }
  });
});
