import { isObject, listMember, member, textMember } from "../../base/json.js";
import { conditionIf, count, describeCondition, explained, failed, failedBy, NOT_SEEN } from "./status.js";
import { byCondition, progressing, ready, type Observed, type Readiness, type Rule } from "./status.js";
import { daemonSet, deployment, job, pod, replicaSet, statefulSet } from "./workloads.js";

/** By kind and group. A built-in kind that is not here has nothing to wait for, or follows the general conventions. */
export const BUILT_IN_RULES: ReadonlyMap<string, Rule> = /*@__PURE__*/ new Map<string, Rule>([
  ["Deployment.apps", deployment],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["ReplicaSet.apps", replicaSet],
  ["ReplicationController", replicaSet],
  ["Pod", pod],
  ["Job.batch", job],
  ["Service", service],
  ["Node", ({ status }) => byCondition(status, "Ready")],
  ["PersistentVolumeClaim", volumeClaim],
  ["PersistentVolume", volume],
  ["VolumeAttachment.storage.k8s.io", volumeAttachment],
  ["ResourceQuota", resourceQuota],
  ["ResourceClaim.resource.k8s.io", resourceClaim],
  ["PodDisruptionBudget.policy", disruptionBudget],
  ["HorizontalPodAutoscaler.autoscaling", autoscaler],
  ["CustomResourceDefinition.apiextensions.k8s.io", crd],
  ["APIService.apiregistration.k8s.io", ({ status }) => byCondition(status, "Available")],
  ["FlowSchema.flowcontrol.apiserver.k8s.io", flowSchema],
  ["CertificateSigningRequest.certificates.k8s.io", signingRequest],
  [
    "PodCertificateRequest.certificates.k8s.io",
    ({ status }) => failedBy(status, "Denied", "Failed") ?? byCondition(status, "Issued"),
  ],
  ["StorageVersion.internal.apiserver.k8s.io", ({ status }) => byCondition(status, "AllEncodingVersionsEqual")],
  [
    "StorageVersionMigration.storagemigration.k8s.io",
    ({ status }) => failedBy(status, "Failed") ?? byCondition(status, "Succeeded"),
  ],
]);

function service({ spec, status }: Observed): Readiness {
  if (member(spec, "type") !== "LoadBalancer") return ready("It needs no load balancer.");
  if (listMember(member(status, "loadBalancer"), "ingress").length > 0)
    return ready("Its load balancer has an address.");
  return progressing("Its load balancer has no address yet. Check that the cluster provides load balancers.");
}

function volumeClaim({ spec, status }: Observed): Readiness {
  const phase = textMember(status, "phase");
  if (phase === "Bound") return ready("It is bound.");
  if (phase === "Lost") return failed(`Its volume "${textMember(spec, "volumeName")}" is lost.`);
  const storageClass = textMember(spec, "storageClassName");
  const advice = storageClass
    ? `The storage class "${storageClass}" must exist, and may wait for a pod that uses the claim.`
    : "It has no storage class, so a matching PersistentVolume must exist.";
  return progressing(`It is not bound to a volume. ${advice}`);
}

function volume({ status }: Observed): Readiness {
  const phase = textMember(status, "phase") || "Pending";
  const message = explained(`It is ${phase}`, status);
  if (phase === "Failed") return failed(message);
  if (phase === "Released") return progressing(`${message} It can be claimed again once spec.claimRef is removed.`);
  return phase === "Pending" ? progressing(message) : ready(message);
}

function volumeAttachment({ status }: Observed): Readiness {
  if (member(status, "attached") === true) return ready("It is attached.");
  return progressing(explained("It is not attached", member(status, "attachError")));
}

/** Until its use has been counted, a quota refuses everything that it covers. */
function resourceQuota({ spec, status }: Observed): Readiness {
  const limits = member(spec, "hard");
  const names = Object.keys(isObject(limits) ? limits : {});
  const uncounted = names.filter((name) => member(member(status, "hard"), name) === undefined);
  if (uncounted.length === 0) return ready("It is in force.");
  return progressing(`Its controller has not counted ${uncounted.join(", ")} yet.`);
}

function resourceClaim({ status }: Observed): Readiness {
  if (member(status, "allocation")) return ready("Its devices are allocated.");
  return progressing("Its devices are not allocated. They are when a pod that uses it is scheduled.");
}

/** A budget guards pods, however few of them are healthy, from when its controller has seen it. */
function disruptionBudget({ status }: Observed): Readiness {
  if (member(status, "observedGeneration") === undefined) return progressing(NOT_SEEN);
  const blocked = conditionIf(status, "DisruptionAllowed", "False");
  if (blocked && member(blocked, "reason") === "SyncFailed") return progressing(describeCondition(blocked));
  return ready(`${count(status, "currentHealthy")} pods are healthy, and it needs ${count(status, "desiredHealthy")}.`);
}

/** Metrics come minutes after the pods, and never for a target at zero, so they are not waited for. */
function autoscaler({ status }: Observed): Readiness {
  const unable = conditionIf(status, "AbleToScale", "False");
  if (unable) return progressing(describeCondition(unable));
  const inactive = conditionIf(status, "ScalingActive", "False");
  return ready(inactive ? describeCondition(inactive) : "It reports no problem.");
}

function crd({ status }: Observed): Readiness {
  const refused = conditionIf(status, "NamesAccepted", "False");
  return refused ? failed(describeCondition(refused)) : byCondition(status, "Established");
}

function flowSchema({ status }: Observed): Readiness {
  const dangling = conditionIf(status, "Dangling", "True");
  return dangling ? progressing(describeCondition(dangling)) : ready("It reports no problem.");
}

function signingRequest({ spec, status }: Observed): Readiness {
  const refused = failedBy(status, "Denied", "Failed");
  if (refused) return refused;
  if (member(status, "certificate")) return ready("Its certificate is issued.");
  if (!conditionIf(status, "Approved", "True")) return progressing("It has not been approved.");
  return progressing(`It is approved, but the signer "${textMember(spec, "signerName")}" has issued no certificate.`);
}
