import { CustomResourceDefinition } from "gen-applyconfig/k8s/apiextensions.k8s.io/v1";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { ENVIRONMENT } from "../../src/base/environment.js";
import { systemClock, type Clock } from "../../src/base/clock.js";
import { systemRandom } from "../../src/base/random.js";
import { after, unstructured } from "../../src/index.js";
import { constructorOf, crdOf, object } from "../scenarios/kinds.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";
import { CRD, Stage, type Setup } from "./stage.js";

const crd = crdOf("Monitor", { spec: object({ port: { type: "string" } }) });
const Monitor = constructorOf(crd);

/** It looks for a missing kind more often. */
const clock: Clock = {
  ...systemClock,
  after: (delay, act, options) => systemClock.after(delay > 4999 && delay < 10_000 ? 50 : delay, act, options),
};

async function comesAndGoes(stage: Stage) {
  const runs: string[] = [];
  const setup: Setup = {
    options: { optional: [Monitor], ...{ [ENVIRONMENT]: { clock, random: systemRandom } } },
    owns: [ConfigMap, Monitor],
    reads: [Monitor],
    async reconcile(_site, context) {
      const monitor = Monitor("blog", stage.ns).withSpec({ port: "web" });
      const { results } = await context.applyChildren([monitor, after([monitor], ConfigMap("blog"))]);
      const listed = await context.list(Monitor, stage.ns);
      runs.push(`${results.length} children, ${listed.length} listed`);
    },
  };
  await stage.putSite("blog");
  const operator = await stage.run(setup);
  expect([runs, operator.stats().synced]).toEqual([["1 children, 0 listed"], true]);
  for (let round = 0; round < 2; round++) {
    await stage.admin.apply(unstructured(crd));
    await waitFor("the child", () => runs.at(-1) === "2 children, 1 listed");
    await stage.admin.delete(CustomResourceDefinition, crd.metadata.name);
    await waitFor("the CRD to go", async () => !(await stage.admin.get(CustomResourceDefinition, crd.metadata.name)));
    await waitFor("the kind to go", () => runs.at(-1) === "1 children, 0 listed");
  }
  await waitFor("the watches", () => operator.stats().synced);
  expect([operator.errors, await stage.page("blog")]).toEqual([[], expect.anything()]);
}

test("on the fake, an optional kind is noticed when it comes and when it goes", async () =>
  comesAndGoes(await Stage.on()));

describeOnCluster("optional kinds", { crds: [CRD] }, (cluster) => {
  test("a kind is noticed when it comes and when it goes", async () => comesAndGoes(await Stage.on(cluster())));

  test("a missing kind that is not optional stops the start, which names the option", async () => {
    const operator = (await Stage.on(cluster())).operator({ owns: [constructorOf(crdOf("Absent", {}))] });
    await expect(operator.start()).rejects.toThrow(/does not serve Absent.*"optional"/);
  });
});

test("an optional kind that nothing watches is refused, since its absence would not be noticed", async () => {
  const operator = (await Stage.on()).operator({ options: { optional: [Monitor] } });
  await expect(operator.start()).rejects.toThrow(/^optional: no controller uses Monitor in .*"owns" or "reads"/);
});
