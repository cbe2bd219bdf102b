// Checks the example operator, or one with so many children, for each argument in turn.
import { createOperator } from "gen-applyconfig/controller";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { checkConvergence, type FakeCluster } from "gen-applyconfig/testing";
import { Website } from "../../examples/operator/generated/web.example.com/v1/index.js";
import { websiteOperator } from "../../examples/operator/operator.js";
import type { Check } from "./convergence.js";

const site = (html: string, isPublic: boolean) => Website("blog", "prod").withSpec({ html, public: isPublic });
const steps = [site("a", true), site("b", false), (cluster: FakeCluster) => cluster.delete(Website("blog", "prod"))];
const singleFaults = { kinds: [Website, Deployment, Service, ConfigMap], steps, runs: 0 };

function checkExample(): Promise<number> {
  const outside = () => new Set<string>();
  return checkConvergence({ ...singleFaults, outside, operator: (options, hosts) => websiteOperator(hosts, options) });
}

/** Each of the two specs changes every child. */
function checkChildren(length: number): Promise<number> {
  return checkConvergence({
    ...singleFaults,
    operator(options) {
      const operator = createOperator({ fieldManager: "bench", ...options });
      operator.control(Website, {
        owns: [ConfigMap],
        async reconcile({ spec: { html } }, context) {
          await context.applyChildren(
            Array.from({ length }, (_, index) => ConfigMap(`page-${index}`).withData({ html })),
          );
        },
      });
      return operator;
    },
  });
}

const results: Check[] = [];
for (const subject of process.argv.slice(2)) {
  const before = process.cpuUsage();
  const runs = await (subject === "example" ? checkExample() : checkChildren(Number(subject)));
  const { user, system } = process.cpuUsage(before);
  results.push({ runs, seconds: (user + system) / 1e6 });
}
process.send!(results);
