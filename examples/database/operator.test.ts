import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { Secret } from "gen-applyconfig/k8s/core/v1";
import { checkConvergence, createFakeCluster, type FakeCluster } from "gen-applyconfig/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { ServiceMonitor } from "./generated/monitoring.coreos.com/v1/index.js";
import { Database, PgCluster } from "./generated/pg.example.com/v1/index.js";
import { databaseOperator } from "./operator.js";
import { deleteBoth, env, finishWork, kinds, main, scenario, shop } from "./scenario.js";

async function setUp(...objects: Parameters<FakeCluster["seed"]>[0][]) {
  const cluster = createFakeCluster({ kinds });
  for (const object of objects) cluster.seed(object, { fieldManager: "author" });
  const backups = new Set<string>();
  const operator = databaseOperator(backups, { transport: cluster, leaderElection: false, onError() {} });
  onTestFinished(() => operator.stop());
  await operator.start();
  await operator.idle();
  return {
    cluster,
    backups,
    operator,
    pg: () => cluster.get(PgCluster, "main", "prod")!,
    database: () => cluster.get(Database, "shop", "prod")!,
    template: () => cluster.get(StatefulSet, "main", "prod")?.spec?.template,
    jobs: () => cluster.list(Job).map(({ metadata }) => metadata.name),
    async finish(rounds = 1) {
      for (let round = 0; round < rounds; round++) {
        finishWork(cluster);
        await operator.idle();
      }
    },
  };
}

const stateOf = ({ status }: PgCluster | Database) => status?.conditions?.find(({ status }) => status === "True");

test("the rollout comes first, then the migration, then the database", async () => {
  const { backups, pg, database, jobs, finish } = await setUp(main("17.4"), env("a"), shop);
  expect([jobs(), pg().status?.databases, stateOf(database())?.reason]).toEqual([[], ["shop"], "Waiting"]);
  await finish();
  expect([jobs(), stateOf(pg())?.type]).toEqual([["main-migrate-17-4"], "Reconciling"]);
  await finish();
  expect([jobs(), stateOf(pg())?.type]).toEqual([["main-migrate-17-4", "shop-create-17-4"], "Ready"]);
  await finish();
  expect([stateOf(database())?.type, ...backups]).toEqual(["Ready", "postgres://main.prod.svc/shop"]);
});

test("what is missing is named, and its arrival is enough", async () => {
  const { cluster, operator, pg, database, template } = await setUp(shop);
  expect(stateOf(database())).toMatchObject({ type: "Stalled", message: "The PgCluster main does not exist." });
  cluster.seed(main("17.4"));
  await operator.idle();
  expect(stateOf(pg())).toMatchObject({ type: "Stalled", message: "The Secret env does not exist." });
  cluster.seed(env("a"));
  await operator.idle();
  expect([stateOf(pg())?.type, stateOf(database())?.type]).toEqual(["Reconciling", "Reconciling"]);
  expect(template()).toBeDefined();
});

test("a new value in the user's Secret rolls the pods, and a new label does not", async () => {
  const { cluster, operator, template } = await setUp(main("17.4"), env("a"));
  const secret = (name: string) => cluster.get(Secret, name, "prod")!;
  const before = { template: template(), password: secret("main-superuser").data };
  cluster.update(secret("env"), { metadata: { labels: { team: "a" } } });
  await operator.idle();
  expect(template()).toEqual(before.template);
  cluster.update(secret("env"), { stringData: { TOKEN: "b" } });
  await operator.idle();
  expect(template()).not.toEqual(before.template);
  expect(secret("main-superuser").data).toEqual(before.password);
});

test("an upgrade migrates once its pods are ready, and a settled operator then sends nothing", async () => {
  // Every few seconds, the operator asks whether ServiceMonitors are served by now.
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { cluster, operator, pg, jobs, finish } = await setUp(main("17.4"), env("a"));
  await finish(2);
  cluster.update(pg(), { spec: { version: "17.5" } });
  await operator.idle();
  expect([jobs(), stateOf(pg())?.type]).toEqual([["main-migrate-17-4"], "Reconciling"]);
  await finish(2);
  expect([jobs(), stateOf(pg())?.type]).toEqual([["main-migrate-17-5"], "Ready"]);

  const { reconciles } = operator.stats();
  cluster.clearRequests();
  cluster.update(pg(), { metadata: { labels: { team: "a" } } });
  await operator.idle();
  expect([operator.stats().reconciles, cluster.requests]).toEqual([reconciles + 1, []]);
});

test("the pods' annotation does not follow from the Secret's values alone", async () => {
  const [one, other] = [await setUp(main("17.4"), env("a")), await setUp(main("17.4"), env("a"))];
  expect(one.template()?.metadata?.annotations).not.toEqual(other.template()?.metadata?.annotations);
});

test("a deleted cluster stays until its databases have gone", async () => {
  const { cluster, backups, operator, pg, database, template, finish } = await setUp(main("17.4"), env("a"), shop);
  await finish(3);
  cluster.delete(pg());
  await operator.idle();
  expect([template() !== undefined, backups.size]).toEqual([true, 1]);
  cluster.delete(database());
  await operator.idle();
  expect([pg(), template(), backups.size]).toEqual([undefined, undefined, 0]);
});

test("a cluster that serves ServiceMonitors gets one", async () => {
  const cluster = createFakeCluster({ kinds: [...kinds, ServiceMonitor] });
  cluster.seed(main("17.4"));
  cluster.seed(env("a"));
  const operator = databaseOperator(new Set(), { transport: cluster, leaderElection: false });
  onTestFinished(() => operator.stop());
  await operator.start();
  await operator.idle();
  expect(cluster.get(ServiceMonitor, "main", "prod")?.spec?.endpoints).toEqual([{ port: "metrics" }]);
});

test("it converges from creation to deletion, whatever fails", { tags: ["slow"], timeout: 600_000 }, async () => {
  await checkConvergence({ ...scenario([[env("a"), main("17.4"), shop], deleteBoth]), runs: 10 });
});
