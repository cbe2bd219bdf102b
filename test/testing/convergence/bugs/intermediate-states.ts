// Sieve: the operator crashes between two writes, and never makes the second.
import { randomUUID } from "node:crypto";
import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, PersistentVolumeClaim, Pod, Secret } from "gen-applyconfig/k8s/core/v1";
import { app, claim, page, pod, scenario, setStatus, statefulSet } from "../app.js";
import { runMembers, type Bug } from "./bug.js";

const secret = (name: string, key: string = randomUUID()) => Secret(name, "prod").withStringData({ key });

export const INTERMEDIATE_STATES: readonly Bug[] = [
  {
    report: "rabbitmq/cluster-operator#782",
    title: "only the StatefulSet, which is deleted first, says that the claim must grow",
    scenario: (isMended) =>
      scenario({
        steps: [app({ size: "10Gi" }), app({ size: "15Gi" })],
        react(cluster) {
          const data = cluster.get(PersistentVolumeClaim, "data", "prod");
          if (data?.status?.phase === "Pending") cluster.update(data, { status: { phase: "Bound" } });
        },
        async reconcile({ spec: { size } }, { get, applier }) {
          const set = await get(StatefulSet, "a");
          const isOutgrown = set && set.metadata.annotations?.size !== size;
          if (isOutgrown) await applier.delete(StatefulSet, "a", "prod");
          await applier.apply(claim("data", size), { createOnly: !isOutgrown && !isMended });
          await applier.apply(statefulSet("a").withAnnotations({ size }));
        },
      }),
    verdict: {
      replay: "2:crash-before:PersistentVolumeClaim/prod/data#1",
      problem: "PersistentVolumeClaim prod/data spec.resources.requests.storage is 10Gi, and 15Gi with no crash.",
    },
  },
  {
    report: "Orange-OpenSource/casskop#370",
    title: "the Pod goes before the status says that its member has left",
    scenario: (isMended) =>
      scenario({
        owns: [StatefulSet],
        watches: [Pod],
        steps: [app({ replicas: 2 }), app({ replicas: 1 })],
        react: runMembers,
        async reconcile(owner, context) {
          const { spec, status = {} } = owner;
          const last = await context.get(Pod, "a-1");
          if (spec.replicas === 1 && status.leaving === "ongoing" && !last && !isMended) {
            throw new Error("The member that is leaving cannot be reached.");
          }
          const leaving = spec.replicas === 2 ? "ongoing" : last ? "finalizing" : "done";
          await context.applyChildren([statefulSet("a", spec.replicas)]);
          if (leaving === "done") await context.applier.delete(PersistentVolumeClaim, "data-1", "prod");
          await setStatus(owner, context, { leaving });
        },
      }),
    verdict: {
      replay: "2:crash-before:App/prod/a/status#1",
      problem: "The reconcile of App prod/a still fails: The member that is leaving cannot be reached.",
    },
  },
  {
    report: "Orange-OpenSource/nifikop#130",
    title: "only the write of the new configuration says that the Pod must restart",
    scenario: (isMended) =>
      scenario({
        steps: [app({ config: "old" }), app({ config: "new" })],
        async reconcile({ spec: { config } }, { get, applier }) {
          const [before, running] = [await get(ConfigMap, "a"), await get(Pod, "a")];
          await applier.apply(page("a", { config }));
          const loaded = isMended ? running?.metadata.annotations?.loaded : before?.data?.config;
          if (running && loaded !== config) await applier.delete(Pod, "a", "prod");
          await applier.apply(pod("a").withAnnotations({ loaded: config }), { createOnly: true });
        },
      }),
    verdict: {
      replay: "2:crash-before:Pod/prod/a#1",
      problem: "Pod prod/a metadata.annotations.loaded is old, and new with no crash.",
    },
  },
  {
    report: "K8SPSMDB-578",
    title: "one Secret is taken as proof of two",
    scenario: (isMended) =>
      scenario({
        steps: [app()],
        async reconcile(_, { get, applier }) {
          if (await get(Secret, isMended ? "ssl-internal" : "ssl")) return;
          for (const name of ["ssl", "ssl-internal"]) await applier.apply(secret(name), { createOnly: true });
        },
      }),
    verdict: {
      replay: "1:crash-before:Secret/prod/ssl-internal#1",
      problem: "Secret prod/ssl-internal is missing, and exists with no crash.",
    },
  },
  {
    report: "K8SPXC-897",
    title: "the Secret that another controller issues for one request is taken as proof of two requests",
    scenario: (isMended) =>
      scenario({
        steps: [app()],
        react(cluster) {
          for (const { metadata } of cluster.list(ConfigMap)) {
            if (!cluster.get(Secret, metadata.name, "prod")) cluster.seed(secret(metadata.name));
          }
        },
        async reconcile(_, { get, applier }) {
          for (const name of !isMended && (await get(Secret, "ssl")) ? [] : ["ssl", "ssl-internal"]) {
            await applier.apply(page(name, { request: "certificate" }));
          }
        },
      }),
    verdict: {
      replay: "1:crash-before:ConfigMap/prod/ssl-internal#1",
      problem: "ConfigMap prod/ssl-internal is missing, and exists with no crash.",
    },
  },
  {
    report: "K8SSAND-1023",
    title: "the keystore is made only along with its authority",
    scenario: (isMended) =>
      scenario({
        steps: [app()],
        async reconcile(_, { get, applier }) {
          if (!isMended && (await get(Secret, "authority"))) return;
          const { object } = await applier.apply(secret("authority"), { createOnly: true });
          await applier.apply(Secret("keystore", "prod").withData(object.data));
        },
      }),
    verdict: {
      replay: "1:crash-before:Secret/prod/keystore#1",
      problem: "Secret prod/keystore is missing, and exists with no crash.",
    },
  },
];
