// Each client, used as its own manual says. It resolves with a function that builds a config afresh, applies it, and
// resolves with the parsed reply. Plain JavaScript, so that no loader runs inside a measured process.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const deploymentSpec = () => ({
  replicas: 2,
  selector: { matchLabels: { app: "web" } },
  template: {
    metadata: { labels: { app: "web" } },
    spec: {
      containers: [
        {
          name: "app",
          image: "web:1",
          ports: [{ containerPort: 8080 }],
          env: [{ name: "MODE", value: "production" }],
          resources: { requests: { cpu: "100m", memory: "64Mi" } },
        },
      ],
    },
  },
});

const configMapData = () => ({ mode: "production", port: "8080" });

const KINDS = {
  ConfigMap: { apiVersion: "v1", path: "/api/v1/namespaces/default/configmaps", group: "core" },
  Deployment: { apiVersion: "apps/v1", path: "/apis/apps/v1/namespaces/default/deployments", group: "apps" },
};

function manifest(kind, name, round) {
  const { apiVersion } = KINDS[kind];
  const metadata = { name, namespace: "default", annotations: { round: String(round) } };
  if (kind === "ConfigMap") return { apiVersion, kind, metadata, data: configMapData() };
  return { apiVersion, kind, metadata, spec: deploymentSpec() };
}

export function importPeer(folder, name) {
  return import(pathToFileURL(createRequire(join(folder, "package.json")).resolve(name)).href);
}

export const clients = {
  async "node:https"(kind) {
    const { Agent, request } = await import("node:https");
    const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, "utf8"));
    const { hostname, port } = new URL(clusters[0].cluster.server);
    const agent = new Agent({ keepAlive: true, ca: readFileSync(clusters[0].cluster["certificate-authority"]) });
    const headers = { authorization: `Bearer ${users[0].user.token}`, "content-type": "application/apply-patch+yaml" };
    return (name, round) =>
      new Promise((resolve, reject) => {
        const path = `${KINDS[kind].path}/${name}?fieldManager=bench&force=true`;
        const sent = request({ agent, hostname, port, method: "PATCH", path, headers }, (response) => {
          const chunks = [];
          response.on("data", (chunk) => chunks.push(chunk));
          response.on("end", () => resolve(JSON.parse(Buffer.concat(chunks).toString())));
        });
        sent.on("error", reject).end(JSON.stringify(manifest(kind, name, round)));
      });
  },

  async "gen-applyconfig"(kind) {
    const { createApplier } = await import("gen-applyconfig");
    const { [kind]: Kind } = await import(`gen-applyconfig/k8s/${KINDS[kind].group}/v1`);
    const applier = createApplier({ fieldManager: "bench" });
    return async (name, round) => {
      const named = Kind(name, "default").withAnnotations({ round: String(round) });
      const config = kind === "ConfigMap" ? named.withData(configMapData()) : named.withSpec(deploymentSpec());
      return (await applier.apply(config)).object;
    };
  },

  async "@kubernetes/client-node"(kind, folder) {
    const { KubeConfig, KubernetesObjectApi, PatchStrategy } = await importPeer(folder, "@kubernetes/client-node");
    const kubeConfig = new KubeConfig();
    kubeConfig.loadFromDefault();
    const api = KubernetesObjectApi.makeApiClient(kubeConfig);
    return (name, round) =>
      api.patch(manifest(kind, name, round), undefined, undefined, "bench", true, PatchStrategy.ServerSideApply);
  },

  async "kubernetes-fluent-client"(kind, folder) {
    const { K8s, kind: kinds } = await importPeer(folder, "kubernetes-fluent-client");
    return (name, round) => K8s(kinds[kind]).Apply(manifest(kind, name, round), { force: true });
  },
};
