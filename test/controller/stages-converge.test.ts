import assert from "node:assert/strict";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { expect, test } from "vitest";
import { COMPLETE } from "../../examples/database/scenario.js";
import { createOperator } from "../../src/controller.js";
import { after } from "../../src/index.js";
import { checkConvergence, type FakeCluster } from "../../src/testing.js";
import { kstatusOf } from "./kstatus.js";
import { Website } from "./stage.js";

const site = (image: string) => Website("blog", "prod").withSpec({ html: "", image });
const podOf = (image: string) => ({ containers: [{ name: "main", image }] });
const imageOf = ({ spec }: Deployment | Job) => spec?.template.spec?.containers[0]?.image;

function report(cluster: FakeCluster, server: Deployment, ready: number) {
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: ready, availableReplicas: ready };
  const conditions = [
    { type: "Available", status: ready ? "True" : "False" },
    { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
  ];
  cluster.update(server, { status: { observedGeneration: server.metadata.generation, ...counts, conditions } });
}

/** What one run has come to so far. The operator never sees it. */
class History {
  readonly rolledOut = new Set<string | undefined>();
  /** The uid of each Job. */
  readonly started = new Map<string, string>();
  readonly completed = new Set<string | undefined>();
}

function converge(stage: typeof after) {
  const histories = new WeakMap<object, History>();
  const historyOf = (run: object) => histories.get(run) ?? histories.set(run, new History()).get(run)!;
  return checkConvergence({
    kinds: [Website, Deployment, Job],
    outside: () => ({}),
    runs: 20,
    operator(options) {
      const operator = createOperator({ fieldManager: "web", leaderElection: false, ...options });
      operator.control(Website, {
        owns: [Deployment, Job],
        conditions: true,
        async reconcile({ spec: { image } }, context) {
          const labels = { app: "blog" };
          const template = { metadata: { labels }, spec: podOf(image) };
          const server = Deployment("blog").withSpec({ selector: { matchLabels: labels }, template });
          const job = Job(`migrate-${image}`).withSpec({
            template: { spec: { ...podOf(image), restartPolicy: "Never" } },
          });
          await context.applyChildren([server, stage([server], job)]);
        },
      });
      return operator;
    },
    steps: [site("v1"), site("v2"), (cluster) => cluster.list(Deployment).forEach((each) => report(cluster, each, 0))],
    react(cluster, run) {
      for (const server of cluster.list(Deployment)) {
        if (server.status?.observedGeneration === server.metadata.generation && server.status?.readyReplicas) continue;
        historyOf(run).rolledOut.add(imageOf(server));
        report(cluster, server, 1);
      }
      for (const job of cluster.list(Job).filter(({ status }) => !status?.succeeded)) {
        historyOf(run).completed.add(imageOf(job));
        cluster.update(job, { status: COMPLETE });
      }
    },
    always(cluster, run) {
      const { rolledOut, started, completed } = historyOf(run);
      for (const job of cluster.list(Job)) {
        const { name, uid } = job.metadata;
        assert(rolledOut.has(imageOf(job)), `${name} has started before its rollout was ready.`);
        assert((started.get(name) ?? uid) === uid, `${name} runs a second time.`);
        started.set(name, uid);
      }
      for (const owner of cluster.list(Website).filter(({ status }) => status)) {
        assert(
          kstatusOf(owner) !== "Current" || completed.has(owner.spec.image),
          "It is ready before its Job has run.",
        );
      }
    },
  });
}

test(
  "a Job follows its own rollout and runs once, and Ready follows it, whatever fails",
  { tags: ["slow"], timeout: 600_000 },
  async () => {
    expect(await converge(after)).toBeGreaterThan(20);
  },
);

test("without after(), that check fails", async () => {
  await expect(converge((_, job) => after([], job))).rejects.toThrow("has started before its rollout was ready");
});
