import { afterAll, beforeAll, describe, inject } from "vitest";
import { missingBinaries } from "./binaries.js";
import { borrowCluster } from "./borrow-cluster.js";
import { startCluster, type Cluster, type ClusterOptions } from "./cluster.js";

export interface SuiteOptions extends ClusterOptions {
  /** A server that no suite has used, for a test of what emptying leaves: its revisions, history or metrics. */
  readonly unused?: boolean | undefined;
}

/**
 * A suite that has an empty, real API server to itself: one from the pool, unless it needs flags or controllers. With
 * no way to get the binaries it is skipped, loudly; under `CI=true` it fails.
 */
export function describeOnCluster(title: string, options: SuiteOptions, suite: (cluster: () => Cluster) => void): void {
  const missing = process.env.CI === "true" ? undefined : missingBinaries(options.version);
  if (missing) process.stderr.write(`\n*** SKIPPING SERVER TESTS "${title}": ${missing} ***\n`);

  describe.skipIf(missing)(title, { tags: ["server"] }, () => {
    let cluster: Cluster | undefined;
    beforeAll(async () => {
      const pool = inject("serverPool");
      const special = options.unused || options.controllers || options.audit || options.apiServerArgs?.length;
      cluster = await (pool && !special ? borrowCluster(pool, options) : startCluster(options));
    });
    afterAll(() => cluster?.stop());
    suite(() => {
      if (!cluster) throw new Error("The cluster runs only inside tests and hooks.");
      return cluster;
    });
  });
}
