import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { describe, expect, test } from "vitest";
import { XDatabase } from "../../examples/claim-composite/generated/db.example.com/v1/index.js";
import { installRewritingWebhook, installWebhook } from "../scenarios/webhook.js";
import type { Cluster } from "../support/cluster.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";
import { describeBehaviour } from "./behaviour.js";
import { bindRole } from "./link.js";
import { CRD, Stage, Website, type Setup } from "./stage.js";

/** What the server's audit log has of a stage's operators during `act`. */
async function audited(cluster: Cluster, stage: Stage, act: () => Promise<unknown>): Promise<string[]> {
  const requests = () => cluster.auditLog().filter(({ userAgent }) => userAgent === stage.manager);
  const before = requests().length;
  await act();
  return requests()
    .slice(before)
    .map(({ verb, resource, subresource }) => (resource ? [verb, resource, subresource].join(" ").trim() : "schema"));
}

const isStartUp = (request: string) => /^(list|watch|schema)/.test(request);

describeOnCluster("an operator on a real server", { controllers: true, audit: true, crds: [CRD] }, (cluster) => {
  const newStage = () => Stage.on(cluster());

  describe("requests", () => {
    test("converging costs one for each write, a settled owner none, and a restart only reads", async () => {
      const stage = await newStage();
      const during = (act: () => Promise<unknown>) => audited(cluster(), stage, act);
      const names = ["a", "b", "c"];
      const first = await stage.run({ concurrency: 2 });
      const converging = await during(async () => {
        for (const name of names) await stage.putSite(name);
        for (const name of names) await stage.done(name);
        await first.idle();
      });
      const each = ["patch configmaps", "patch deployments", "patch services", "patch websites status"];
      // The one read is of the server's version.
      expect(converging.filter((request) => request !== "schema").sort()).toEqual(each.flatMap((it) => [it, it, it]));
      expect(converging.length).toBeLessThanOrEqual(13);

      const touch = async (operator: typeof first, round: string) => {
        const { skipped } = operator.stats();
        for (const name of names) {
          await stage.admin.apply(Website(name, stage.ns).withLabels({ round }), { fieldManager: "toucher" });
        }
        await waitFor("the reconciles", () => operator.stats().skipped >= skipped + 12);
        await operator.idle();
      };
      expect(await during(() => touch(first, "1"))).toEqual([]);
      await first.stop();

      const restart = await during(async () => {
        const second = await stage.run();
        await touch(second, "2");
        expect(second.stats().sent).toBe(0);
      });
      expect(restart).toContain("watch deployments");
      expect(restart.filter((request) => !isStartUp(request))).toEqual([]);

      const dropping = await during(async () => {
        await stage.putSite("a", "Private", false);
        await stage.done("a", "Private");
      });
      expect(dropping).toEqual(["patch configmaps", "delete services", "patch websites status"]);
    });

    test("a child that a webhook alters costs one apply after a restart", async () => {
      const stage = await newStage();
      await installRewritingWebhook(await stage.world(cluster()));
      await stage.putSite("blog");
      const setup: Setup = {
        async reconcile(_site, context) {
          await context.applyChildren([ConfigMap("blog", stage.ns).withData({ image: "web" })]);
          return { requeueAfter: 10 };
        },
      };
      await (await stage.run(setup)).stop();
      expect((await stage.page("blog"))?.data).toEqual({ image: "mirror/web" });
      const restart = await audited(cluster(), stage, async () => {
        const operator = await stage.run(setup);
        await waitFor("several reconciles", () => operator.stats().reconciles > 5);
      });
      expect(restart.filter((request) => !isStartUp(request))).toEqual(["patch configmaps"]);
    });
  });

  test("a webhook's denial is reported at once, and is not tried again as a race, although it says 409", async () => {
    const stage = await newStage();
    await installWebhook(await stage.world(cluster()), "configmaps", ["CREATE"], ({ object }) =>
      object.data?.denied ? { allowed: false, status: { code: 409, message: "the name is reserved" } } : {},
    );
    await stage.putSite("blog");
    let reconciles = 0;
    const reportedIn: number[] = [];
    const operator = stage.operator({
      options: { onError: () => reportedIn.push(reconciles) },
      async reconcile(_site, context) {
        reconciles++;
        await context.apply(ConfigMap("blog", stage.ns).withData({ denied: "yes" }));
      },
    });
    await operator.start();
    await waitFor("the report", () => reportedIn.length > 0);
    expect(reportedIn[0]).toBe(1);
  });

  describeBehaviour(newStage);

  describe("start", () => {
    const sites = { apiGroups: ["web.example.com"], resources: ["websites", "websites/status"] };
    const all = ["get", "list", "watch", "create", "patch", "delete"];

    async function allowing(stage: Stage, rules: { apiGroups: string[]; resources: string[]; verbs: string[] }[]) {
      await stage.admin.apply(ClusterRole(stage.ns).withRules(rules));
      await bindRole(await stage.world(cluster()), stage.ns, undefined, "websites.web.example.com");
      return stage.link({ "impersonate-user": stage.ns });
    }

    test.for(["list", "watch"])("names a missing permission to %s", async (verb) => {
      const stage = await newStage();
      const link = await allowing(stage, [
        { ...sites, verbs: all },
        { apiGroups: [""], resources: ["services"], verbs: all },
        { apiGroups: ["apps"], resources: ["deployments"], verbs: all.filter((each) => each !== verb) },
      ]);
      const operator = stage.operator({ link, owns: [Service, Deployment] });
      await expect(operator.start()).rejects.toThrow(`Cannot ${verb} deployments.apps in the namespace`);
      expect(operator.stats()).toMatchObject({ synced: false, leading: false });
    });

    test("names a missing permission for the Lease", async () => {
      const stage = await newStage();
      const link = await allowing(stage, [{ ...sites, verbs: all }]);
      const operator = stage.operator({ link, owns: [], options: { leaderElection: { name: "lead" } } });
      await expect(operator.start()).rejects.toThrow('cannot get resource "leases"');
    });

    test("names a missing CRD", async () => {
      const operator = (await newStage()).operator({ owns: [XDatabase] });
      await expect(operator.start()).rejects.toThrow(/Cannot list xdatabases.db.example.com.*Install its CRD/s);
    });

    test("children in another namespace need only the manual's rules", async () => {
      const stage = await newStage();
      const link = await allowing(stage, [
        { ...sites, verbs: ["get", "list", "watch", "patch"] },
        { apiGroups: [""], resources: ["configmaps"], verbs: all },
        { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "patch", "delete"] },
      ]);
      for (const name of ["a", "b"]) await stage.putSite(name);
      const operator = await stage.run({
        link,
        owns: [ConfigMap],
        reconcile: async (site, context) =>
          void (await context.applyChildren([ConfigMap(site.metadata.name, stage.far)])),
      });
      await stage.admin.delete(Website, "a", stage.ns);
      await stage.admin.delete(Website, "b", stage.ns, { propagationPolicy: "Orphan" });
      for (const name of ["a", "b"]) await stage.gone(name);
      await operator.idle();
      expect([operator.errors, link.statuses.has(403)]).toEqual([[], false]);
    });
  });

  // Last, since the controller manager takes a while to recover.
  test("it converges after the server has been restarted", { timeout: 300_000 }, async () => {
    const stage = await newStage();
    await stage.putSite("blog");
    await stage.run();
    await cluster().restartApiServer();
    await stage.admin.delete(Service, "blog", stage.ns);
    await stage.putSite("shop");
    await stage.done("shop");
    await waitFor("the Service to return", () => stage.admin.get(Service, "blog", stage.ns));
  });
});
