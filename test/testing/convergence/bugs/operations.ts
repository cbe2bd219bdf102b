// Acto: a change of the spec leads to an undesired state, an error of the operator or the system, or a failure to recover.
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Pod, Service } from "gen-applyconfig/k8s/core/v1";
import { Ingress } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { PodDisruptionBudget } from "gen-applyconfig/k8s/policy/v1";
import { app, deployment, page, pod, rollOut, scenario } from "../app.js";
import type { Bug } from "./bug.js";

export const UNDESIRED_STATES: readonly Bug[] = [
  {
    report: "k8ssandra/cass-operator#330",
    title: "labels are merged into those that the Service has, so none can be removed",
    scenario: (isMended) =>
      scenario({
        owns: [Service],
        steps: [app({ labels: { team: "a" } }), app()],
        async reconcile({ spec }, { get, applyChildren }) {
          const labels = { ...(isMended ? {} : (await get(Service, "a"))?.metadata.labels), ...spec.labels };
          await applyChildren([Service("a").withLabels(labels).withSpec({ clusterIP: "None" })]);
        },
      }),
    verdict: {
      replay: "2:last-only",
      problem: "Service prod/a metadata.labels.team is missing, and exists when it is given each spec.",
    },
  },
  {
    report: "cockroachdb/cockroach-operator#920",
    title: "the Ingress gets its TLS Secret only when it is created",
    scenario: (isMended) =>
      scenario({
        owns: [Ingress],
        steps: [app({ secretName: "old" }), app({ secretName: "new" })],
        async reconcile({ spec: { secretName } }, { get, applyChildren }) {
          const stored = isMended ? undefined : (await get(Ingress, "a"))?.spec?.tls;
          await applyChildren([
            Ingress("a").withSpec({ rules: [{ host: "a.test" }], tls: stored ?? [{ secretName }] }),
          ]);
        },
      }),
    verdict: {
      replay: "2:last-only",
      problem: "Ingress prod/a spec.tls[0].secretName is new, and old when it is given each spec.",
    },
  },
  {
    report: "knative/operator#1157",
    title: "a component that is turned off is not deleted",
    scenario: (isMended) =>
      scenario({
        owns: [Deployment],
        steps: [app({ contour: true }), app()],
        async reconcile({ spec }, { apply, applyChildren }) {
          if (isMended) await applyChildren([spec.contour && deployment("contour")]);
          else if (spec.contour) await apply(deployment("contour"));
        },
      }),
    verdict: {
      replay: "2:last-only",
      problem: "Deployment prod/contour is missing, and exists when it is given each spec.",
    },
  },
  {
    report: "xlab-uiuc/acto#110",
    title: "the followers' disruption budget is never made",
    scenario: (isMended) =>
      scenario({
        owns: [PodDisruptionBudget],
        steps: [app(), app({ followers: { minAvailable: 1 } })],
        reconcile({ spec }, { applyChildren }) {
          const budget = isMended ? spec.followers : spec.leaders;
          return applyChildren([budget && PodDisruptionBudget("followers").withSpec(budget)]);
        },
      }),
    // It is wrong with no fault, and in the same way each time.
    verdict: "missed",
  },
];

export const ERRORS: readonly Bug[] = [
  {
    report: "cockroachdb/cockroach-operator#918",
    title: "an image with no tag makes the reconcile throw",
    scenario: (isMended) =>
      scenario({
        owns: [ConfigMap],
        steps: [app({ image: "db:V1" }), app({ image: "db" })],
        reconcile({ spec }, { applyChildren }) {
          const tag = spec.image.split(":")[1] ?? (isMended ? "latest" : undefined);
          return applyChildren([page("a", { version: tag.toLowerCase() })]);
        },
      }),
    verdict: {
      replay: "no-fault",
      problem: "The reconcile of App prod/a still fails: Cannot read properties of undefined (reading 'toLowerCase')",
    },
  },
  {
    report: "pingcap/tidb-operator#4945",
    title: "the binary log is turned on with nothing to receive it, so the database crashes",
    scenario: (isMended) =>
      scenario({
        owns: [ConfigMap],
        steps: [app(), app({ binlog: true })],
        reconcile: ({ spec: { binlog, receiver } }, { applyChildren }) =>
          applyChildren([page("a", { binlog: binlog && (receiver || !isMended) ? "on" : "off" })]),
      }),
    // Only the database knows.
    verdict: "missed",
  },
];

export const RECOVERY_FAILURES: readonly Bug[] = [
  {
    report: "xlab-uiuc/acto#209",
    title: "nothing is changed until the workload is ready, which it cannot become",
    scenario: (isMended) =>
      scenario({
        owns: [Deployment],
        steps: [app({ image: "broken" }), app({ image: "app:1" })],
        react: rollOut,
        async reconcile({ spec }, { get, applyChildren }) {
          const live = await get(Deployment, "a");
          if (isMended || !live || live.status?.readyReplicas) await applyChildren([deployment("a", spec.image)]);
        },
      }),
    verdict: {
      replay: "2:last-only",
      problem:
        'Deployment prod/a spec.template.spec.containers[name="main"].image is app:1, and broken when it is given each spec.',
    },
  },
  {
    report: "xlab-uiuc/acto#282",
    title: "a rollout passes over a Pod that is not ready, which is the one that needs it",
    scenario: (isMended) =>
      scenario({
        owns: [Pod],
        steps: [app({ image: "broken" }), app({ image: "app:1" })],
        react(cluster) {
          for (const live of cluster.list(Pod)) {
            if (live.spec?.containers[0]?.image !== "broken") cluster.update(live, { status: { phase: "Running" } });
          }
        },
        async reconcile({ spec }, { get, applier, applyChildren }) {
          const live = await get(Pod, "a");
          const isOutdated = live && live.spec?.containers[0]?.image !== spec.image;
          if (isOutdated && (isMended || live.status?.phase === "Running")) await applier.delete(Pod, "a", "prod");
          await applyChildren([pod("a", spec.image)], { createOnly: true });
        },
      }),
    verdict: {
      replay: "2:last-only",
      problem: 'Pod prod/a spec.containers[name="main"].image is app:1, and broken when it is given each spec.',
    },
  },
  {
    report: "mongodb/mongodb-kubernetes-operator#1072",
    title: "the invalid version that was stored makes each later reconcile throw",
    scenario: (isMended) =>
      scenario({
        owns: [ConfigMap],
        steps: [app({ version: "4.2.4" }), app()],
        async reconcile({ spec }, { get, applyChildren }) {
          const previous = spec.version ? undefined : (await get(ConfigMap, "a"))?.data?.version;
          if (!isMended && previous?.split(".")[2]) throw new Error("The previous version cannot be read.");
          await applyChildren([page("a", { version: spec.version ?? "4.4" })]);
        },
      }),
    verdict: {
      replay: "no-fault",
      problem: "The reconcile of App prod/a still fails: The previous version cannot be read.",
    },
  },
];
