// Each example operator on a real server, as an account that has only what its `rbac` gives.
import { Deployment, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { describe, expect, onTestFinished, test } from "vitest";
import { Database as Claim, XDatabase } from "../../examples/claim-composite/generated/db.example.com/v1/index.js";
import { claimSyncer } from "../../examples/claim-composite/sync.js";
import { ServiceMonitor } from "../../examples/database/generated/monitoring.coreos.com/v1/index.js";
import { Database, PgCluster } from "../../examples/database/generated/pg.example.com/v1/index.js";
import { databaseOperator } from "../../examples/database/operator.js";
import { COMPLETE, ROLLED_OUT } from "../../examples/database/scenario.js";
import { Website } from "../../examples/operator/generated/web.example.com/v1/index.js";
import { websiteOperator } from "../../examples/operator/operator.js";
import { TerminalError, type Operator, type OperatorOptions } from "../../src/controller.js";
import { kstatusOf } from "../controller/kstatus.js";
import { Link } from "../controller/link.js";
import { asAccount, grantRights, refusalsOf } from "../controller/rights.js";
import { PATIENT } from "../controller/stage.js";
import { World } from "../scenarios/world.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";

const options = {
  crds: ["examples/{operator,database,claim-composite}/*.yaml"],
  audit: true,
  apiServerArgs: ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"],
};

describeOnCluster("with just its RBAC rules", options, (cluster) => {
  describe.for(["one namespace", "all namespaces"])("in %s", (scope) => {
    /** Starts an operator. `finish` stops it, and checks that nothing was refused or went wrong. */
    async function start(create: (options: Partial<OperatorOptions>) => Operator) {
      const world = await World.on(cluster());
      const account = { name: world.ns, namespace: world.ns };
      const link = new Link(cluster().transport, asAccount(account));
      const complaints: unknown[] = [];
      const operator = create({
        transport: link,
        namespaces: scope === "one namespace" ? [world.ns] : undefined,
        namespace: world.ns,
        leaderElection: PATIENT,
        onError: (error) => error instanceof TerminalError || complaints.push(error),
        onWarning: (warning) => warning.includes("no longer wait") || complaints.push(warning),
      });
      onTestFinished(() => operator.stop());
      await grantRights(cluster(), operator.rbac(account));
      await operator.start();
      async function finish() {
        await operator.stop();
        expect([complaints, refusalsOf(cluster(), account)]).toEqual([[], []]);
      }
      return { world, link, operator, finish };
    }

    test("the website operator runs a site", async () => {
      const hosts = new Set<string>();
      const { world, finish } = await start((options) => websiteOperator(hosts, options));
      const ready = async () => (await world.read(Website, "blog")).status?.conditions?.[0].status;

      await world.create(Website, { metadata: { name: "blog" }, spec: { html: "Hello", public: true } });
      await waitFor("a first condition", async () => (await ready()) === "False");
      await world.update(Deployment, "blog", { spec: { replicas: 5 } }, "hpa", "scale");
      const counts = { replicas: 5, updatedReplicas: 5, readyReplicas: 5, availableReplicas: 5 };
      const conditions = [
        { type: "Available", status: "True" },
        { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
      ];
      const status = { observedGeneration: 2, ...counts, conditions };
      await world.update(Deployment, "blog", { status }, "kcm", "status");
      await waitFor("readiness", async () => (await ready()) === "True");
      await world.remove(ConfigMap, "blog");
      await waitFor("the page to return", () => world.read(ConfigMap, "blog"));

      await world.update(Website, "blog", { spec: { public: false, image: "nginx:2" } });
      await waitFor("the Service to be deleted", async () => !(await world.read(Service, "blog")));
      const deployment = await world.read(Deployment, "blog");
      expect(deployment.spec).toMatchObject({
        replicas: 5,
        template: { spec: { containers: [{ image: "nginx:2" }] } },
      });
      // The API server's check of cluster IPs records Events of its own, on the Service.
      const events = `/api/v1/namespaces/${world.ns}/events?fieldSelector=involvedObject.kind%3DWebsite`;
      const event = await waitFor("an Event", async () => (await world.must("GET", events)).items[0]);
      expect(event).toMatchObject({
        message: "Deleted the Service.",
        involvedObject: { kind: "Website", name: "blog" },
      });

      await world.update(Website, "blog", { spec: { public: true } });
      await waitFor("the host", () => hosts.size === 1);
      await world.remove(Website, "blog");
      await waitFor("the site to go", async () => !(await world.read(Website, "blog")));
      expect(hosts.size).toBe(0);
      await finish();
    });

    test("the claim syncer keeps a composite, and deletes it with its claim", async () => {
      const { world, finish } = await start(claimSyncer);
      await world.create(Claim, { metadata: { name: "db" }, spec: { size: "small" } });
      const name = await waitFor("the composite", async () => (await world.read(Claim, "db")).spec.compositeName);
      await world.update(XDatabase, name, { status: { phase: "Ready" } }, "composer", "status");
      await waitFor("the status", async () => (await world.read(Claim, "db")).status?.phase === "Ready");
      await world.update(Claim, "db", { spec: { size: "large" } });
      await waitFor("the size", async () => (await world.read(XDatabase, name)).spec.size === "large");
      await world.remove(Claim, "db");
      await waitFor("the claim to go", async () => !(await world.read(Claim, "db")));
      expect(await world.read(XDatabase, name)).toBeUndefined();
      await finish();
    });

    test("the database operator creates, upgrades and deletes, and kstatus reads each version rightly", async () => {
      const backups = new Set<string>();
      const { world, link, operator, finish } = await start((options) => databaseOperator(backups, options));
      const reaches = (kind: typeof PgCluster | typeof Database, name: string, status: string) =>
        waitFor(`${name} to be ${status}`, async () => kstatusOf(await world.read(kind, name)) === status);
      async function rollOut(generation: number, readyReplicas = 1) {
        const isThere = async () => (await world.read(StatefulSet, "main"))?.metadata.generation === generation;
        await waitFor("the rollout", isThere);
        const counts = { ...ROLLED_OUT, readyReplicas, availableReplicas: readyReplicas };
        const status = { observedGeneration: generation, ...counts };
        await world.update(StatefulSet, "main", { status }, "kcm", "status");
      }
      async function complete(job: string) {
        await waitFor(job, () => world.read(Job, job));
        await world.update(Job, job, { status: COMPLETE }, "kcm", "status");
      }

      const verdicts: string[] = [];
      const events = world.applier("flux").watch(PgCluster, world.ns)[Symbol.asyncIterator]();
      expect((await events.next()).value).toMatchObject({ type: "synced" });

      await world.create(Database, { metadata: { name: "shop" }, spec: { cluster: "main" } });
      await reaches(Database, "shop", "Failed");
      await world.create(PgCluster, { metadata: { name: "main" }, spec: { version: "17.4", envSecret: "env" } });
      await reaches(PgCluster, "main", "Failed");
      await world.create(Secret, { metadata: { name: "env" }, stringData: { TOKEN: "a" } });
      await rollOut(1);
      await complete("main-migrate-17-4");
      await complete("shop-create-17-4");
      await reaches(Database, "shop", "Current");
      expect(await world.read(ServiceMonitor, "main")).toBeDefined();
      const { data } = await world.read(Secret, "main-superuser");

      await world.update(PgCluster, "main", { spec: { version: "17.5" } });
      await rollOut(2, 0);
      await rollOut(2);
      await complete("main-migrate-17-5");
      await complete("shop-create-17-5");
      await waitFor("the old Job to go", async () => !(await world.read(Job, "main-migrate-17-4")));

      await world.update(Secret, "env", { stringData: { TOKEN: "b" } });
      await rollOut(3, 0);
      await reaches(PgCluster, "main", "InProgress");
      await rollOut(3);
      const wait = ["wait", "-n", world.ns, "--for=condition=Ready", "--timeout=100s", "pgcluster/main"];
      expect(await cluster().kubectl(wait)).toMatchObject({ code: 0 });
      await reaches(Database, "shop", "Current");
      expect((await world.read(Secret, "main-superuser")).data).toEqual(data);
      expect(link.writes.filter((write) => write.includes("-migrate-"))).toEqual([
        "PATCH jobs/main-migrate-17-4",
        "PATCH jobs/main-migrate-17-5",
        "DELETE jobs/main-migrate-17-4",
      ]);

      await operator.idle();
      const [{ reconciles }, writes] = [operator.stats(), link.writes.length];
      await world.update(PgCluster, "main", { metadata: { labels: { team: "a" } } });
      await waitFor("both reconciles", () => operator.stats().reconciles >= reconciles + 2);
      await operator.idle();
      expect(link.writes.slice(writes).filter((write) => !write.includes("leases"))).toEqual([]);

      await world.remove(PgCluster, "main");
      expect([...backups]).toEqual([`postgres://main.${world.ns}.svc/shop`]);
      await world.remove(Database, "shop");
      for await (const event of { [Symbol.asyncIterator]: () => events }) {
        if (event.type === "deleted" || event.type === "synced") break;
        const verdict = `${event.object.spec.version} ${kstatusOf(event.object)}`;
        if (verdict !== verdicts.at(-1)) verdicts.push(verdict);
      }
      expect(verdicts).toEqual([
        ...["17.4 InProgress", "17.4 Failed", "17.4 InProgress", "17.4 Current"],
        ...["17.5 InProgress", "17.5 Current", "17.5 InProgress", "17.5 Current", "17.5 Terminating"],
      ]);
      expect(backups.size).toBe(0);
      await waitFor("the database to go", async () => !(await world.read(Database, "shop")));
      await finish();
    });
  });
});
