// Sieve: the operator acts on a view that is out of date. Sieve restarts it on a server that lags, so that its view goes
// back in time. Ours lists afresh, and sees its own writes, which leaves it only a watch that falls behind another.
import assert from "node:assert/strict";
import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { PersistentVolumeClaim, Pod } from "gen-applyconfig/k8s/core/v1";
import { PodDisruptionBudget } from "gen-applyconfig/k8s/policy/v1";
import type { FakeCluster } from "gen-applyconfig/testing";
import { app, claim, remove, scenario, statefulSet } from "../app.js";
import { deleteSpareClaims, ordinalOf, runMembers, type Bug } from "./bug.js";

function membersKeepTheirClaims(cluster: FakeCluster) {
  for (const live of cluster.list(Pod).filter(({ metadata }) => !metadata.deletionTimestamp)) {
    assert(cluster.get(PersistentVolumeClaim, `data-${ordinalOf(live)}`, "prod"), "A running Pod has lost its claim.");
  }
}

export const STALE_STATES: readonly Bug[] = [
  {
    report: "instaclustr/cassandra-operator#407",
    title: "a Pod that is seen to be stopping loses its claim, though a new one has taken its place",
    scenario: (isMended) =>
      scenario({
        owns: [StatefulSet],
        watches: [Pod, PersistentVolumeClaim],
        steps: [app({ replicas: 1 }), app({ replicas: 0 }), app({ replicas: 1 })],
        react: runMembers,
        always: membersKeepTheirClaims,
        async reconcile({ spec: { replicas } }, context) {
          await context.applyChildren([statefulSet("a", replicas)]);
          const member = await context.get(Pod, "a-0");
          // Both delete spare claims, or this would be caught for a stopping Pod that it has not seen.
          if (!isMended && member?.metadata.deletionTimestamp) {
            await context.applier.delete(PersistentVolumeClaim, "data-0", "prod");
          } else await deleteSpareClaims(context, replicas);
        },
      }),
    verdict: {
      replay: "2:lag:Pod 2:hurry",
      problem: "always threw: A running Pod has lost its claim.",
    },
  },
  {
    report: "pravega/zookeeper-operator#314",
    title: "claims beyond a stale count of members are taken for orphans",
    scenario: (isMended) =>
      scenario({
        owns: [StatefulSet],
        watches: [PersistentVolumeClaim],
        steps: [app({ replicas: 1 }), app({ replicas: 2 })],
        react: runMembers,
        async reconcile({ spec }, { applyChildren, get, list, applier }) {
          await applyChildren([statefulSet("a", spec.replicas)]);
          const members = isMended ? spec.replicas : ((await get(StatefulSet, "a"))?.status?.replicas ?? Infinity);
          for (const data of await list(PersistentVolumeClaim, "prod")) {
            if (ordinalOf(data) >= members) await applier.delete(PersistentVolumeClaim, data.metadata.name, "prod");
          }
        },
      }),
    verdict: {
      replay: "1:lag:StatefulSet",
      problem: "PersistentVolumeClaim prod/data-0 is missing, and exists with no fault.",
    },
  },
  {
    report: "pravega/zookeeper-operator#312",
    title: "the clean-up of an earlier owner of the same name deletes the new owner's claim",
    scenario: (isMended) =>
      scenario({
        leaderElection: !isMended,
        steps: [app(), remove(app()), app()],
        reconcile: ({ metadata }, { applier }) => applier.apply(claim("data").withLabels({ owner: metadata.uid })),
        async cleanUp({ metadata }, { list, applier }) {
          const labelSelector = isMended ? `owner=${metadata.uid}` : "owner";
          for (const data of await list(PersistentVolumeClaim, "prod", { labelSelector })) {
            await applier.delete(PersistentVolumeClaim, data.metadata.name, "prod");
          }
        },
      }),
    verdict: "ruled out",
  },
  {
    report: "K8SPSMDB-433",
    title: "an old spec, in which a component was off, has it deleted once more",
    scenario: (isMended) =>
      scenario({
        leaderElection: !isMended,
        steps: [app({ on: true }), app(), app({ on: true })],
        async reconcile({ metadata: { generation = 0 }, spec }, { get, applier }) {
          const madeFor = Number((await get(StatefulSet, "a"))?.metadata.annotations?.generation);
          if (spec.on) await applier.apply(statefulSet("a").withAnnotations({ generation: `${generation}` }));
          else if (!isMended || madeFor < generation) await applier.delete(StatefulSet, "a", "prod");
        },
        ignore: ["metadata.annotations.generation"],
      }),
    verdict: "ruled out",
  },
  {
    report: "rabbitmq/cluster-operator#653",
    title: "an old spec, with a smaller volume, has the StatefulSet deleted once more",
    scenario: (isMended) =>
      scenario({
        owns: [StatefulSet],
        leaderElection: !isMended,
        steps: [app({ size: 10 }), app({ size: 15 })],
        async reconcile({ spec: { size } }, { get, applier, applyChildren }) {
          const stored = Number((await get(StatefulSet, "a"))?.metadata.annotations?.size ?? size);
          if (isMended && stored > size) return;
          if (stored !== size) await applier.delete(StatefulSet, "a", "prod");
          await applyChildren([statefulSet("a").withAnnotations({ size: `${size}` })]);
        },
      }),
    verdict: "ruled out",
  },
  {
    report: "Orange-OpenSource/casskop#321",
    title: "an old spec has the disruption budget deleted, and made again with the old limit",
    scenario: (isMended) =>
      scenario({
        owns: [PodDisruptionBudget],
        leaderElection: !isMended,
        steps: [app({ maxUnavailable: 1 }), app({ maxUnavailable: 2 })],
        async reconcile({ spec: { maxUnavailable } }, { get, applier, applyChildren }) {
          const budget = await get(PodDisruptionBudget, "a");
          if (!isMended && budget && budget.spec?.maxUnavailable !== maxUnavailable) {
            await applier.delete(PodDisruptionBudget, "a", "prod");
          }
          await applyChildren([PodDisruptionBudget("a").withSpec({ maxUnavailable })]);
        },
      }),
    verdict: "ruled out",
  },
];
