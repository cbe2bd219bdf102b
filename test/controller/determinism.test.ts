import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { ENVIRONMENT } from "../../src/base/environment.js";
import { createOperator } from "../../src/controller.js";
import { createApplier, type TransportRequest } from "../../src/index.js";
import { createFakeCluster } from "../../src/testing.js";
import { Random } from "../differential/random.js";
import { ManualClock } from "./manual-clock.js";
import { reconcileSite, Website } from "./stage.js";

/** Every request of an operator's life, with its time: a Lease, Events, retries, requeues and a watch that expires. */
async function requestsOf(seed: number): Promise<string[]> {
  const clock = new ManualClock();
  const source = new Random(seed);
  const random = { fraction: () => source.below(2 ** 32) / 2 ** 32, uuid: () => `id-${source.below(2 ** 32)}` };
  const environment = { [ENVIRONMENT]: { clock, random } };
  const cluster = createFakeCluster({ kinds: [Website, ConfigMap, Service, Deployment], ...environment });
  const requests: string[] = [];
  const note = ({ method, path, body = "" }: TransportRequest) =>
    requests.push(`${clock.now()} ${method} ${path} ${body}`);
  const transport = {
    stream: (request: TransportRequest) => (note(request), cluster.stream(request)),
    async request(request: TransportRequest) {
      const isRefused = note(request) % 7 === 0 && request.method === "PATCH" && operator.stats().reconciles > 0;
      return isRefused ? { status: 503, headers: {}, body: "" } : cluster.request(request);
    },
  };
  const user = createApplier({ fieldManager: "user", transport: cluster, ...environment });
  const operator = createOperator({
    fieldManager: "operator",
    transport,
    leaderElection: { name: "lead" },
    ...environment,
  });
  operator.control(Website, {
    owns: [ConfigMap, Service, Deployment],
    concurrency: 2,
    finalizer: { name: "example.com/host", cleanUp() {} },
    async reconcile(site, context) {
      await reconcileSite(site, context);
      context.record({ reason: "Reconciled" });
      return { requeueAfter: 3000 };
    },
  });
  const steps = [
    () => operator.start(),
    () => user.applyAll(["a", "b"].map((name) => Website(name, "prod").withSpec({ html: name, public: true }))),
    () => cluster.expireWatches(),
    () => user.apply(Website("a", "prod").withSpec({ html: "private", public: false })),
    () => user.delete(Website, "b", "prod"),
    () => operator.stop(),
  ];
  for (const step of steps) {
    const done = step();
    // The start loads a module, which takes real time.
    if (step === steps[0]) await done;
    await Promise.all([done, clock.advance(5000)]);
  }
  expect(cluster.list(Service)).toEqual([]);
  return requests;
}

test("with the clock and the source of chance swapped, an operator sends the same requests twice", async () => {
  const first = await requestsOf(1);
  for (const part of ["/leases/", "/events/", "/status", "DELETE", "watch=true"]) expect(first.join()).toContain(part);
  expect(await requestsOf(1)).toEqual(first);
  expect(await requestsOf(2)).not.toEqual(first);
});
