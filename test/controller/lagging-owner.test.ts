import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { ApiError } from "../../src/index.js";
import { slowWorld } from "./slow-world.js";
import { Website } from "./stage.js";

async function siteWithPage(names = ["a"]) {
  const world = slowWorld({ request: () => 10, event: ({ path }) => (path.includes("/websites") ? 2000 : 0) });
  world.operator.control(Website, {
    owns: [ConfigMap],
    async reconcile(_, context) {
      await context.applyChildren(names.map((name) => ConfigMap(name).withData({ key: "value" })));
    },
  });
  const { object: site } = await world.putSite("a", "0");
  await world.start();
  await world.clock.advance(3000);
  world.cluster.clearRequests();
  return { ...world, site };
}

test.for(["Background", "Foreground"] as const)(
  "children that went with their owner are not made again while the owner's watch lags: %s",
  async (propagationPolicy) => {
    const { clock, cluster, errors, site } = await siteWithPage(["a", "b"]);
    cluster.delete(site, { propagationPolicy });
    await clock.advance(10_000);
    expect([cluster.writes, errors]).toEqual([[], []]);
  },
);

test("a child that somebody has deleted comes back, for one read of its owner", async () => {
  const { clock, cluster } = await siteWithPage();
  cluster.delete(ConfigMap("a", "prod"));
  await clock.advance(1000);
  expect(cluster.requests.map(({ verb, kind }) => `${verb} ${kind}`)).toEqual(["get Website", "apply ConfigMap"]);
});

test.for([
  ["Conflict", 0],
  ["Forbidden", 1],
] as const)("errors that come together are reported unless each is a lost race: %s", async ([reason, reports]) => {
  const { operator, putSite, start, clock, errors } = slowWorld({});
  let tries = 0;
  operator.control(Website, {
    reconcile() {
      const race = new ApiError("It has changed.", { status: 409, reason: "Conflict" });
      const other = new ApiError("No.", { status: reason === "Conflict" ? 409 : 403, reason });
      if (tries++ === 0) throw new AggregateError([race, other]);
    },
  });
  await putSite("a", "0");
  await start();
  await clock.advance(1000);
  expect([tries, errors.length]).toEqual([2, reports]);
});
