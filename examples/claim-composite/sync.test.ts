import { checkConvergence } from "gen-applyconfig/testing";
import { test } from "vitest";
import { Database, XDatabase } from "./generated/db.example.com/v1/index.js";
import { claimSyncer } from "./sync.js";

const claim = (size: string) => Database("orders", "prod").withSpec({ size });

test("a claim and its composite stay in step, whatever fails", { tags: ["slow"] }, async () => {
  await checkConvergence({
    kinds: [Database, XDatabase],
    operator: (options) => claimSyncer(options),
    steps: [claim("small"), claim("large"), (cluster) => cluster.delete(claim("large"))],
    // The provider's part.
    react(cluster) {
      for (const composite of cluster.list(XDatabase)) {
        const endpoint = `${composite.spec?.size}.example.com`;
        if (composite.status?.endpoint !== endpoint) cluster.update(composite, { status: { endpoint } });
      }
    },
    runs: 20,
  });
});
