// No controller runs here, so each test reports on its rollouts and Jobs itself.
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, Namespace } from "gen-applyconfig/k8s/core/v1";
import { describe, expect, test } from "vitest";
import type { ApplyChildrenOptions } from "../../../src/controller.js";
import { after, createApplier, toYaml, type ApplyAllResult, type Configs } from "../../../src/index.js";
import { CRD, Stage, type Website } from "../../controller/stage.js";
import { failureOf } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { closedAfterTest } from "../../support/for-one-test.js";
import { waitFor } from "../../support/wait-for.js";

const rollout = (name: string, image = "v1") =>
  Deployment(name).withSpec({
    selector: { matchLabels: { name } },
    template: { metadata: { labels: { name } }, spec: { containers: [{ name: "main", image }] } },
  });

const job = (name: string, image = "v1") =>
  Job(name).withSpec({ template: { spec: { restartPolicy: "Never", containers: [{ name: "main", image }] } } });

const outcomes = ({ results }: ApplyAllResult) => results.map(({ outcome }) => outcome);

async function scene(stage: Stage) {
  const { admin, ns } = stage;
  const link = stage.link();
  const asController = { fieldManager: "controller" };
  const progress: string[] = [];
  const results: ApplyAllResult[] = [];
  return {
    stage,
    link,
    progress,
    results,
    prune: { applySet: "all", namespace: ns },
    onProgress: (step: object) => void progress.push(String(step).replace(`${ns}/`, "")),
    applier: closedAfterTest(createApplier({ fieldManager: "deployer", transport: link, namespace: ns })),
    reached: (step: string) => waitFor(step, () => progress.includes(step)),
    job: (name = "migrate") => admin.get(Job, name, ns),
    async report(name: string, state: "ready" | "unready" | "stalled" = "ready") {
      const { metadata, spec } = await waitFor(name, () => admin.get(Deployment, name, ns));
      const replicas = spec?.replicas ?? 1;
      const available = state === "ready" ? replicas : 0;
      const reason = state === "stalled" ? "ProgressDeadlineExceeded" : "NewReplicaSetAvailable";
      const status = {
        observedGeneration: metadata.generation,
        ...{ replicas, updatedReplicas: replicas, readyReplicas: available, availableReplicas: available },
        conditions: [
          { type: "Available", status: "True" },
          { type: "Progressing", status: "True", reason },
        ],
      };
      await admin.apply(Deployment.status(name, ns).withStatus(status), asController);
    },
    async complete(name = "migrate") {
      await waitFor(name, () => admin.get(Job, name, ns));
      const time = "2026-01-01T00:00:00Z";
      const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => ({ type, status: "True" }));
      const status = { startTime: time, completionTime: time, succeeded: 1, conditions };
      await admin.apply(Job.status(name, ns).withStatus(status), asController);
    },
    operate: (children: (spec: Website["spec"]) => Configs, options?: ApplyChildrenOptions) =>
      stage.run({
        link,
        owns: [Deployment, Job, ConfigMap],
        async reconcile({ spec }, context) {
          results.push(await context.applyChildren(children(spec), options));
        },
      }),
    /** Waits until the last reconcile has had these outcomes, and gives its result. */
    async settled(...expected: string[]) {
      const isIt = (result?: ApplyAllResult) => result && outcomes(result).join() === expected.join() && result;
      return (await waitFor(expected.join(), () => isIt(results.at(-1)))) as ApplyAllResult;
    },
  };
}

function describeStages(newStage: () => Promise<Stage>) {
  const newScene = async () => scene(await newStage());
  const db = rollout("db");

  describe("a set", () => {
    test("goes down a chain as each step is ready, prunes last, and then writes nothing", async () => {
      const { applier, prune, onProgress, progress, link, ...at } = await newScene();
      await applier.applyAll([ConfigMap("old")], { prune });
      const migration = after([db], job("migrate"));
      const configs = [after([migration], ConfigMap("done")), migration, db];
      const running = applier.applyAll(configs, { prune, onProgress });
      await at.report("db");
      await at.complete();
      expect(await running).toMatchObject({ waiting: [], results: [{}, { object: { status: { succeeded: 1 } } }, {}] });
      expect(progress).toEqual([
        ...["Deployment db created", "Deployment db ready", "Job migrate created", "Job migrate ready"],
        ...["ConfigMap done created", "ConfigMap old pruned"],
      ]);
      const writes = link.writes.length;
      expect(outcomes(await applier.applyAll(configs, { prune }))).toEqual(["skipped", "skipped", "skipped"]);
      expect(link.writes.length).toBe(writes);
    });

    test("does not take the last rollout for this one, and says what was left out when time is up", async () => {
      const { applier, prune, ...at } = await newScene();
      await applier.applyAll([db, job("migrate-1")], { prune });
      await at.report("db");
      const next = rollout("db", "v2");
      const configs = [
        next,
        after([next], job("migrate-2")),
        after([next], Deployment.scale("db").withSpec({ replicas: 3 })),
      ];
      const error = await failureOf(applier.applyAll(configs, { prune, wait: { timeout: 200 } }));
      expect(error.message).toMatch(/db is not ready after 200 ms.*\nNot applied, since .*: Job \S+migrate-2, Dep/);
      expect(outcomes(error.result)).toEqual(["applied", "waiting", "waiting"]);
      expect(error.result.waiting[0].prerequisites).toMatchObject([{ name: "db", status: "progressing" }]);
      expect([await at.job("migrate-1"), await at.job("migrate-2")]).toEqual([expect.anything(), undefined]);
    });

    test("lets one chain go on while another waits, and waits for the rest at the end", async () => {
      const { applier, onProgress, progress, ...at } = await newScene();
      const web = rollout("web");
      const configs = [db, web, after([web], ConfigMap("live")), after([db], job("migrate"))];
      const running = applier.applyAll(configs, { wait: true, onProgress });
      await at.report("db");
      await at.reached("Job migrate created");
      await at.report("web");
      await at.complete();
      await running;
      expect(progress.filter((step) => step.endsWith("ready"))).toHaveLength(4);
    });

    test.for([
      ["a rollback", rollout("db", "v0"), "waiting"],
      ["scaling", Deployment.scale("db").withSpec({ replicas: 2 }), "created"],
    ] as const)("after %s by somebody else, the Job is %s", async ([, change, outcome]) => {
      const { applier, onProgress, stage, ...at } = await newScene();
      const sized = db.withSpec({ replicas: 1 });
      const running = applier
        .applyAll([sized, after([sized], job("migrate"))], { onProgress })
        .catch((it) => it.result);
      await at.reached("Deployment db created");
      await createApplier({ fieldManager: "other", transport: stage.transport, namespace: stage.ns }).apply(change);
      await at.report("db");
      const result = await running;
      expect(outcomes(result)[1]).toBe(outcome);
      if (outcome === "waiting") expect(result.waiting[0].reason).toContain("Somebody else has changed it");
    });

    test("holds back what follows a refused or a stalled prerequisite, and what is in a waiting namespace", async () => {
      const { applier, stage, ...at } = await newScene();
      const [refused, namespace] = [ConfigMap("refused", "absent"), `${stage.ns}-later`];
      const configs = [refused, db, after([refused], job("a")), after([db], Namespace(namespace))];
      const running = failureOf(applier.applyAll([...configs, ConfigMap("inside", namespace)]));
      await at.report("db", "stalled");
      const { result } = await running;
      expect(outcomes(result)).toEqual(["failed", "created", "waiting", "waiting", "waiting"]);
      expect(result.errors).toMatchObject([{ status: 404 }, { reason: "Failed" }]);
      expect(result.waiting.map(({ prerequisites }) => prerequisites)).toMatchObject(
        ["refused", "db", "db"].map((name) => [{ name, status: "failed" }]),
      );
    });

    test("goes by the readiness option, and stops waiting at its signal", async () => {
      const { applier, onProgress, ...at } = await newScene();
      const configs = [db, after([db], job("migrate"))];
      const stopping = new AbortController();
      const running = failureOf(applier.applyAll(configs, { onProgress, signal: stopping.signal }));
      await at.reached("Deployment db created");
      stopping.abort(new Error("Stopped."));
      expect([(await running).message, await at.job()]).toEqual(["Stopped.", undefined]);
      await applier.applyAll(configs, { readiness: () => ({ status: "ready", message: "Good enough." }) });
      expect(await at.job()).toBeDefined();
    });

    test("is previewed whole, with no wait", async () => {
      const { applier, prune, ...at } = await newScene();
      await applier.applyAll([ConfigMap("old")], { prune });
      const configs = [db, after([db], job("migrate"))];
      const plan = await applier.diffAll(configs, { prune });
      expect(plan).toMatchObject({ plans: [{ creates: true }, { creates: true }], pruned: [{ name: "old" }] });
      expect(outcomes(await applier.applyAll(configs, { prune, dryRun: true }))).toEqual(["created", "created"]);
      const refused = ConfigMap("refused", "absent");
      expect(String(await applier.diffAll([refused, after([refused], job("migrate"))]))).toMatch(
        /migrate would not be applied. It waits for ConfigMap absent\/refused, which has failed/,
      );
      expect(await at.job()).toBeUndefined();
    });

    test("passes over falsy entries, and keeps the order across them", async () => {
      const { applier, prune, stage } = await newScene();
      const none = after([db], false);
      const configs = [
        ...[db, none, after([none], ConfigMap("a")), after([undefined, false], ConfigMap("b"))],
        ...[
          after([], after([Deployment("db", stage.ns)], ConfigMap("c"))),
          ConfigMap("d"),
          after([db], ConfigMap("d")),
        ],
      ];
      const { result } = await failureOf(applier.applyAll(configs, { prune, wait: { timeout: 1 } }));
      expect(outcomes(result)).toEqual(["created", "waiting", "created", "waiting", "waiting"]);
    });

    const [a, b] = [ConfigMap("a"), ConfigMap("b")];
    test.for([
      [[after([a], a)], /configs\[0\]: ConfigMap \S+a comes after ConfigMap \S+a\. Nothing in a circle/],
      [[db, after([b], a), after([a], b)], /\/a comes after ConfigMap \S+b, which comes after ConfigMap \S+a\./],
      [[a, after([db], b)], /configs\[1\]: it comes after Deployment db, which is not in this call/],
      [[db, after([Deployment.status("db")], b)], /the status of Deployment db, which cannot be ready/],
      [[a, after([a.toJSON() as never], b)], /configs\[1\].prerequisites: Expected a builder/],
    ] as const)("refuses a bad order before any write: %#", async ([configs, message]) => {
      const { applier, prune, link } = await newScene();
      await expect(applier.applyAll(configs, { prune })).rejects.toThrow(message);
      expect(link.writes).toEqual([]);
    });

    test("is the only place for the result of after, which takes a list and one config", async () => {
      const { applier } = await newScene();
      await expect(applier.apply(after([a], b) as never)).rejects.toThrow("after() goes in the list of applyAll");
      expect(() => toYaml(after([a], b))).toThrow("a manifest has no stages");
      expect(() => after(a as never, b)).toThrow("prerequisites: expected a list of configs");
      expect(() => after([a], [b] as never)).toThrow("Call after() once for each");
      expect(() => Reflect.apply(after, undefined, [[a], b, db])).toThrow("Call after() once for each");
    });
  });

  describe("children", () => {
    const migrated = (name: (version: string) => string) => (spec: Website["spec"]) => {
      const database = rollout("db", spec.html);
      return [database, after([database], job(name(spec.html), spec.html)), spec.public && ConfigMap("public")];
    };
    const sameName = migrated(() => "migrate");

    test("a Job starts once the rollout is ready, and runs once through flaps and restarts", async () => {
      const { stage, link, ...at } = await newScene();
      await stage.putSite("blog", "v1");
      const first = await at.operate(sameName);
      expect(at.results[0]?.waiting).toMatchObject([
        {
          ...{ kind: "Job", name: "migrate", namespace: stage.ns },
          prerequisites: [{ kind: "Deployment", name: "db", status: "progressing" }],
          reason: expect.stringMatching(/^It waits for Deployment \S+db: 0 of 1 pods/),
        },
      ]);
      await at.report("db");
      const { uid } = (await waitFor("the Job", () => at.job())).metadata;
      await at.report("db", "stalled");
      const stalled = await at.settled("skipped", "waiting", "skipped");
      expect(stalled.waiting[0]?.prerequisites).toMatchObject([{ status: "failed" }]);
      await first.stop();

      // The Job is as it should be, so its waiting holds up no pruning.
      await stage.putSite("blog", "v1", false);
      const second = await at.operate(sameName);
      expect(await stage.page("public")).toBeUndefined();
      const requests = link.requests.length;
      await at.report("db");
      await at.settled("skipped", "skipped");
      expect([link.requests.slice(requests), (await at.job())?.metadata.uid]).toEqual([[], uid]);
      expect(link.writes.filter((write) => write.includes("jobs"))).toEqual(["PATCH jobs/migrate"]);
      expect([...first.errors, ...second.errors]).toEqual([]);
    });

    test.for(["name", "template"])(
      "a Job with a new %s waits for the new rollout, after a restart too",
      async (how) => {
        const { stage, ...at } = await newScene();
        const name = (version: string) => (how === "name" ? `migrate-${version}` : "migrate");
        const operate = () => at.operate(migrated(name), { recreate: ({ kind }) => kind === "Job" });
        await stage.putSite("blog", "v1", false);
        const first = await operate();
        await at.report("db");
        const old = await waitFor("the Job", () => at.job(name("v1")));
        await stage.putSite("blog", "v2", false);
        await waitFor("the change", () => at.results.some((result) => outcomes(result).join() === "applied,waiting"));
        await first.stop();

        await operate();
        const { waiting, kept } = await at.settled("skipped", "waiting");
        expect([waiting[0]?.reason, await at.job(name("v1"))]).toEqual([expect.stringContaining("generation 1"), old]);
        expect(kept.map(({ reason }) => reason)).toEqual(how === "name" ? [expect.stringContaining("v2 waits")] : []);
        await at.report("db");
        await waitFor("the old Job to go", async () => (await at.job(name("v1")))?.metadata.uid !== old.metadata.uid);
        const { spec } = await waitFor("the new Job", () => at.job(name("v2")));
        expect(spec?.template.spec?.containers[0]?.image).toBe("v2");
      },
    );

    test.for(["unready", "rolled back", "deleted"])("a cache that hides a rollout %s starts nothing", async (what) => {
      const { stage, link, ...at } = await newScene();
      await stage.putSite("blog", "v1", false);
      const migration = after([db], job("migrate"));
      const operator = await at.operate((spec) => [
        db,
        migration,
        after([migration], spec.public && ConfigMap("next")),
      ]);
      await at.report("db");
      await at.complete();
      await waitFor("the Job's end", () => at.results.at(-1)?.get(Job, "migrate")?.status?.succeeded);
      await operator.idle();

      link.lag(/deployments/);
      if (what === "deleted") await stage.admin.delete(Deployment, "db", stage.ns);
      if (what === "rolled back") await stage.admin.apply(rollout("db", "v0").withMetadata({ namespace: stage.ns }));
      if (what !== "deleted") await at.report("db", what === "unready" ? "unready" : "ready");
      await stage.putSite("blog", "v1", true);
      await waitFor("a second look", () => at.results.at(-1)?.waiting.length === 2);
      await operator.idle();
      expect([await stage.page("next"), operator.errors]).toEqual([undefined, []]);
      const { spec } = (await stage.admin.get(Deployment, "db", stage.ns))!;
      expect(spec?.template.spec?.containers[0]?.image).toBe("v1");
    });

    test("a dry run shows what would wait, and wait blocks as for a set", async () => {
      const { stage, ...at } = await newScene();
      await stage.putSite("blog", "v1", false);
      await (await at.operate(sameName, { dryRun: true })).stop();
      expect(at.results.splice(0).map(outcomes)).toEqual([["created", "waiting"]]);
      const running = at.operate(sameName, { wait: true });
      await at.report("db");
      await at.complete();
      await running;
      expect(outcomes(at.results[0]!)).toEqual(["created", "created"]);
    });
  });
}

describe("stages on the fake", { tags: ["slow"] }, () => describeStages(() => Stage.on()));
describeOnCluster("stages on a real server", { crds: [CRD] }, (cluster) => describeStages(() => Stage.on(cluster())));
