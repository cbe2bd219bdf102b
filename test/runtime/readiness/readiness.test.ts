import { V1Deployment } from "@kubernetes/client-node";
import fc from "fast-check";
import { InvalidConfigError, readiness } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { expect, test } from "vitest";
import { BUILT_IN_RULES } from "../../../src/runtime/readiness/built-in-rules.js";
import { GATEWAY_API_RULES } from "../../../src/runtime/readiness/gateway-api.js";

/** `type` is as in `Deployment.apps`. Conditions are as in `Ready=False:Reason:Message`. */
function object(type: string, spec: unknown, status: object | undefined, ...conditions: string[]) {
  const [kind, ...group] = type.split(".");
  const parsed = conditions.map((text) => {
    const [type, status, reason, message] = text.split(/[=:]/);
    return { type, status, reason, message };
  });
  return {
    apiVersion: group.length > 0 ? `${group.join(".")}/v1` : "v1",
    kind,
    metadata: { name: "a", generation: 2 },
    spec,
    status: parsed.length > 0 ? { ...status, conditions: parsed } : status,
  };
}

const of =
  (type: string) =>
  (...rest: [unknown, object | undefined, ...string[]]) =>
    object(type, ...rest);
const [deployment, statefulSet, daemonSet] = [of("Deployment.apps"), of("StatefulSet.apps"), of("DaemonSet.apps")];
const [pod, job, custom] = [of("Pod"), of("Job.batch"), of("Site.example.com")];
const [crd, csr] = [
  of("CustomResourceDefinition.apiextensions.k8s.io"),
  of("CertificateSigningRequest.certificates.k8s.io"),
];

const TWO = { replicas: 2, progressDeadlineSeconds: 600 };
const UP = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
const DONE = ["Available=True", "Progressing=True:NewReplicaSetAvailable"];
const ROLLING = { ...UP, updatedReplicas: 1, currentRevision: "a", updateRevision: "b" };
const ON_NODES = {
  observedGeneration: 2,
  desiredNumberScheduled: 2,
  currentNumberScheduled: 2,
  updatedNumberScheduled: 2,
  numberReady: 2,
  numberAvailable: 2,
};
const waiting = (reason: string, more = {}) => [{ name: "app", state: { waiting: { reason } }, ...more }];
const at = (observedGeneration: unknown, type: string, status = "True") => ({ type, status, observedGeneration });

const ON_DELETE = { ...TWO, updateStrategy: { type: "OnDelete" } };
const [gateway, route] = [of("Gateway.gateway.networking.k8s.io"), of("HTTPRoute.gateway.networking.k8s.io")];
const SERVING = ["Accepted=True", "Programmed=True"];
const TO_EDGE = { parentRefs: [{ name: "edge", sectionName: "https" }] };
const parent = (parentRef: object, ...conditions: object[]) => ({ parentRef, conditions });

/** A Deployment whose spec was written, and whose deadline passed, at those seconds. */
function stalled(writtenAt: number, stalledAt: number, status: object) {
  const time = (second: number) => `2026-01-01T00:00:0${second}Z`;
  const conditions = [{ type: "Progressing", reason: "ProgressDeadlineExceeded", lastUpdateTime: time(stalledAt) }];
  const live = deployment(TWO, { observedGeneration: 2, ...status, conditions });
  const managedFields = [
    { time: time(writtenAt), fieldsV1: { "f:spec": {} } },
    { time: time(9), fieldsV1: { "f:status": {} } },
  ];
  return { ...live, metadata: { ...live.metadata, managedFields } };
}

test.each<[string, string, ReturnType<typeof object>]>([
  ["ready", "2 of 2 pods are available", deployment(TWO, UP, ...DONE)],
  ["progressing", "0 of 2 pods are updated. Its controller has not reported", deployment(TWO, {})],
  ["progressing", "generation 1, not 2", deployment(TWO, { ...UP, observedGeneration: 1 }, ...DONE)],
  ["progressing", "1 of 2 pods are ready", deployment(TWO, { ...UP, readyReplicas: 1 }, ...DONE)],
  ["progressing", "1 of 2 pods are available", deployment(TWO, { ...UP, availableReplicas: 1 }, ...DONE)],
  ["progressing", "1 old pod has yet to stop", deployment(TWO, { ...UP, replicas: 3 }, ...DONE)],
  ["progressing", "Available is False", deployment(TWO, UP, "Available=False")],
  [
    "progressing",
    "no Progressing condition with the reason NewReplicaSetAvailable",
    deployment(TWO, UP, "Available=True"),
  ],
  ["progressing", "not finished (Updated)", deployment(TWO, UP, "Available=True", "Progressing=True:Updated")],
  ["ready", "available", deployment({ ...TWO, progressDeadlineSeconds: 2 ** 31 - 1 }, UP, "Available=True")],
  ["ready", "paused", deployment({ ...TWO, paused: true }, ROLLING)],
  [
    "progressing",
    "0 of 2 pods are ready. The rollout is paused",
    deployment({ ...TWO, paused: true }, { observedGeneration: 2 }),
  ],
  ["failed", "has stalled", stalled(1, 2, {})],
  ["failed", "has stalled", stalled(3, 2, { replicas: 2, updatedReplicas: 2 })],
  ["progressing", "before its last change", stalled(3, 2, { replicas: 2 })],
  ["progressing", "before its last change", stalled(2, 2, {})],
  ["progressing", "before its last change", stalled(3, 2, { ...UP, replicas: 3, updatedReplicas: 3 })],
  ["progressing", "before its last change", stalled(3, 2, UP)],
  ["progressing", "exceeded quota", deployment(TWO, ROLLING, "ReplicaFailure=True:FailedCreate:exceeded quota")],
  ["failed", "1 of 2 pods are updated", deployment(TWO, ROLLING, "Progressing=False:ProgressDeadlineExceeded")],
  [
    "progressing",
    "generation 1",
    deployment(TWO, { observedGeneration: 1 }, "Progressing=False:ProgressDeadlineExceeded"),
  ],
  ["ready", "2 of 2", statefulSet(TWO, UP)],
  ["progressing", "0 of 2 pods are created", statefulSet(TWO, { replicas: 0 })],
  ["progressing", "1 of 2 pods are updated", statefulSet(TWO, ROLLING)],
  // A rollout that is rolled back half way.
  ["progressing", "1 of 2 pods are updated", statefulSet(TWO, { ...ROLLING, updateRevision: "a" })],
  ["ready", "2 of 2", statefulSet({ ...TWO, updateStrategy: { rollingUpdate: { partition: 1 } } }, ROLLING)],
  ["progressing", "0 of 2 pods are created", statefulSet(ON_DELETE, {})],
  ["ready", "2 of 2", statefulSet(ON_DELETE, ROLLING)],
  ["ready", "2 of 2", daemonSet({}, ON_NODES)],
  ["ready", "0 of 0", daemonSet({}, { observedGeneration: 2 })],
  ["progressing", "not reported", daemonSet({}, { desiredNumberScheduled: 0, numberReady: 0 })],
  ["progressing", "1 of 2 pods are ready", daemonSet({}, { ...ON_NODES, numberReady: 1 })],
  ["progressing", "0 of 2 pods are updated", daemonSet({}, { ...ON_NODES, updatedNumberScheduled: 0 })],
  ["ready", "2 of 2", daemonSet(ON_DELETE, { ...ON_NODES, updatedNumberScheduled: 0 })],
  ["progressing", "1 of 2 pods are ready", daemonSet(ON_DELETE, { ...ON_NODES, numberReady: 1 })],
  ["ready", "2 of 2", object("ReplicaSet.apps", TWO, UP)],
  ["progressing", "cannot be created", object("ReplicaSet.apps", TWO, UP, "ReplicaFailure=True")],
  ["progressing", "0 of 1 pods are created", object("ReplicationController", {}, { replicas: 0 })],
  ["ready", "completion", pod({}, { phase: "Succeeded" }, "Ready=False")],
  ["ready", "running", pod({}, { phase: "Running" }, "Ready=True")],
  ["progressing", "ContainersNotReady", pod({}, { phase: "Running" }, "Ready=False:ContainersNotReady")],
  ["progressing", "no node (Unschedulable): 0/3 nodes", pod({}, {}, "PodScheduled=False:Unschedulable:0/3 nodes")],
  ["progressing", '"app" is waiting (ErrImagePull)', pod({}, { containerStatuses: waiting("ErrImagePull") })],
  ["failed", "(Evicted): low on memory", pod({}, { phase: "Failed", reason: "Evicted", message: "low on memory" })],
  [
    "failed",
    "It last exited with code 137 (OOMKilled).",
    pod(
      {},
      {
        initContainerStatuses: waiting("CrashLoopBackOff", {
          lastState: { terminated: { exitCode: 137, reason: "OOMKilled", message: "its own output" } },
        }),
      },
    ),
  ],
  ["ready", "complete", job({}, {}, "Complete=True")],
  ["progressing", "1 of 3 pods have succeeded, with 2 active", job({ completions: 3 }, { succeeded: 1, active: 2 })],
  ["progressing", "suspended", job({ suspend: true }, {})],
  ["failed", "BackoffLimitExceeded", job({}, {}, "Failed=True:BackoffLimitExceeded")],
  ["ready", "nothing to wait for", object("CronJob.batch", {}, {})],
  ["ready", "no load balancer", object("Service", { type: "ClusterIP" }, {})],
  ["progressing", "no address", object("Service", { type: "LoadBalancer" }, { loadBalancer: {} })],
  ["ready", "an address", object("Service", { type: "LoadBalancer" }, { loadBalancer: { ingress: [{ ip: "a" }] } })],
  ["ready", "bound", object("PersistentVolumeClaim", {}, { phase: "Bound" })],
  ["progressing", '"fast" must exist', object("PersistentVolumeClaim", { storageClassName: "fast" }, {})],
  ["failed", '"v" is lost', object("PersistentVolumeClaim", { volumeName: "v" }, { phase: "Lost" })],
  ["ready", "Available", object("PersistentVolume", {}, { phase: "Available" })],
  ["progressing", "claimRef", object("PersistentVolume", {}, { phase: "Released" })],
  ["failed", "no plugin", object("PersistentVolume", {}, { phase: "Failed", message: "no plugin" })],
  ["progressing", "busy", object("VolumeAttachment.storage.k8s.io", {}, { attachError: { message: "busy" } })],
  ["ready", "attached", object("VolumeAttachment.storage.k8s.io", {}, { attached: true })],
  ["progressing", "no Ready condition", object("Node", {}, {})],
  ["progressing", "counted pods", object("ResourceQuota", { hard: { cpu: 1, pods: 1 } }, { hard: { cpu: 1 } })],
  ["progressing", "not allocated", object("ResourceClaim.resource.k8s.io", {}, {})],
  ["ready", "allocated", object("ResourceClaim.resource.k8s.io", {}, { allocation: {} })],
  ["progressing", "not reported", object("PodDisruptionBudget.policy", {}, { currentHealthy: 0 })],
  ["progressing", "SyncFailed", object("PodDisruptionBudget.policy", {}, UP, "DisruptionAllowed=False:SyncFailed")],
  ["progressing", "GetScale", object("HorizontalPodAutoscaler.autoscaling", {}, {}, "AbleToScale=False:GetScale")],
  ["ready", "NoMetrics", object("HorizontalPodAutoscaler.autoscaling", {}, {}, "ScalingActive=False:NoMetrics")],
  ["ready", "Established is True", crd({}, {}, "Established=True")],
  ["progressing", "no Established condition", crd({}, { conditions: null })],
  ["failed", "in use", crd({}, {}, "Established=False", "NamesAccepted=False:KindConflict:in use")],
  ["progressing", "Endpoints", object("APIService.apiregistration.k8s.io", {}, {}, "Available=False:Endpoints")],
  ["progressing", "Dangling", object("FlowSchema.flowcontrol.apiserver.k8s.io", {}, {}, "Dangling=True")],
  ["progressing", "not been approved", csr({}, {})],
  ["progressing", '"a/b" has issued no', csr({ signerName: "a/b" }, {}, "Approved=True")],
  ["ready", "issued", csr({}, { certificate: "a" }, "Approved=True")],
  ["failed", "Denied", csr({}, {}, "Denied=True")],
  ["ready", "Issued", object("PodCertificateRequest.certificates.k8s.io", {}, {}, "Issued=True")],
  ["failed", "Failed", object("StorageVersionMigration.storagemigration.k8s.io", {}, {}, "Failed=True")],
  ["progressing", "AllEncoding", object("StorageVersion.internal.apiserver.k8s.io", {}, {})],
  ["ready", "nothing to wait for", custom({}, undefined)],
  ["ready", "nothing to wait for", object("Deployment.example.com", TWO, {})],
  ["progressing", "Ready is False (Issuing): In a while.", custom({}, {}, "Ready=False:Issuing:In a while")],
  ["progressing", "Reconciling", custom({}, {}, "Ready=True", "Reconciling=True")],
  ["failed", "Stalled is True (BadUrl)", custom({}, {}, "Reconciling=True", "Stalled=True:BadUrl")],
  ["progressing", "generation 1", custom({}, { observedGeneration: "1" }, "Ready=True")],
  ["ready", "Ready", custom({}, { observedGeneration: "5b9c8" }, "Ready=True")],
  ["progressing", "generation 1", custom({}, { conditions: [at(1, "Ready")] })],
  ["progressing", "generation 1", custom({}, { conditions: [at(1, "Stalled")] })],
  ["progressing", "generation 1", custom({}, { conditions: [at(1, "Programmed")] })],
  ["ready", "Ready", custom({}, { conditions: [at(2, "Ready"), at(1, "Initialized")] })],
  ["ready", "Ready", custom({}, { conditions: [at(0, "Ready")] })],
  ["ready", "Established", crd({}, { conditions: [at(2, "Established"), at(1, "StorageMigrating", "False")] })],
  ["ready", "2 of 2", deployment(TWO, UP, ...DONE, "Stalled=True", "Reconciling=True")],
  ["progressing", "Synced is False", custom({}, {}, "Synced=False")],
  ["progressing", "Healthy is Unknown", custom({}, {}, "Installed=True", "Healthy=Unknown")],
  ["progressing", "DatabaseReady is False", custom({}, {}, "DatabaseReady=False")],
  ["progressing", "Degraded is True", custom({}, {}, "Available=True", "Degraded=True")],
  ["progressing", "Progressing is True", custom({}, {}, "Progressing=True")],
  ["ready", "Available is True", custom({}, {}, "Available=True", "Progressing=True", "Degraded=False")],
  ["ready", "Available", custom({}, { conditions: [at(2, "Available"), at(1, "Migrated")] })],
  ["ready", "nothing to wait for", custom({}, {}, "NotReady=False", "Paused=False")],
  ["ready", "Ready is True", custom({}, {}, "Ready=True", "Available=False")],
  ["failed", "Succeeded is False", custom({}, {}, "Succeeded=False")],
  ["failed", "Failed is True", custom({}, {}, "Failed=True")],
  [
    "progressing",
    'Gateway "edge": Accepted is False',
    custom({}, { ancestors: [{ ancestorRef: { name: "edge" }, conditions: [at(2, "Accepted", "False")] }] }),
  ],
  ["progressing", "not reported", object("BackendTLSPolicy.gateway.networking.k8s.io", {}, undefined)],
  ["ready", "accepted", object("GatewayClass.gateway.networking.k8s.io", {}, {}, "Accepted=True")],
  ["ready", "nothing to wait for", object("ReferenceGrant.gateway.networking.k8s.io", {}, undefined)],
  ["ready", "programmed", gateway({}, {}, ...SERVING, "Ready=False")],
  ["progressing", "Programmed is False (Invalid)", gateway({}, {}, "Accepted=True", "Programmed=False:Invalid")],
  ["progressing", "no Programmed condition", gateway({}, {}, "Accepted=True")],
  ["progressing", "generation 1", gateway({}, { conditions: [at(2, "Accepted"), at(1, "Programmed")] })],
  [
    "progressing",
    'Listener "a": Conflicted',
    gateway({}, { listeners: [{ name: "a", conditions: [at(2, "Conflicted")] }] }, ...SERVING),
  ],
  ["ready", "no parent", route({}, undefined)],
  ["progressing", 'Gateway "edge": Its controller has not reported', route(TO_EDGE, undefined)],
  [
    "progressing",
    "not reported",
    route(TO_EDGE, { parents: [parent({ name: "edge", sectionName: "http" }, at(2, "Accepted"))] }),
  ],
  [
    "progressing",
    "not reported",
    route(TO_EDGE, { parents: [parent({ name: "edge", namespace: "far" }, at(2, "Accepted"))] }),
  ],
  ["progressing", "generation 1", route(TO_EDGE, { parents: [parent({ name: "edge" }, at(1, "Accepted"))] })],
  [
    "progressing",
    "ResolvedRefs is False",
    route(TO_EDGE, { parents: [parent({ name: "edge" }, at(2, "Accepted"), at(2, "ResolvedRefs", "False"))] }),
  ],
  [
    "ready",
    "Every parent",
    route(TO_EDGE, {
      parents: [
        parent({ name: "old" }, at(1, "Accepted", "False")),
        parent({ name: "edge", kind: "Gateway" }, at(2, "Accepted")),
      ],
    }),
  ],
])("%s: %s (%#)", (status, words, live) => {
  expect(readiness(live)).toEqual({ status, message: expect.stringContaining(words) });
});

test("an object that is being deleted says what holds it", () => {
  const namespace = object("Namespace", {}, {}, "NamespaceContentRemaining=True:Some:pods. has 1", "NamespaceX=True");
  const metadata = { deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: ["a/b"] };
  expect(readiness({ ...namespace, metadata })).toEqual({
    status: "terminating",
    message:
      "It is being deleted, and waits for the finalizers a/b. NamespaceContentRemaining is True (Some): pods. has 1.",
  });
});

test("a Job that its TTL is deleting is judged by how it ended", () => {
  const deleted = (live: object) =>
    readiness({ ...live, metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } }).status;
  const ttl = { ttlSecondsAfterFinished: 0 };
  const jobs = [job(ttl, {}, "Complete=True"), job(ttl, {}, "Failed=True"), job(ttl, {}), job({}, {}, "Complete=True")];
  expect(jobs.map(deleted)).toEqual(["ready", "failed", "terminating", "terminating"]);
});

test("a model of @kubernetes/client-node is judged like its JSON", () => {
  expect(readiness(Object.assign(new V1Deployment(), deployment(TWO, UP, ...DONE))).status).toBe("ready");
});

test("a controller's words are one short line that is safe to print", () => {
  const { message } = readiness(custom({}, {}, `Ready=False:a:one\ntwo\x1b[2J${"x".repeat(9999)}`));
  expect(message).toMatch(/^Ready is False \(a\): one two\\u001b\[2Jx{900,1000}…$/);
});

test("what is absent is progressing, and what cannot be judged is refused", () => {
  expect(readiness(undefined).status).toBe("progressing");
  const item = { metadata: { name: "a" }, status: {} };
  for (const slip of [Deployment("a", "b"), item, { outcome: "created" }, Promise.resolve(item), "a", [item]]) {
    expect(() => readiness(slip as never)).toThrow(InvalidConfigError);
  }
});

test("no status, however odd, makes it throw", () => {
  const key = fc.constantFrom(
    "conditions",
    "type",
    "status",
    "phase",
    "containerStatuses",
    "state",
    "waiting",
    "hard",
    "parents",
    "parentRefs",
    "ancestors",
    "listeners",
  );
  const { odd } = fc.letrec((tie) => ({
    odd: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 1, "True", "Ready", "Failed"),
      fc.array(tie("odd"), { maxLength: 2 }),
      fc.dictionary(key, tie("odd")),
    ),
  }));
  const judged = fc.property(
    fc.constantFrom(...BUILT_IN_RULES.keys(), ...GATEWAY_API_RULES.keys(), "Site.a"),
    odd,
    odd,
    (type, spec, status) => {
      expect(readiness(object(type, spec, status as object)).message).toMatch(/\.$/);
    },
  );
  fc.assert(judged, { seed: 1, numRuns: 1000 });
});
