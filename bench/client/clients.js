// Each client, used as its own manual says. It resolves with a function that applies a Deployment and
// resolves with the parsed reply. Plain JavaScript, so that no loader runs inside a measured process.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const spec = {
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
};

function manifest(name, round) {
  const metadata = { name, namespace: "default", annotations: { round: String(round) } };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata, spec };
}

function importPeer(folder, name) {
  return import(pathToFileURL(createRequire(join(folder, "package.json")).resolve(name)).href);
}

async function importOurs() {
  const { createApplier } = await import("gen-applyconfig");
  const { Deployment } = await import("gen-applyconfig/k8s/apps/v1");
  return { applier: createApplier({ fieldManager: "bench" }), Deployment };
}

export const clients = {
  async "node:https"() {
    const { Agent, request } = await import("node:https");
    const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, "utf8"));
    const { hostname, port } = new URL(clusters[0].cluster.server);
    const agent = new Agent({ keepAlive: true, ca: readFileSync(clusters[0].cluster["certificate-authority"]) });
    const headers = { authorization: `Bearer ${users[0].user.token}`, "content-type": "application/apply-patch+yaml" };
    return (name, round) =>
      new Promise((resolve, reject) => {
        const path = `/apis/apps/v1/namespaces/default/deployments/${name}?fieldManager=bench&force=true`;
        const sent = request({ agent, hostname, port, method: "PATCH", path, headers }, (response) => {
          const chunks = [];
          response.on("data", (chunk) => chunks.push(chunk));
          response.on("end", () => resolve(JSON.parse(Buffer.concat(chunks).toString())));
        });
        sent.on("error", reject).end(JSON.stringify(manifest(name, round)));
      });
  },

  // Like the others, it reuses the spec and changes one annotation.
  async "gen-applyconfig"() {
    const { applier, Deployment } = await importOurs();
    let base;
    return async (name, round) => {
      base ??= Deployment(name, "default").withSpec(spec);
      return (await applier.apply(base.withAnnotations({ round: String(round) }))).object;
    };
  },

  async "gen-applyconfig, building the whole config each time"() {
    const { applier, Deployment } = await importOurs();
    return async (name, round) => (await applier.apply(Deployment.from(manifest(name, round)))).object;
  },

  async "@kubernetes/client-node"(folder) {
    const { KubeConfig, KubernetesObjectApi, PatchStrategy } = await importPeer(folder, "@kubernetes/client-node");
    const kubeConfig = new KubeConfig();
    kubeConfig.loadFromDefault();
    const api = KubernetesObjectApi.makeApiClient(kubeConfig);
    return (name, round) =>
      api.patch(manifest(name, round), undefined, undefined, "bench", true, PatchStrategy.ServerSideApply);
  },

  async "kubernetes-fluent-client"(folder) {
    const { K8s, kind } = await importPeer(folder, "kubernetes-fluent-client");
    return (name, round) => K8s(kind.Deployment).Apply(manifest(name, round), { force: true });
  },
};
