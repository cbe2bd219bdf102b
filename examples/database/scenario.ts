// What the tests share: the users' objects, and the part of Kubernetes.
import assert from "node:assert/strict";
import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { Secret, Service } from "gen-applyconfig/k8s/core/v1";
import type { ConvergenceOptions, ConvergenceStep, FakeCluster } from "gen-applyconfig/testing";
import { ServiceMonitor } from "./generated/monitoring.coreos.com/v1/index.js";
import { Database, PgCluster } from "./generated/pg.example.com/v1/index.js";
import { databaseOperator } from "./operator.js";

export const kinds = [PgCluster, Database, Service, StatefulSet, Job];
export const main = (version: string) => PgCluster("main", "prod").withSpec({ version, envSecret: "env" });
export const env = (TOKEN: string) => Secret("env", "prod").withStringData({ TOKEN });
export const shop = Database("shop", "prod").withSpec({ cluster: "main" });

export function deleteBoth(cluster: FakeCluster): void {
  cluster.delete(PgCluster("main", "prod"));
  cluster.delete(shop);
}

export const ROLLED_OUT = { replicas: 1, readyReplicas: 1, updatedReplicas: 1, availableReplicas: 1 };

export const COMPLETE = {
  startTime: "2026-01-01T00:00:00Z",
  completionTime: "2026-01-01T00:01:00Z",
  succeeded: 1,
  conditions: ["SuccessCriteriaMet", "Complete"].map((type) => ({ type, status: "True" })),
};

/** Every rollout and every Job ends well. */
export function finishWork(cluster: FakeCluster): void {
  for (const server of cluster.list(StatefulSet)) {
    const { generation } = server.metadata;
    if (server.status?.observedGeneration === generation) continue;
    cluster.update(server, { status: { observedGeneration: generation, ...ROLLED_OUT } });
  }
  for (const job of cluster.list(Job)) if (!job.status?.succeeded) cluster.update(job, { status: COMPLETE });
}

export function scenario(steps: ConvergenceStep<Set<string>>[]): ConvergenceOptions<Set<string>> {
  return {
    kinds: [...kinds, ServiceMonitor],
    outside: () => new Set<string>(),
    operator: (options, backups) => databaseOperator(backups, options),
    steps,
    react: finishWork,
    always(cluster, backups) {
      assert(backups.size === 0 || cluster.get(PgCluster, "main", "prod"), "A backup has outlived its cluster.");
    },
  };
}
