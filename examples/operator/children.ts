import type { Applicable } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Container, Service } from "gen-applyconfig/k8s/core/v1";
import type { Website } from "./generated/web.example.com/v1/index.js";

/** All that a site should have. A child that is left out is deleted. */
export function childrenOf(site: Website): Applicable<unknown>[] {
  const { name, namespace } = site.metadata;
  const labels = { "web.example.com/site": name };

  const page = ConfigMap(name, namespace).withData({ "index.html": site.spec.html });

  const server = Container()
    .withName("server")
    .withImage(site.spec.image)
    .withPorts({ containerPort: 80 })
    .withVolumeMounts({ name: "page", mountPath: "/usr/share/nginx/html" });

  // Nothing here sets `replicas`, so a scaler can own it.
  const deployment = Deployment(name, namespace).withSpec({
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: { containers: [server], volumes: [{ name: "page", configMap: { name } }] },
    },
  });

  const service = Service(name, namespace).withSpec({ selector: labels, ports: [{ port: 80 }] });

  return site.spec.public ? [page, deployment, service] : [page, deployment];
}
