import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { Fights } from "../../src/controller/loop/fights.js";
import { createApplier } from "../../src/index.js";
import { createFakeCluster } from "../../src/testing.js";
import { ManualClock } from "./manual-clock.js";

async function setUp() {
  const clock = new ManualClock();
  const cluster = createFakeCluster({ kinds: [ConfigMap] });
  const applier = createApplier({ fieldManager: "operator", transport: cluster });
  const warnings: string[] = [];
  const fights = new Fights(clock, (warning) => warnings.push(warning));
  const apply = async () => (await applier.apply(ConfigMap("web", "prod").withData({ color: "red" }))).object;
  const object = await apply();
  /** The delays after so many rounds in which a rival sets a key. */
  async function rounds(count: number, key = "color") {
    const delays: number[] = [];
    for (let round = 0; round < count; round++) {
      const before = cluster.update(object, { data: { [key]: `${round}` } }, { fieldManager: "rival" });
      delays.push(fights.judge("operator", before, await apply()));
    }
    return delays;
  }
  return { clock, warnings, rounds };
}

test("a fight is named once, slows down to a limit, and ends after ten quiet minutes", async () => {
  const { clock, warnings, rounds } = await setUp();
  expect(await rounds(11)).toEqual([0, 0, 0, 0, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
  expect(warnings).toEqual([expect.stringContaining('"rival" keeps taking back data.color of ConfigMap prod/web.')]);
  clock.jump(600_000);
  expect(await rounds(5)).toEqual([0, 0, 0, 0, 1000]);
  expect(warnings).toHaveLength(2);
});

test("a manager that writes other fields is no rival", async () => {
  const { warnings, rounds } = await setUp();
  expect([await rounds(6, "size"), warnings]).toEqual([Array(6).fill(0), []]);
});
