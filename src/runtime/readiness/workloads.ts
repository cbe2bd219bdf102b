import { listMember, member, textMember } from "../../base/json.js";
import { conditionIf, count, describeCondition, explained, failed, failedBy, NOT_SEEN } from "./status.js";
import { byCondition, condition, progressing, ready, type Observed, type Readiness } from "./status.js";

/** As a Deployment's `progressDeadlineSeconds`, the largest int32 means that it has none. */
const NO_DEADLINE = 2 ** 31 - 1;

export function deployment({ spec, status }: Observed): Readiness {
  const wanted = count(spec, "replicas", 1);
  const progress = condition(status, "Progressing");
  const counts = { updatedReplicas: "updated", readyReplicas: "ready", availableReplicas: "available" };
  const missing = shortfall(status, wanted, counts) ?? surplus(status, wanted);
  if (textMember(progress, "reason") === "ProgressDeadlineExceeded") {
    return failed(sentences(explained("The rollout has stalled", progress), missing, replicaFailure(status)));
  }
  const paused = member(spec, "paused") === true ? "The rollout is paused by spec.paused." : undefined;
  if (missing) return progressing(sentences(missing, paused, replicaFailure(status), unseen(status)));

  const available = byCondition(status, "Available");
  if (available.status !== "ready") return available;
  const hasDeadline = count(spec, "progressDeadlineSeconds", NO_DEADLINE) !== NO_DEADLINE;
  if (hasDeadline && textMember(progress, "reason") !== "NewReplicaSetAvailable") {
    return progressing(paused ?? explained("The rollout has not finished", progress));
  }
  return ready(`${wanted} of ${wanted} pods are available.`);
}

export function statefulSet({ spec, status }: Observed): Readiness {
  const strategy = member(spec, "updateStrategy");
  if (member(strategy, "type") === "OnDelete") return ready("Its pods are updated only when they are deleted.");
  const wanted = count(spec, "replicas", 1);
  const missing = shortfall(status, wanted, { replicas: "created", readyReplicas: "ready" }) ?? surplus(status, wanted);
  if (missing) return progressing(sentences(missing, unseen(status)));

  const toUpdate = wanted - count(member(strategy, "rollingUpdate"), "partition");
  const rolledOut = member(status, "currentRevision") === member(status, "updateRevision");
  const outdated = rolledOut ? undefined : shortfall(status, toUpdate, { updatedReplicas: "updated" });
  return outdated ? progressing(outdated) : ready(`${wanted} of ${wanted} pods are ready.`);
}

export function daemonSet({ spec, status }: Observed): Readiness {
  const wanted = count(status, "desiredNumberScheduled");
  // A new DaemonSet has a status of zeros, which must not pass for one that no node needs.
  if (wanted === 0 && unseen(status)) return progressing(NOT_SEEN);
  const outdated = shortfall(status, wanted, {
    currentNumberScheduled: "scheduled",
    updatedNumberScheduled: "updated",
  });
  const onDelete = member(member(spec, "updateStrategy"), "type") === "OnDelete";
  if (outdated)
    return progressing(sentences(outdated, onDelete ? "Pods are updated when you delete them." : undefined));
  const missing = shortfall(status, wanted, { numberReady: "ready", numberAvailable: "available" });
  return missing ? progressing(missing) : ready(`${wanted} of ${wanted} pods are available.`);
}

/** A ReplicationController too. */
export function replicaSet({ spec, status }: Observed): Readiness {
  if (status === undefined) return progressing(NOT_SEEN);
  const wanted = count(spec, "replicas", 1);
  const counts = { replicas: "created", readyReplicas: "ready", availableReplicas: "available" };
  const missing = sentences(shortfall(status, wanted, counts) ?? surplus(status, wanted), replicaFailure(status));
  return missing
    ? progressing(sentences(missing, unseen(status)))
    : ready(`${wanted} of ${wanted} pods are available.`);
}

export function pod({ status }: Observed): Readiness {
  const phase = textMember(status, "phase") || "Pending";
  if (phase === "Succeeded") return ready("It has run to completion.");
  const containers = [...listMember(status, "initContainerStatuses"), ...listMember(status, "containerStatuses")];
  const problems = sentences(...containers.map(containerProblem));
  if (phase === "Failed") return failed(sentences(explained("It has failed", status), problems));
  if (containers.some((container) => waitingReason(container) === "CrashLoopBackOff")) return failed(problems);
  if (phase === "Running" && conditionIf(status, "Ready", "True")) return ready("It is running and ready.");

  const unscheduled = conditionIf(status, "PodScheduled", "False");
  if (unscheduled) return progressing(explained("It has no node", unscheduled));
  const unready = conditionIf(status, "Ready", "False");
  return progressing(problems || (unready ? describeCondition(unready) : `It is ${phase}, and not yet ready.`));
}

function waitingReason(container: unknown): string {
  return textMember(member(member(container, "state"), "waiting"), "reason");
}

function containerProblem(container: unknown): string | undefined {
  const name = `The container "${textMember(container, "name")}"`;
  const waiting = member(member(container, "state"), "waiting");
  const ended = member(member(container, waiting ? "lastState" : "state"), "terminated");
  const code = count(ended, "exitCode");
  // A termination message is the program's own output, so it is not quoted.
  const exit = explained(`exited with code ${code}`, { reason: textMember(ended, "reason") });
  if (!waiting) return code === 0 ? undefined : `${name} ${exit}`;
  if (waitingReason(container) === "PodInitializing") return undefined;
  return sentences(explained(`${name} is waiting`, waiting), code === 0 ? undefined : `It last ${exit}`);
}

export function job({ spec, status }: Observed): Readiness {
  if (conditionIf(status, "Complete", "True")) return ready("It is complete.");
  const failure = failedBy(status, "Failed", "FailureTarget");
  if (failure) return failure;
  if (member(spec, "suspend") === true) return progressing("It is suspended by spec.suspend.");
  const succeeded = `${count(status, "succeeded")} of ${count(spec, "completions", 1)} pods have succeeded`;
  return progressing(`${succeeded}, with ${count(status, "active")} active and ${count(status, "failed")} failed.`);
}

/** The first of the counts that is below what is wanted. Each is given with the word for it. */
function shortfall(status: unknown, wanted: number, counts: Readonly<Record<string, string>>): string | undefined {
  for (const [key, word] of Object.entries(counts)) {
    if (count(status, key) < wanted) return `${count(status, key)} of ${wanted} pods are ${word}.`;
  }
  return undefined;
}

function surplus(status: unknown, wanted: number): string | undefined {
  const extra = count(status, "replicas") - wanted;
  return extra > 0 ? `${extra} old ${extra === 1 ? "pod has" : "pods have"} yet to stop.` : undefined;
}

function replicaFailure(status: unknown): string | undefined {
  const failure = conditionIf(status, "ReplicaFailure", "True");
  return failure ? explained("Pods cannot be created or deleted", failure) : undefined;
}

function unseen(status: unknown): string | undefined {
  return member(status, "observedGeneration") === undefined ? NOT_SEEN : undefined;
}

function sentences(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}
