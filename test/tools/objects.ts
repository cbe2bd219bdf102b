/** A namespaced CRD with one version, whose root holds `properties`. */
export function crd(group: string, kind: string, properties: object, extra: { names?: object; root?: object } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", properties, ...extra.root } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural, ...extra.names },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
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
