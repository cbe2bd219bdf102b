// Sieve: the operator depends on seeing a state that may pass unseen.
import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { PersistentVolumeClaim, Pod } from "gen-applyconfig/k8s/core/v1";
import { app, scenario, statefulSet } from "../app.js";
import { deleteSpareClaims, ordinalOf, runMembers, type Bug } from "./bug.js";

const scaling = (...counts: number[]) => counts.map((replicas) => app({ replicas }));

export const UNOBSERVED_STATES: readonly Bug[] = [
  {
    report: "instaclustr/cassandra-operator#398",
    title: "a claim is deleted only if its Pod is seen to be stopping",
    scenario: (isMended) =>
      scenario({
        owns: [StatefulSet],
        watches: [Pod, PersistentVolumeClaim],
        steps: scaling(1, 0),
        react: runMembers,
        async reconcile({ spec: { replicas } }, context) {
          await context.applyChildren([statefulSet("a", replicas)]);
          if (isMended) return deleteSpareClaims(context, replicas);
          for (const member of await context.list(Pod, "prod")) {
            if (!member.metadata.deletionTimestamp) continue;
            await context.applier.delete(PersistentVolumeClaim, `data-${ordinalOf(member)}`, "prod");
          }
        },
      }),
    verdict: {
      replay: "2:crash-before:PersistentVolumeClaim/prod/data-0#1",
      problem: "PersistentVolumeClaim prod/data-0 exists, and does not with no crash.",
    },
  },
  {
    report: "Orange-OpenSource/casskop#342",
    title: "a count of 0 is answered with the last count that was seen",
    scenario: (isMended) =>
      scenario({
        owns: [StatefulSet],
        steps: scaling(2, 1, 0),
        async reconcile({ spec }, { get, applyChildren }) {
          const fallback = isMended ? 1 : ((await get(StatefulSet, "a"))?.spec?.replicas ?? 1);
          await applyChildren([statefulSet("a", spec.replicas || fallback)]);
        },
      }),
    verdict: {
      replay: "2:down 2:hurry",
      problem: "StatefulSet prod/a spec.replicas is 2, and 1 with no fault.",
    },
  },
  {
    report: "rabbitmq/cluster-operator#758",
    title: "scaling down is refused, so the count is the highest that was seen",
    scenario: (isMended) =>
      scenario({
        owns: [StatefulSet],
        steps: scaling(1, 3, 2),
        async reconcile({ spec }, { get, applyChildren }) {
          const least = isMended ? 0 : ((await get(StatefulSet, "a"))?.spec?.replicas ?? 0);
          await applyChildren([statefulSet("a", Math.max(spec.replicas, least))]);
        },
      }),
    verdict: {
      replay: "1:skip 3:last-only",
      problem: "StatefulSet prod/a spec.replicas is 2, and 3 when it is given each spec.",
    },
  },
  {
    report: "K8SPXC-918",
    title: "the claims of members that have left stay, if the members ever came",
    scenario: (isMended) =>
      scenario({
        owns: [StatefulSet],
        watches: [Pod, PersistentVolumeClaim],
        steps: scaling(2, 1),
        react: runMembers,
        async reconcile({ spec: { replicas } }, context) {
          await context.applyChildren([statefulSet("a", replicas)]);
          if (isMended) await deleteSpareClaims(context, replicas);
        },
      }),
    verdict: {
      replay: "2:last-only",
      problem: "PersistentVolumeClaim prod/data-1 is missing, and exists when it is given each spec.",
    },
  },
];
