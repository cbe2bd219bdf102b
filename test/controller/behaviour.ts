// What an operator does on a real server and on the fake alike.
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { ConfigMap, Namespace, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { Event } from "gen-applyconfig/k8s/events.k8s.io/v1";
import { describe, expect, test } from "vitest";
import { AlreadyControlledError, controllerRef, createApplier } from "../../src/index.js";
import { untilCollectorKnows } from "../support/garbage-collector.js";
import { waitFor } from "../support/wait-for.js";
import { describeData } from "./data.js";
import { EAGER, PATIENT, reconcileSite, reportDone, Website, type Setup, type Stage } from "./stage.js";

/** Every site wants the same ConfigMap. */
const wantsShared: Setup = {
  async reconcile(site, context) {
    const { name, namespace } = site.metadata;
    await context.applyChildren([site.spec.public && ConfigMap("shared", namespace).withData({ name })]);
    await reportDone(site, context);
  },
};

export function describeBehaviour(newStage: () => Promise<Stage>): void {
  describeData(newStage);

  describe("children", () => {
    test("drift and deletion are repaired, and a dropped child is deleted", async () => {
      const stage = await newStage();
      const { admin, ns } = stage;
      await stage.putSite("blog");
      const { errors } = await stage.run();
      const isRight = async () => (await stage.page("blog"))?.data?.["index.html"] === "Hello";

      await admin.apply(ConfigMap("blog", ns).withData({ "index.html": "Defaced" }));
      await waitFor("the page to be repaired", isRight);
      await admin.apply(ConfigMap("blog", ns).withLabels({ "gen-applyconfig/operator": "other" }));
      const label = async () => (await stage.page("blog"))?.metadata.labels?.["gen-applyconfig/operator"];
      await waitFor("the label to be repaired", async () => (await label()) === stage.manager);
      await admin.delete(ConfigMap, "blog", ns);
      await waitFor("the page to return", isRight);
      await stage.putSite("blog", "Private", false);
      await stage.done("blog", "Private");
      expect([await admin.get(Service, "blog", ns), errors]).toEqual([undefined, []]);
    });

    test("a stranger's object is not touched, and the other children are still applied", async () => {
      const stage = await newStage();
      const { object: stranger } = await stage.admin.apply(ConfigMap("blog", stage.ns).withData({ mine: "yes" }));
      await stage.putSite("blog");
      const { errors } = await stage.run();
      expect(errors[0]?.message).toContain(`ConfigMap ${stage.ns}/blog exists, and was not made for Website`);
      expect(await stage.page("blog")).toEqual(stranger);
      expect(await stage.admin.get(Deployment, "blog", stage.ns)).toBeDefined();
    });

    test("another owner's child is neither taken nor deleted", async () => {
      const stage = await newStage();
      await stage.putSite("first");
      const { errors } = await stage.run(wantsShared);
      const child = await stage.page("shared");
      await stage.putSite("second");
      expect(await waitFor("a refusal", () => errors[0])).toBeInstanceOf(AlreadyControlledError);
      await stage.putSite("second", "None", false);
      await stage.done("second", "None");
      expect(await stage.page("shared")).toEqual(child);
    });

    test("children that were restored into another namespace with their owner are adopted", async () => {
      const stage = await newStage();
      const { admin, far } = stage;
      await stage.putSite("blog");
      await (await stage.run()).stop();
      const { labels, annotations } = (await stage.page("blog"))!.metadata;
      const { object: restored } = await admin.apply(
        ConfigMap("blog", far).withLabels(labels).withAnnotations(annotations),
      );
      const { object: owner } = await admin.apply(Website("blog", far).withSpec({ html: "Restored" }));
      const { errors } = await stage.run();
      expect([errors, await stage.page("blog", far)]).toMatchObject([
        [],
        {
          metadata: { uid: restored.metadata.uid, ownerReferences: [{ uid: owner.metadata.uid }] },
          data: { "index.html": "Restored" },
        },
      ]);
    });

    test("a copy of a child, and an object that only names the owner, are not deleted", async () => {
      const stage = await newStage();
      const site = await stage.putSite("blog");
      await (await stage.run()).stop();
      const { labels, annotations, ownerReferences } = (await stage.page("blog"))!.metadata;
      await stage.admin.apply(ConfigMap("copy", stage.ns).withMetadata({ labels, annotations, ownerReferences }));
      await stage.admin.apply(ConfigMap("extra", stage.ns).withOwnerReferences(controllerRef(site)));
      const { link } = await stage.run();
      expect(link.writes).toEqual([]);
    });

    test("a child that a stranger has replaced behind a lagging watch is neither changed nor deleted", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const { link, errors } = await stage.run(wantsShared);
      link.lag(/configmaps/);
      await stage.admin.delete(ConfigMap, "shared", stage.ns);
      const { object: stranger } = await stage.admin.apply(ConfigMap("shared", stage.ns));
      await stage.putSite("blog", "None", false);
      await stage.done("blog", "None");
      await stage.putSite("blog", "Again");
      await waitFor("a refusal", () => errors[0]);
      expect(await stage.page("shared")).toEqual(stranger);
    });

    test("an owner that is deleted and made again under its name gets children of its own", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const { link } = await stage.run();
      const catchUp = link.lag();
      await stage.admin.delete(Website, "blog", stage.ns);
      const { uid } = (await stage.putSite("blog", "Again")).metadata;
      catchUp();
      await stage.done("blog", "Again");
      const ownersOfPage = async () => (await stage.page("blog"))?.metadata.ownerReferences?.map((owner) => owner.uid);
      expect(await ownersOfPage()).toEqual([uid]);
    });

    test.for([false, true])("a status never lands on a later object of the same name (cached: %s)", async (cached) => {
      const stage = await newStage();
      await stage.putSite("blog", "Old");
      const seen: unknown[] = [];
      const { errors } = await stage.run({
        async reconcile(site, context) {
          seen.push([site.spec.html, site.status]);
          if (site.spec.html === "Old") {
            await stage.admin.delete(Website, "blog", stage.ns);
            await stage.putSite("blog", "New");
            const isCached = async () => (await context.get(Website, "blog", stage.ns))?.spec.html === "New";
            if (cached) await waitFor("the cache", isCached);
          }
          await reportDone(site, context);
        },
      });
      await stage.done("blog", "New");
      expect(seen.slice(0, 2)).toEqual([
        ["Old", undefined],
        ["New", undefined],
      ]);
      expect(errors).toEqual([]);
    });

    test("orphans are not taken back by an owner whose deletion the cache has yet to show", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const operator = await stage.run(wantsShared);
      await untilCollectorKnows(stage.admin, ConfigMap, stage.ns);
      operator.link.lag(/websites/);
      await stage.admin.delete(Website, "blog", stage.ns, { propagationPolicy: "Orphan" });
      await stage.gone("blog");
      await waitFor("a reconcile", () => operator.stats().reconciles > 1);
      await operator.idle();
      expect((await stage.page("shared"))!.metadata.ownerReferences).toBeUndefined();
      expect(operator.errors).toEqual([]);
    });
  });

  describe("children in another namespace, or in none", () => {
    const deletions = ["Background", "Foreground", "Orphan", "its namespace"] as const;
    const cases = deletions.flatMap((how) => [[how, "up"] as const, [how, "down"] as const]);
    test.concurrent.for(cases)(
      "deletion by %s, with the operator %s",
      async ([how, state], { expect, onTestFinished }) => {
        const stage = await newStage();
        const { admin, ns } = stage;
        const setup = { reconcile: stage.reconcileRemote, onTestFinished };
        await stage.putSite("blog");
        await stage.putSite("other");
        const first = await stage.run(setup);
        await stage.done("blog");
        expect(await stage.remoteChildren("blog")).toEqual(["ClusterRole", "ConfigMap"]);
        if (state === "down") await first.stop();
        if (how === "Orphan") await untilCollectorKnows(stage.admin, Lease, stage.ns);

        if (how === "its namespace") await admin.delete(Namespace, ns);
        else await admin.delete(Website, "blog", ns, { propagationPolicy: how });
        if (state === "down") {
          await admin.waitFor(Website, "blog", ns, {
            until: ({ metadata }) => metadata.deletionTimestamp && metadata.finalizers?.length === 1,
          });
          await stage.run(setup);
        }
        await stage.gone("blog");
        expect(await stage.remoteChildren("blog")).toEqual(how === "Orphan" ? ["ClusterRole", "ConfigMap"] : []);
        if (how === "its namespace") return;
        expect(await stage.remoteChildren("other")).toEqual(["ClusterRole", "ConfigMap"]);
        await waitFor("one witness to be left", async () => (await collect(admin.list(Lease, ns))).length === 1);
      },
    );

    test("a dropped one is deleted, and orphans pass to a later owner", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      await stage.run({ reconcile: stage.reconcileRemote });
      await stage.admin.delete(Website, "blog", stage.ns, { propagationPolicy: "Orphan" });
      await stage.gone("blog");
      await stage.putSite("blog", "Again");
      await stage.done("blog", "Again");
      await stage.putSite("blog", "Private", false);
      await stage.done("blog", "Private");
      expect(await stage.remoteChildren("blog")).toEqual(["ClusterRole"]);
    });

    test("one that a living owner has is neither taken nor deleted with another", async () => {
      const stage = await newStage();
      await stage.putSite("first");
      const { errors } = await stage.run({
        reconcile: ({ metadata: { name } }, { applyChildren }) =>
          applyChildren([ConfigMap("shared", stage.far).withData({ name })]).then(() => {}),
      });
      await stage.putSite("second");
      expect(await waitFor("a refusal", () => errors[0])).toBeInstanceOf(AlreadyControlledError);
      await stage.admin.delete(Website, "second", stage.ns);
      await stage.gone("second");
      expect((await stage.page("shared", stage.far))?.data).toEqual({ name: "first" });
    });
  });

  describe("faults", () => {
    test("it converges after being killed at any write, before its reply", async () => {
      const stage = await newStage();
      const cleanedUp = new Set<string>();
      const setup: Setup = {
        finalizer: { name: "example.com/clean", cleanUp: (site) => cleanedUp.add(site.metadata.name) },
        options: { retry: false },
        async reconcile(site, context) {
          const { name, namespace } = site.metadata;
          const page = (place: string) => ConfigMap(name, place).withData({ html: site.spec.html });
          await context.applyChildren([page(namespace), site.spec.public && page(stage.far)]);
          await reportDone(site, context);
        },
        owns: [ConfigMap],
      };
      /** Each life is killed as the reply to its first write comes back, so there is a death after every write. */
      async function livesUntilSettled(): Promise<number> {
        for (let lives = 0; ; lives++) {
          const link = stage.link();
          link.after = (request) => (link.isCut ||= !request.startsWith("GET"));
          const operator = await stage.run({ ...setup, link });
          await operator.stop();
          if (!link.isCut) return lives;
        }
      }
      const pages = async () => [(await stage.page("blog"))?.data, (await stage.page("blog", stage.far))?.data];

      await stage.putSite("blog");
      expect(await livesUntilSettled()).toBeGreaterThanOrEqual(5);
      expect(await pages()).toEqual([{ html: "Hello" }, { html: "Hello" }]);
      await stage.putSite("blog", "Private", false);
      await livesUntilSettled();
      expect(await pages()).toEqual([{ html: "Private" }, undefined]);
      await stage.putSite("blog", "Public");
      await livesUntilSettled();
      expect((await stage.site("blog"))?.status).toEqual({ host: "Public" });
      await stage.admin.delete(Website, "blog", stage.ns);
      expect(await livesUntilSettled()).toBe(4);
      expect([await stage.site("blog"), (await pages())[1], [...cleanedUp]]).toEqual([undefined, undefined, ["blog"]]);
    });

    test("behind a lagging watch, reads see its own writes, and nothing is written twice", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const link = stage.link();
      const catchUp = link.lag();
      const seen: unknown[] = [];
      const operator = await stage.run({
        link,
        owns: [ConfigMap],
        watches: (controller) => controller.watches(ConfigMap, () => []),
        async reconcile(site, context) {
          if (seen.length === 4) return undefined;
          const round = seen.length;
          await context.applyChildren([round < 2 && ConfigMap("blog", stage.ns).withData({ a: "1" })]);
          await reportDone(site, context);
          seen.push([site.status?.host, (await context.get(ConfigMap, "blog"))?.data]);
          return { requeueAfter: 1 };
        },
      });
      await waitFor("four rounds", () => operator.stats().reconciles >= 5);
      catchUp();
      await stage.putSite("marker");
      await waitFor("the watch to catch up", () => operator.stats().reconciles >= 6);
      expect(seen).toEqual([
        [undefined, { a: "1" }],
        ["Hello", { a: "1" }],
        ["Hello", undefined],
        ["Hello", undefined],
      ]);
      expect(link.writes).toEqual(["PATCH configmaps/blog", "PATCH websites/blog/status", "DELETE configmaps/blog"]);
    });

    test("a change that comes with the reply to its own write is not lost", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const link = stage.link();
      link.lag();
      link.before = async (request) => {
        if (!request.endsWith("/status")) return;
        link.before = () => {};
        await stage.putSite("blog", "Changed");
      };
      const { errors } = await stage.run({ link });
      expect([(await stage.page("blog"))?.data, errors]).toEqual([{ "index.html": "Changed" }, []]);
    });

    test.for(["status", "finalizer"])("an edit is not lost to a fresh read and a write of the %s", async (written) => {
      const stage = await newStage();
      await stage.putSite("blog");
      const link = stage.link();
      link.lag();
      const seen: string[] = [];
      await stage.run({
        link,
        async reconcile(site, { applier }) {
          if (seen.push(site.spec.html) > 1) return;
          await stage.putSite("blog", "Edited");
          const fresh = (await applier.get(Website, "blog", stage.ns))!;
          const status = Website.status("blog", stage.ns).withStatus({ host: "done" });
          if (written === "status") await applier.apply(status.withResourceVersion(fresh.metadata.resourceVersion));
          else await applier.addFinalizer(fresh, "example.com/a");
        },
      });
      expect(seen).toEqual(["Hello", "Edited"]);
    });

    test("an object that fails or hangs starves no other", async () => {
      const stage = await newStage();
      for (const name of ["a-fails", "b-hangs", "c-works"]) await stage.putSite(name);
      const operator = stage.operator({
        timeout: 200,
        async reconcile(site, context) {
          if (site.metadata.name === "a-fails") throw new Error("No.");
          if (site.metadata.name === "b-hangs") await new Promise((end) => (context.signal.onabort = end));
          await reconcileSite(site, context);
        },
      });
      await operator.start();
      await stage.done("c-works");
      await waitFor("retries", () => operator.errors.length > 3);
      expect(operator.errors.join()).toContain("has run for 200 ms");
    });

    test("a fight is named once, and slows the operator down", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const { warnings } = await stage.run();
      const rival = createApplier({ fieldManager: "rival", transport: stage.transport });
      const until = (page: ConfigMap) => page.data?.["index.html"] === "Hello";
      let lastRoundsBegan = 0;
      for (let round = 1; round <= 6; round++) {
        if (round === 5) lastRoundsBegan = performance.now();
        await rival.apply(ConfigMap("blog", stage.ns).withData({ "index.html": "Mine" }));
        await rival.waitFor(ConfigMap, "blog", stage.ns, { until });
      }
      expect(performance.now() - lastRoundsBegan).toBeGreaterThan(990);
      expect(warnings).toEqual([
        expect.stringMatching(/"rival" keeps taking back data.*index.html.* of ConfigMap .*\/blog/),
      ]);
    });
  });

  describe("replicas", () => {
    test("two never reconcile at once, through a stop, a kill and a cut-off leader", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const active = new Set<string>();
      let overlaps = 0;
      async function replica(name: string) {
        const times = { leaseDuration: 6000, renewDeadline: 4000, retryPeriod: 200 };
        const operator = stage.operator({
          owns: [],
          options: { leaderElection: { name: "lead", namespace: stage.ns, ...times } },
          // It lasts for as long as the replica leads, so any overlap of two terms shows.
          async reconcile(_site, { signal }) {
            if (active.size > 0) overlaps++;
            active.add(name);
            await new Promise((end) => signal.addEventListener("abort", () => end(active.delete(name))));
          },
        });
        await operator.start();
        return operator;
      }
      const a = await replica("a");
      await waitFor("a to lead", () => active.has("a"));
      const b = await replica("b");
      expect(b.stats().synced).toBe(true);

      a.link.isCut = true;
      await waitFor("b to lead", () => active.has("b"));
      expect([a.stats().leading, a.warnings.join()]).toEqual([false, expect.stringContaining("is lost")]);
      a.link.isCut = false;
      await b.stop({ timeout: 0 });
      await waitFor("a to lead again", () => active.has("a"));
      const c = await replica("c");
      a.link.isCut = true;
      await a.stop({ timeout: 0 });
      await waitFor("c to lead", () => active.has("c"));
      await c.stop({ timeout: 0 });
      expect(overlaps).toBe(0);
      expect((await stage.admin.get(Lease, "lead", stage.ns))?.spec?.leaseTransitions).toBeGreaterThanOrEqual(3);
    });

    test("a new leader whose cache lags does not delete what the last one has just made", async () => {
      const stage = await newStage();
      await stage.putSite("blog", "Hello", false);
      const lease = { name: "lead", namespace: stage.ns };
      const first = await stage.run({ ...wantsShared, options: { leaderElection: { ...lease, ...PATIENT } } });
      let sawChild = false;
      const second = await stage.run({
        options: { leaderElection: { ...lease, ...EAGER } },
        watches: (controller) => controller.watches(ConfigMap, () => []),
        async reconcile(site, context) {
          sawChild = await waitFor("the child", async () => !!(await context.get(ConfigMap, "shared")));
          await wantsShared.reconcile!(site, context);
        },
      });
      second.link.lag(/websites/);
      await stage.putSite("blog", "Public");
      await stage.done("blog", "Public");
      await first.stop();
      await waitFor("the second to reconcile", () => sawChild);
      await second.idle();
      expect(second.link.writes.filter((write) => !write.includes("leases"))).toEqual([]);
      expect(second.errors).toEqual([]);
    });
  });

  test("a watched object wakes the owners that it affects, and is read from the cache", async () => {
    const stage = await newStage();
    await stage.putSite("blog");
    const { link } = await stage.run({
      watches: (controller) =>
        controller.watches(Secret, (secret, sites) => sites(secret.metadata.namespace), { labelSelector: "use=site" }),
      async reconcile({ metadata: { name, namespace } }, context) {
        const secrets = await context.list(Secret, namespace, { labelSelector: "use=site" });
        const host = `[${secrets.map((secret) => secret.metadata.name).join()}]`;
        await context.applyStatus(Website.status(name, namespace).withStatus({ host }));
      },
    });
    link.requests.length = 0;
    for (const name of ["b", "a"]) await stage.admin.apply(Secret(name, stage.ns).withLabels({ use: "site" }));
    await stage.done("blog", "[a,b]");
    await stage.admin.apply(Secret("a", stage.ns));
    await stage.done("blog", "[b]");
    expect(link.requests.filter((request) => request.includes("secrets"))).toEqual([]);
  });

  test("repeats of an Event are folded into a series", async () => {
    const stage = await newStage();
    const { uid } = (await stage.putSite("blog")).metadata;
    const operator = await stage.run({
      async reconcile(_site, { record }) {
        for (let count = 0; count < 5; count++) record({ type: "Warning", reason: "Odd", message: "é".repeat(600) });
        await waitFor("the Event", async () => (await collect(stage.admin.list(Event, stage.ns))).length > 0);
        record({ type: "Warning", reason: "Odd", message: "é".repeat(600) });
      },
    });
    await operator.stop();
    const last = async () => (await collect(stage.admin.list(Event, stage.ns))).filter((e) => e.series?.count === 6);
    await waitFor("the series", async () => (await last()).length > 0);
    expect(await last()).toMatchObject([{ type: "Warning", reason: "Odd", note: "é".repeat(512), regarding: { uid } }]);
    expect([operator.link.writes.length, operator.warnings]).toEqual([2, []]);
  });
}

async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
