// Bugs that the research tools Sieve and Acto found in real operators, each made anew from its report's cause or symptom.
import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { PersistentVolumeClaim, Pod } from "gen-applyconfig/k8s/core/v1";
import type { FakeCluster } from "gen-applyconfig/testing";
import { claim, pod, type Context, type Scenario } from "../app.js";

export interface Bug {
  /** Where it was reported. */
  readonly report: string;
  readonly title: string;
  /** With the bug, or its mended twin. */
  readonly scenario: (isMended: boolean) => Scenario;
  /**
   * The faults and a line of the story that must be told. A bug is `ruled out` if it needs a fault that the
   * runtime cannot meet, and `missed` if it is real here too, and passes.
   */
  readonly verdict: { readonly replay: string; readonly problem: string } | "ruled out" | "missed";
}

export const ordinalOf = ({ metadata }: { metadata: { name: string } }) => Number(metadata.name.split("-").at(-1));

/** Plays the StatefulSet controller and the kubelet. Member N has the Pod a-N, which takes a while to stop, and the claim data-N. */
export function runMembers(cluster: FakeCluster) {
  const set = cluster.get(StatefulSet, "a", "prod");
  const replicas = set?.spec?.replicas ?? 0;
  for (const live of cluster.list(Pod)) {
    const { deletionTimestamp } = live.metadata;
    if (!deletionTimestamp && ordinalOf(live) >= replicas) cluster.delete(live);
    if (Date.now() - Date.parse(deletionTimestamp ?? "") >= 1000)
      cluster.update(live, { metadata: { finalizers: null } });
  }
  for (let ordinal = 0; ordinal < replicas; ordinal++) {
    if (cluster.get(Pod, `a-${ordinal}`, "prod")) continue;
    if (!cluster.get(PersistentVolumeClaim, `data-${ordinal}`, "prod")) cluster.seed(claim(`data-${ordinal}`));
    cluster.seed(pod(`a-${ordinal}`).withFinalizers("example.com/stopping"));
  }
  const running = cluster.list(Pod).length;
  if (set && set.status?.replicas !== running) cluster.update(set, { status: { replicas: running } });
}

/** Deletes the claims beyond a count of members, as far as the server shows their Pods gone. */
export async function deleteSpareClaims(context: Context, replicas: number) {
  const running = new Set((await context.list(Pod, "prod")).map(ordinalOf));
  for (const spare of await context.list(PersistentVolumeClaim, "prod")) {
    const ordinal = ordinalOf(spare);
    if (ordinal < replicas || running.has(ordinal) || (await context.applier.get(Pod, `a-${ordinal}`, "prod")))
      continue;
    await context.applier.delete(PersistentVolumeClaim, spare.metadata.name, "prod");
  }
}
