interface Judged {
  readonly metadata: { readonly generation?: number; readonly deletionTimestamp?: string };
  readonly status?: {
    readonly observedGeneration?: number;
    readonly conditions?: readonly { readonly type: string; readonly status: string }[];
  };
}

/** What kstatus, of kubernetes-sigs/cli-utils, makes of a custom resource. It shares no code with `readiness`. */
export function kstatusOf({ metadata, status }: Judged): "Current" | "InProgress" | "Failed" | "Terminating" {
  const { observedGeneration = metadata.generation, conditions = [] } = status ?? {};
  if (metadata.deletionTimestamp) return "Terminating";
  if (observedGeneration !== metadata.generation) return "InProgress";
  const amiss = conditions.find(({ type, status }) => status === "True" && ["Reconciling", "Stalled"].includes(type));
  if (amiss) return amiss.type === "Stalled" ? "Failed" : "InProgress";
  return conditions.some(({ type, status }) => type === "Ready" && status !== "True") ? "InProgress" : "Current";
}
