import { beforeAll, describe, expect, test } from "vitest";
import { UnsupportedServerError } from "../../src/index.js";
import { checkSecondApply } from "../built-ins/silence.js";
import { checkTable } from "../built-ins/table.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { adoption } from "./adoption.js";
import { claims } from "./claims.js";
import { core } from "./core.js";
import { interruptions } from "./interruptions.js";
import { crds } from "./kinds.js";
import { needlessWrites } from "./needless-writes.js";
import { oldServers } from "./old-servers.js";
import { quirks } from "./quirks.js";
import { sets } from "./sets.js";
import { sharing } from "./sharing.js";
import { World, type Scenario } from "./world.js";

export const scenarios = [
  core,
  needlessWrites,
  adoption,
  sharing,
  oldServers,
  sets,
  quirks,
  interruptions,
  claims,
].flat();

export function holdsOn({ since = 21 }: Scenario, minor: number): boolean {
  return minor >= since;
}

/** Every scenario either holds on a version or is refused there. */
export function describeScenariosOn(version: string | undefined): void {
  describeOnCluster(`scenarios on ${version ?? "the default version"}`, { version }, (cluster) => {
    beforeAll(() => cluster().installCrds(crds));
    test.for(scenarios.map(titled))("%s", async ([, scenario]) => {
      const world = await World.on(cluster());
      if (holdsOn(scenario, world.minor)) await scenario.run(world);
      else await expect(scenario.run(world)).rejects.toThrow(UnsupportedServerError);
    });
    describe.skipIf(version?.startsWith("1.18"))("built-in kinds", () => {
      test("default and drop what the table says", async () => checkTable(await World.on(cluster())));
      test("get no second apply from a new process", async () => checkSecondApply(await World.on(cluster())));
    });
  });
}

export function titled(scenario: Scenario): [string, Scenario] {
  return [`${scenario.topic}: ${scenario.title}`, scenario];
}
