import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { ConfigMap, Namespace, Service } from "gen-applyconfig/k8s/core/v1";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { describe, expect, onTestFinished, test } from "vitest";
import { XDatabase } from "../../examples/claim-composite/generated/db.example.com/v1/index.js";
import { createOperator } from "../../src/controller.js";
import { crdOf as plainCrdOf } from "../differential/groups/slots.js";
import { constructorOf, crdOf } from "../scenarios/kinds.js";
import { installRewritingWebhook, installWebhook } from "../scenarios/webhook.js";
import type { Cluster } from "../support/cluster.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { untilCollectorKnows } from "../support/garbage-collector.js";
import { waitFor } from "../support/wait-for.js";
import { describeBehaviour } from "./behaviour.js";
import { bindRole } from "./link.js";
import { CRD, PATIENT, Stage, Website, type Setup } from "./stage.js";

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

const crds = [CRD, plainCrdOf("tenants.example.com", "Tenant", "Cluster")];

describeOnCluster("an operator on a real server", { controllers: true, audit: true, crds }, (cluster) => {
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
      const operator = stage.operator({ link, owns: [], options: { leaderElection: undefined } });
      await expect(operator.start()).rejects.toThrow(/Allow get.*leaderElection: false.*cannot get resource "leases"/);
    });

    test("names a missing CRD", async () => {
      const operator = (await newStage()).operator({ owns: [XDatabase] });
      await expect(operator.start()).rejects.toThrow(
        /^The cluster does not serve XDatabase.*Install its CRD.*"optional".$/,
      );
    });

    test("names the remote children that it may no longer delete, and lets their owner go", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      await (await stage.run({ reconcile: stage.reconcileRemote })).stop();
      const link = await allowing(stage, [
        { ...sites, verbs: all },
        { apiGroups: ["", "coordination.k8s.io"], resources: ["configmaps", "leases"], verbs: all },
      ]);
      const { errors } = await stage.run({ link, owns: [], reconcile() {} });
      await stage.admin.delete(Website, "blog", stage.ns);
      await stage.gone("blog");
      expect([await stage.remoteChildren("blog"), errors.join()]).toEqual([
        ["ClusterRole"],
        expect.stringMatching(/may not delete: clusterroles.*owner-uid=/),
      ]);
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

  test("the Namespace of an owner that has none goes with it, unless it holds a stranger's object or is orphaned", async () => {
    const stage = await newStage();
    const { admin, ns, manager, transport } = stage;
    const Tenant = await admin.kind("tenants.example.com/v1", "Tenant");
    const operator = createOperator({
      fieldManager: manager,
      transport,
      namespace: ns,
      leaderElection: PATIENT,
      onWarning() {},
    });
    operator.control(Tenant, {
      owns: [Namespace, ConfigMap],
      reconcile: async ({ metadata: { name } }, context) =>
        void (await context.applyChildren([Namespace(name), ConfigMap("ours", name)])),
    });
    onTestFinished(() => operator.stop());
    const [empty, used, orphaned] = [`${ns}-empty`, `${ns}-used`, `${ns}-orphaned`];
    await admin.applyAll([empty, used, orphaned].map((name) => Tenant(name)));
    await operator.start();
    await operator.idle();
    await admin.apply(ConfigMap("theirs", used));
    await untilCollectorKnows(stage.admin, Lease, stage.ns);
    for (const name of [empty, used, orphaned]) {
      await admin.delete(Tenant, name, undefined, { propagationPolicy: name === orphaned ? "Orphan" : "Background" });
      await waitFor(`${name} to go`, async () => !(await admin.get(Tenant, name)));
    }
    await waitFor("the garbage collector", async () => !(await admin.get(ConfigMap, "ours", used)));
    const phaseOf = async (name: string) => (await admin.get(Namespace, name))?.status?.phase ?? "Terminating";
    expect(await Promise.all([empty, used, orphaned].map(phaseOf))).toEqual(["Terminating", "Active", "Active"]);
  });

  // Last, since the controller manager takes a while to recover.
  test("an owner with remote children goes, although an owned CRD and a watched namespace have gone", async () => {
    const stage = await newStage();
    const crd = crdOf("Unused", {});
    await cluster().installCrds([crd]);
    const unrelated = `${stage.ns}-unrelated`;
    await stage.admin.apply(Namespace(unrelated));
    await stage.putSite("blog");
    const options = { namespaces: [stage.ns, stage.far, unrelated] };
    await stage.run({ options, owns: [ConfigMap, ClusterRole, constructorOf(crd)], reconcile: stage.reconcileRemote });
    await cluster().request("DELETE", `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}`);
    await stage.admin.delete(Namespace, unrelated);
    await waitFor("the CRD to go", async () => !(await stage.admin.serves(constructorOf(crd))));
    await stage.admin.delete(Website, "blog", stage.ns);
    await stage.gone("blog");
    expect(await stage.remoteChildren("blog")).toEqual([]);
  });

  test("an object that is nested 5,000 deep holds up no other", async () => {
    const stage = await newStage();
    const crd = crdOf("Nest", { spec: { type: "object", "x-kubernetes-preserve-unknown-fields": true } });
    await cluster().installCrds([crd]);
    const Nest = constructorOf(crd);
    const create = async (name: string, spec: string) => {
      const body = `{"apiVersion":"${Nest.apiVersion}","kind":"Nest","metadata":{"name":"${name}"},"spec":{"a":${spec}}}`;
      const path = `/apis/${Nest.apiVersion}/namespaces/${stage.ns}/nests`;
      const headers = { "content-type": "application/json" };
      expect((await cluster().transport.request({ method: "POST", path, headers, body })).status).toBe(201);
    };
    const deep = `${"[".repeat(5000)}${"]".repeat(5000)}`;
    const [done, failed] = [new Set<string>(), new Set<string>()];
    const operator = stage.operator({ options: { onError: (_, { name }) => failed.add(name) } });
    operator.control(Nest, {
      async reconcile({ metadata: { name } }, context) {
        await context.list(Nest);
        await context.apply(Nest(name, stage.ns).withLabels({ seen: "yes" }));
        done.add(name);
      },
    });
    await create("listed", deep);
    await operator.start();
    await create("watched", deep);
    await create("plain", "1");
    await waitFor("every reconcile", () => new Set([...done, ...failed]).size === 3);
    expect([done.has("plain"), failed.has("plain"), operator.stats().synced]).toEqual([true, false, true]);
  });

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
