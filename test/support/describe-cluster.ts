import { afterAll, beforeAll, describe } from "vitest";
import { missingBinaries } from "./binaries.js";
import { startCluster, type Cluster, type ClusterOptions } from "./cluster.js";

/**
 * A suite with a real API server of its own. With no way to get the binaries it is skipped, loudly; under `CI=true` it
 * fails.
 */
export function describeOnCluster(
  title: string,
  options: ClusterOptions,
  suite: (cluster: () => Cluster) => void,
): void {
  const missing = process.env.CI === "true" ? undefined : missingBinaries(options.version);
  if (missing) process.stderr.write(`\n*** SKIPPING SERVER TESTS "${title}": ${missing} ***\n`);

  describe.skipIf(missing)(title, { tags: ["server"] }, () => {
    let cluster: Cluster | undefined;
    beforeAll(async () => {
      cluster = await startCluster(options);
    });
    afterAll(() => cluster?.stop());
    suite(() => {
      if (!cluster) throw new Error("The cluster runs only inside tests and hooks.");
      return cluster;
    });
  });
}
