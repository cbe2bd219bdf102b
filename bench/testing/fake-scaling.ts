import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { sendTo } from "../../test/support/raw-request.js";
import type { Suite } from "../suite.js";

const [SMALL, LARGE] = [4000, 40_000];
const CHILDREN = 3;
const ROOT = "/api/v1/namespaces/default";

/** CPU microseconds for each object, in each stage of the life of `size` objects that two watches follow. */
async function lifeOf(size: number): Promise<Record<string, number>> {
  const cluster = createFakeCluster({ kinds: [ConfigMap, Secret] });
  const send = sendTo(cluster);
  const owners = Array.from({ length: size / (CHILDREN + 1) }, (_, index) => `owner-${index}`);
  const controller = new AbortController();
  let events = 0;
  const watches = ["configmaps?", "secrets?labelSelector=owner&"].map(async (collection) => {
    const path = `${ROOT}/${collection}watch=true`;
    const { body } = await cluster.stream({ method: "GET", path, headers: {}, signal: controller.signal });
    for await (const chunk of body) events += Buffer.from(chunk).toString().split("\n").length - 1;
  });
  const apply = async (plural: string, config: { toJSON(): { metadata: { name?: string | undefined } } }) => {
    const path = `${ROOT}/${plural}/${config.toJSON().metadata.name}?fieldManager=bench`;
    return (await send("PATCH", path, config, "application/apply-patch+yaml")).body;
  };

  const stages = {
    async apply() {
      for (const name of owners) {
        const { uid } = (await apply("configmaps", ConfigMap(name))).metadata;
        const reference = { apiVersion: "v1", kind: "ConfigMap", name, uid, blockOwnerDeletion: true };
        for (let child = 0; child < CHILDREN; child++) {
          await apply("secrets", Secret(`${name}-${child}`).withLabels({ owner: name }).withOwnerReferences(reference));
        }
      }
    },
    async "list in pages"() {
      for (const plural of ["configmaps", "secrets"]) {
        let token = "";
        do token = (await send("GET", `${ROOT}/${plural}?limit=500&continue=${token}`)).body.metadata.continue;
        while (token);
      }
    },
    async "delete in the foreground"() {
      for (const name of owners)
        await send("DELETE", `${ROOT}/configmaps/${name}`, { propagationPolicy: "Foreground" });
    },
  };
  const costs: Record<string, number> = {};
  for (const [name, stage] of Object.entries(stages)) {
    const before = process.cpuUsage();
    await stage();
    await new Promise(setImmediate);
    const { user, system } = process.cpuUsage(before);
    costs[name] = (user + system) / size;
  }
  controller.abort();
  await Promise.all(watches);
  // Each object is added and deleted, and each owner is marked in between.
  if (events !== 2 * size + owners.length) throw new Error(`The watches saw ${events} events.`);
  return costs;
}

export const fakeScaling: Suite = async function* () {
  await lifeOf(SMALL);
  const [small, large] = [await lifeOf(SMALL), await lifeOf(LARGE)];
  for (const [stage, few] of Object.entries(small)) {
    yield {
      name: `fake cluster, ${stage}: CPU for each object, among 40,000 over among 4,000`,
      detail: `${few.toFixed(0)} µs among 4,000, ${large[stage]!.toFixed(0)} µs among 40,000; a quadratic cost would give 10`,
      value: large[stage]! / few,
    };
  }
};
