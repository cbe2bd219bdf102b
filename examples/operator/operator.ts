import { createOperator, type Operator, type OperatorOptions } from "gen-applyconfig/controller";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { childrenOf } from "./children.js";
import { Website } from "./generated/web.example.com/v1/index.js";

/** Host names live outside the cluster, where garbage collection cannot reach. Hence the finalizer. */
export interface Hosts {
  add(host: string): unknown;
  delete(host: string): unknown;
}

function hostOf({ metadata }: Website): string {
  return `${metadata.name}.${metadata.namespace}.example.com`;
}

export function websiteOperator(hosts: Hosts, options: Partial<OperatorOptions> = {}): Operator {
  const operator = createOperator({ fieldManager: "website-operator", ...options });

  operator.control(Website, {
    owns: [ConfigMap, Deployment, Service],
    conditions: true,
    concurrency: 4,
    finalizer: { name: "web.example.com/host", cleanUp: (site) => hosts.delete(hostOf(site)) },

    async reconcile(site, context) {
      const { name, namespace } = site.metadata;
      const host = hostOf(site);
      await (site.spec.public ? hosts.add(host) : hosts.delete(host));

      const children = await context.applyChildren(childrenOf(site));
      for (const { kind } of children.pruned) context.record({ reason: "Deleted", message: `Deleted the ${kind}.` });

      await context.applyStatus(
        Website.status(name, namespace).withStatus({ host: site.spec.public ? host : undefined }),
      );
    },
  });

  return operator;
}
