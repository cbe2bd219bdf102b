import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { describe, expect, test } from "vitest";
import { childrenOf } from "../../examples/operator/children.js";
import { createOperator, TerminalError } from "../../src/controller.js";
import { after, readiness, setCondition } from "../../src/index.js";
import { createFakeCluster } from "../../src/testing.js";
import { Machine, Trait } from "../scenarios/kinds.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";
import { kstatusOf } from "./kstatus.js";
import { CRD, reportDone, Stage, Website, type Setup } from "./stage.js";

/** Waits until the one true condition is this one, for the site's generation. */
async function reaches(stage: Stage, type: string, reason: string) {
  const site = await waitFor(`${type} for ${reason}`, async () => {
    const site = (await stage.site("blog"))!;
    const isTrue = site.status?.conditions
      ?.filter(({ status }) => status === "True")
      .map((each) => [each.type, each.reason]);
    return (
      isTrue?.join() === `${type},${reason}` && site.status?.observedGeneration === site.metadata.generation && site
    );
  });
  expect(kstatusOf(site as Website)).toBe({ Ready: "Current", Reconciling: "InProgress", Stalled: "Failed" }[type]);
  const status = (site as Website).status!;
  return { site: site as Website, status, message: status.conditions!.find((each) => each.type === type)!.message };
}

async function rollOut(stage: Stage, available = 1) {
  const { metadata } = (await stage.admin.get(Deployment, "blog", stage.ns))!;
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: available, availableReplicas: available };
  const conditions = [
    { type: "Available", status: available ? "True" : "False" },
    { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
  ];
  await stage.admin.apply(
    Deployment.status("blog", stage.ns).withStatus({ observedGeneration: metadata.generation, ...counts, conditions }),
  );
}

function describeConditions(newStage: () => Promise<Stage>) {
  async function run(setup: Setup = {}) {
    const stage = await newStage();
    await stage.putSite("blog");
    return { stage, operator: await stage.run({ conditions: true, ...setup }) };
  }

  test("they follow the children, and a settled or restarted operator writes nothing", async () => {
    const { stage, operator } = await run();
    const starting = await reaches(stage, "Reconciling", "Progressing");
    expect([starting.message, readiness(starting.site).status]).toEqual([
      expect.stringContaining(`Deployment ${stage.ns}/blog: `),
      "progressing",
    ]);
    await rollOut(stage);
    expect(readiness((await reaches(stage, "Ready", "Reconciled")).site).status).toBe("ready");
    await rollOut(stage, 0);
    await reaches(stage, "Reconciling", "Progressing");
    await operator.stop();

    const second = await stage.run({ conditions: true });
    expect(second.link.writes).toEqual([]);
    second.link.requests.length = 0;
    await stage.admin.apply(Website("blog", stage.ns).withLabels({ a: "b" }), { fieldManager: "toucher" });
    await waitFor("another reconcile", () => second.stats().reconciles > 1);
    expect([second.link.requests, second.errors, operator.errors]).toEqual([[], [], []]);
  });

  test("a failure erases no other status, and only a TerminalError's words are shown, less a Secret's values", async () => {
    const { stage } = await run({
      owns: [],
      timeout: 1000,
      async reconcile(site, context) {
        const secret = await context.get(Secret, "key");
        if (site.spec.html === "plain") throw new Error("internal words");
        if (site.spec.html === "terminal") throw new TerminalError(`The key ${atob(secret!.data!.key!)} is too short.`);
        if (site.spec.html === "slow")
          await new Promise((resolve) => context.signal.addEventListener("abort", resolve));
        await reportDone(site, context);
      },
    });
    await stage.admin.apply(Secret("key", stage.ns).withStringData({ key: "hunter2" }));
    await reaches(stage, "Ready", "Reconciled");
    for (const html of ["plain", "slow"]) {
      await stage.putSite("blog", html);
      const { status } = await reaches(stage, "Reconciling", "Retrying");
      expect([status.host, JSON.stringify(status).includes("internal")]).toEqual(["Hello", false]);
    }
    await stage.putSite("blog", "terminal");
    const { site, status, message } = await reaches(stage, "Stalled", "TerminalError");
    expect([status.host, message, readiness(site).status]).toEqual(["Hello", "The key *** is too short.", "failed"]);
    await stage.putSite("blog", "fixed");
    expect((await reaches(stage, "Ready", "Reconciled")).status.host).toBe("fixed");
  });

  test("a child that is refused is named, even if a Secret holds its name, with its field and not its value", async () => {
    const { stage } = await run({
      owns: [ConfigMap, Secret],
      async reconcile(_site, context) {
        const login = Secret("login").withStringData({ user: "blog" });
        await context.applyChildren([login, ConfigMap("blog").withLabels({ key: "not a label" })]);
      },
    });
    const { message } = await reaches(stage, "Reconciling", "Retrying");
    expect(message).toBe(`ConfigMap ${stage.ns}/blog could not be applied: Invalid, at metadata.labels.`);
  });

  test("a Job that waits keeps the owner from being ready, and one that fails stalls it", async () => {
    const job = Job("migrate").withSpec({
      template: { spec: { restartPolicy: "Never", containers: [{ name: "c", image: "c" }] } },
    });
    const { stage } = await run({
      owns: [ConfigMap, Deployment, Job],
      async reconcile(site, context) {
        const [page, deployment] = childrenOf(site);
        await context.applyChildren([page, deployment, after([deployment], job)]);
      },
    });
    expect((await reaches(stage, "Reconciling", "Progressing")).message).toContain(
      "/migrate: It waits for Deployment blog.",
    );
    await rollOut(stage);
    await waitFor("the Job", () => stage.admin.get(Job, "migrate", stage.ns));
    const conditions = ["FailureTarget", "Failed"].map((type) => ({
      type,
      status: "True",
      reason: "BackoffLimitExceeded",
    }));
    await stage.admin.apply(
      Job.status("migrate", stage.ns).withStatus({ startTime: "2026-01-01T00:00:00Z", failed: 1, conditions }),
    );
    expect((await reaches(stage, "Stalled", "ChildFailed")).message).toContain("BackoffLimitExceeded");
  });

  test("a status that copies them from the object is refused, so they go on changing", async () => {
    const { stage, operator } = await run({
      owns: [],
      reconcile: ({ status }, { applyStatus }) =>
        applyStatus(Website.status("blog").withStatus({ ...status, host: "a" })).then(() => {}),
    });
    await stage.putSite("blog", "Edited");
    await reaches(stage, "Reconciling", "Retrying");
    expect(operator.errors[0]?.message).toContain("copies Ready, Reconciling, Stalled from the object");
  });

  test("a reconcile that returns before it applies its children is not ready", async () => {
    const { stage } = await run({ reconcile() {} });
    expect(readiness((await reaches(stage, "Reconciling", "Waiting")).site).status).toBe("progressing");
  });

  test("the user's condition wins, through a failure or an early return, until the user stops setting it", async () => {
    const { stage, operator } = await run({
      owns: [],
      async reconcile(site, context) {
        const wish = site.metadata.labels?.wish;
        if (wish === "throw") throw new TerminalError("No.");
        if (wish === "return" || site.spec.html === "new release") return;
        await context.applyStatus(
          setCondition(Website.status("blog"), site, { type: "Ready", status: false, reason: "Mine" }),
        );
      },
    });
    for (const wish of ["set", "throw", "return", "set"]) {
      const { reconciles } = operator.stats();
      await stage.admin.apply(Website("blog", stage.ns).withLabels({ wish }), { fieldManager: "toucher" });
      await waitFor("the reconcile", () => operator.stats().reconciles > reconciles);
      const conditions = (await stage.site("blog"))!.status!.conditions!;
      expect([wish, conditions.find(({ type }) => type === "Ready")?.reason]).toEqual([wish, "Mine"]);
    }
    await stage.putSite("blog", "new release");
    await reaches(stage, "Ready", "Reconciled");
  });

  test.for([true, false])("the user takes fields from them with no conflict or fight: force is %s", async (force) => {
    const { stage, operator } = await run({
      options: { force },
      owns: [],
      async reconcile(site, context) {
        const status = Website.status("blog").withStatus({ host: site.spec.html });
        const mine = { type: "Ready", status: true, reason: "Mine" };
        await context.applyStatus(site.spec.html === "mine" ? setCondition(status, site, mine) : status);
      },
    });
    for (let round = 0; round < 5; round++) {
      await stage.putSite("blog");
      await reaches(stage, "Ready", "Reconciled");
      await stage.putSite("blog", "mine");
      await waitFor(
        "the status",
        async () => operator.errors[0] ?? (await stage.site("blog"))?.status?.host === "mine",
      );
      expect(operator.errors).toEqual([]);
      await reaches(stage, "Ready", "Mine");
    }
    expect(operator.warnings).toEqual([]);
  });

  test.for(["Stalled", "Reconciling"])("the owner is not ready while the user's own %s is true", async (type) => {
    const { stage, operator } = await run({
      owns: [],
      reconcile: async (site, { applyStatus }) =>
        void (await applyStatus(setCondition(Website.status("blog"), site, { type, status: true, reason: "Mine" }))),
    });
    await operator.idle();
    const ready = (await stage.site("blog"))!.status!.conditions!.find((each) => each.type === "Ready");
    expect(ready).toMatchObject({ status: "False", reason: "Mine" });
  });

  test("a readiness rule that throws is a failure, which they show", async () => {
    const { stage, operator } = await run({ options: { readiness: () => expect.unreachable("No rule.") } });
    expect((await stage.site("blog"))!.status?.conditions).toContainEqual(
      expect.objectContaining({ type: "Ready", status: "False", reason: "Retrying" }),
    );
    expect(operator.errors[0]?.message).toContain("No rule.");
  });
}

describe("conditions on the fake", () => describeConditions(() => Stage.on()));

describeOnCluster("conditions on a real server", { crds: [CRD] }, (cluster) => {
  describeConditions(() => Stage.on(cluster()));

  test("kubectl waits for the Ready of the latest spec", async () => {
    const stage = await Stage.on(cluster());
    const wait = async (timeout: string) =>
      (
        await cluster().kubectl([
          "wait",
          "-n",
          stage.ns,
          "--for=condition=Ready",
          `--timeout=${timeout}`,
          "website/blog",
        ])
      ).code;
    await stage.putSite("blog");
    const operator = await stage.run({ conditions: true });
    expect(await wait("0s")).toBe(1);
    await rollOut(stage);
    expect(await wait("100s")).toBe(0);
    await operator.stop();
    await stage.putSite("blog", "unseen");
    expect(await wait("0s")).toBe(1);
  });
});

test.for([
  [ConfigMap, /ConfigMap needs the status subresource/],
  [Trait, /Trait needs the integer status.observedGeneration\. Add/],
  [Machine, /x-kubernetes-list-map-keys: \[type\]/],
] as const)("a kind with no place for conditions is refused: %#", ([kind, message]) => {
  const operator = createOperator({ fieldManager: "m", transport: createFakeCluster() });
  expect(() => operator.control(kind as typeof Trait, { conditions: true, reconcile() {} })).toThrow(message);
});
