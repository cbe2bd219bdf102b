import { listMember, member, textMember, type Json } from "../../base/json.js";
import { conditionIf, count, describeCondition, explained, failed, failedBy, NOT_SEEN } from "./status.js";
import { byCondition, condition, progressing, ready, type Observed, type Readiness } from "./status.js";

/** As a Deployment's `progressDeadlineSeconds`, the largest int32 means that it has none. */
const NO_DEADLINE = 2 ** 31 - 1;

export function deployment(object: Observed): Readiness {
  const { spec, status } = object;
  const wanted = count(spec, "replicas", 1);
  const running = { readyReplicas: "ready", availableReplicas: "available" };
  // A rollout that waits for a person is judged by its pods, whatever their revision.
  if (member(spec, "paused") === true) {
    const paused = "The rollout is paused by spec.paused.";
    const lacking = sentences(shortfall(status, wanted, running), unseen(status));
    if (lacking) return progressing(sentences(lacking, paused, replicaFailure(status)));
    return ready(`${wanted} of ${wanted} pods are available. ${paused}`);
  }
  const progress = condition(status, "Progressing");
  const missing = shortfall(status, wanted, { updatedReplicas: "updated", ...running }) ?? surplus(status, wanted);
  if (textMember(progress, "reason") === "ProgressDeadlineExceeded") {
    const details = sentences(missing, replicaFailure(status));
    if (missing && !stalledEarlier(object, progress)) {
      return failed(sentences(explained("The rollout has stalled", progress), details));
    }
    return progressing(sentences(details, "A rollout had stalled before its last change."));
  }
  if (missing) return progressing(sentences(missing, replicaFailure(status), unseen(status)));

  const available = byCondition(status, "Available");
  if (available.status !== "ready") return available;
  const hasDeadline = count(spec, "progressDeadlineSeconds", NO_DEADLINE) !== NO_DEADLINE;
  if (hasDeadline && textMember(progress, "reason") !== "NewReplicaSetAvailable") {
    if (!progress) return progressing("It has no Progressing condition with the reason NewReplicaSetAvailable yet.");
    return progressing(explained("The rollout has not finished", progress));
  }
  return ready(`${wanted} of ${wanted} pods are available.`);
}

/**
 * The controller keeps `ProgressDeadlineExceeded` until it next sees progress, even as it acknowledges a new spec. Under
 * `Recreate`, that is until an old pod has gone. The condition has no generation, so its time must tell.
 */
function stalledEarlier({ metadata, spec, status }: Observed, progress: Json | undefined): boolean {
  const updated = count(status, "updatedReplicas");
  if (updated > 0) return updated > count(spec, "replicas", 1);
  const specWrites = listMember(metadata, "managedFields")
    .filter((entry) => member(member(entry, "fieldsV1"), "f:spec"))
    .map((entry) => Date.parse(textMember(entry, "time")));
  if (specWrites.length === 0) return member(member(spec, "strategy"), "type") === "Recreate";
  const stalledAt = Date.parse(textMember(progress, "lastUpdateTime"));
  return specWrites.some((time) => time >= stalledAt);
}

export function statefulSet({ spec, status }: Observed): Readiness {
  const strategy = member(spec, "updateStrategy");
  const wanted = count(spec, "replicas", 1);
  const missing = shortfall(status, wanted, { replicas: "created", readyReplicas: "ready" }) ?? surplus(status, wanted);
  if (missing) return progressing(sentences(missing, unseen(status)));

  const toUpdate = wanted - count(member(strategy, "rollingUpdate"), "partition");
  // That the two revisions are equal proves nothing: they also are while an unfinished rollout is being rolled back.
  const anyRevision = member(status, "updateRevision") === undefined || updatesOnDelete(spec);
  const outdated = anyRevision ? undefined : shortfall(status, toUpdate, { updatedReplicas: "updated" });
  return outdated ? progressing(outdated) : ready(`${wanted} of ${wanted} pods are ready.`);
}

export function daemonSet({ spec, status }: Observed): Readiness {
  const wanted = count(status, "desiredNumberScheduled");
  // A new DaemonSet has a status of zeros, which must not pass for one that no node needs.
  if (wanted === 0 && unseen(status)) return progressing(NOT_SEEN);
  const missing = shortfall(status, wanted, {
    currentNumberScheduled: "scheduled",
    ...(!updatesOnDelete(spec) && { updatedNumberScheduled: "updated" }),
    numberReady: "ready",
    numberAvailable: "available",
  });
  return missing ? progressing(missing) : ready(`${wanted} of ${wanted} pods are available.`);
}

/** Then the rollout waits for a person, so the pods are judged and their revision is not. */
function updatesOnDelete(spec: Json | undefined): boolean {
  return member(member(spec, "updateStrategy"), "type") === "OnDelete";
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

/** Whether an object is a Job that is deleted some time after it has finished. */
export function hasTtl(object: unknown): boolean {
  const ttl = member(member(object, "spec"), "ttlSecondsAfterFinished");
  return typeof ttl === "number" && member(object, "kind") === "Job" && member(object, "apiVersion") === "batch/v1";
}

export function finishedJob(status: Json | undefined): Readiness | undefined {
  return conditionIf(status, "Complete", "True")
    ? ready("It is complete.")
    : failedBy(status, "Failed", "FailureTarget");
}

export function job({ spec, status }: Observed): Readiness {
  const finished = finishedJob(status);
  if (finished) return finished;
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
