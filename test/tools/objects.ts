import { object, sampleCrd } from "../support/sample-crds.js";

/** A namespaced CRD with one version, whose root holds `properties`. */
export function crd(group: string, kind: string, properties: object, extra: { names?: object; root?: object } = {}) {
  const { spec, ...rest } = sampleCrd(kind, {}, { group, root: extra.root ?? object(properties) });
  return { ...rest, spec: { ...spec, names: { ...spec.names, ...extra.names } } };
}

export function deployment(name: string, namespace: string) {
  const app = { image: "web:1", name: "app", args: ["--port", "80"], ports: [{ containerPort: 80 }] };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace, labels: { app: name } },
    spec: {
      replicas: 2,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [app] } },
    },
  };
}

export function configMap(name: string, namespace: string, data: object = { a: "1", b: "2" }) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace }, data };
}
