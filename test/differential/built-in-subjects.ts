import { Deployment, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { boolean, keyed, labels, list, map, metadata, oneOf, string, struct, type Menu } from "./menu.js";
import type { Subject } from "./subject.js";

const word = oneOf("a", "b", "c");
const protocol = { ...oneOf("TCP", "UDP"), default: "TCP" };
const conditions = keyed(struct({ type: word, status: oneOf("True", "False"), reason: word }, "status"), "type");
const quantities = struct({ cpu: oneOf("1", "1000m", 0.5), memory: oneOf("1Gi", "1024Mi", "2Gi") });

function workload(extra: Record<"spec" | "pod" | "container", Record<string, Menu>>): Menu {
  const container = struct(
    {
      name: word,
      image: oneOf("web:1", "web:2"),
      args: list(word),
      env: keyed(struct({ name: word, value: word }), "name"),
      ports: keyed(
        struct({ containerPort: oneOf(80, 443, 8080), protocol, hostIP: oneOf("::1") }),
        "containerPort",
        "protocol",
      ),
      resources: struct({ limits: quantities }),
      ...extra.container,
    },
    "image",
  );
  const pod = struct(
    {
      containers: keyed(container, "name"),
      nodeSelector: labels,
      tolerations: list(struct({ key: word, value: word }, "key")),
      ...extra.pod,
    },
    "containers",
  );
  const podMetadata = struct(
    { labels: struct({ app: oneOf("web"), tier: word }, "app"), annotations: labels },
    "labels",
  );
  const spec = {
    replicas: oneOf(0, 1, 2),
    minReadySeconds: oneOf(1, 2),
    selector: oneOf({ matchLabels: { app: "web" } }),
    template: struct({ metadata: podMetadata, spec: pod }, "metadata", "spec"),
    ...extra.spec,
  };
  const status = struct({ replicas: oneOf(1, 2), collisionCount: oneOf(1), conditions });
  return struct({ metadata, spec: struct(spec, "selector", "template"), status }, "spec");
}

function service(extra: Record<string, Menu>, portExtra: Record<string, Menu>): Menu {
  const port = (number: number, name: string, fields: object) => ({ port: number, name, ...fields });
  const ports = oneOf(
    ...[{}, { protocol: "TCP" }, { appProtocol: "a" }, { appProtocol: "b" }].flatMap((fields) => [
      port(80, "web", fields),
      port(443, "tls", fields),
      port(53, "dns", { ...fields, protocol: "UDP" }),
      port(53, "dns-tcp", fields),
    ]),
    ...Object.entries(portExtra).flatMap(([key, menu]) => menu.enum!.map((value) => port(80, "web", { [key]: value }))),
  );
  const items = { ...ports, properties: { protocol } };
  const spec = {
    // Without an address to allocate, a run is not limited by the size of the range.
    clusterIP: oneOf("None"),
    ports: { ...list(items), "x-kubernetes-list-map-keys": ["port", "protocol"] },
    selector: labels,
    publishNotReadyAddresses: oneOf(true),
    ...extra,
  };
  const since = { lastTransitionTime: oneOf("2025-01-01T00:00:00Z", "2025-01-01T01:00:00+01:00"), message: word };
  const condition = struct({ ...conditions.items!.properties, ...since }, "status", "reason", ...Object.keys(since));
  return struct(
    { metadata, spec: struct(spec, "clusterIP"), status: struct({ conditions: keyed(condition, "type") }) },
    "spec",
  );
}

export const builtInSubjects: Subject[] = [
  {
    constructor: Deployment,
    menu: workload({ spec: {}, pod: { serviceAccountName: word, serviceAccount: word }, container: {} }),
    defaulted: ["lastUpdateTime", "lastTransitionTime"],
  },
  {
    constructor: Service,
    menu: service({}, {}),
  },
];

const volume = struct({ name: word, emptyDir: struct({ medium: oneOf("", "Memory") }) });
const env = oneOf(
  ...["", "a"].map((value) => ({ name: "a", value })),
  ...[{}, { apiVersion: "" }, { apiVersion: "v1" }, { fieldPath: "metadata.uid" }].map((fields) => ({
    name: "b",
    valueFrom: { fieldRef: { fieldPath: "metadata.name", ...fields } },
  })),
);
const probe = struct(
  { httpGet: struct({ port: oneOf(80, "web"), path: oneOf("", "/", "/a") }, "port"), periodSeconds: oneOf(0, 5, 10) },
  "httpGet",
);
const treacherous = {
  pod: {
    hostNetwork: oneOf(false),
    automountServiceAccountToken: boolean,
    serviceAccountName: oneOf("", "a", "b"),
    serviceAccount: oneOf("", "a"),
    securityContext: struct({ runAsUser: oneOf(0, 1), supplementalGroups: list(oneOf(1, 2)) }),
    volumes: keyed(volume, "name"),
    imagePullSecrets: keyed(struct({ name: word }), "name"),
    tolerations: list(
      struct(
        { key: word, value: oneOf("", "a"), effect: oneOf("NoExecute"), tolerationSeconds: oneOf(0, 1) },
        "key",
        "effect",
      ),
    ),
  },
  container: {
    imagePullPolicy: oneOf("", "Always", "IfNotPresent"),
    stdin: boolean,
    livenessProbe: probe,
    env: { ...list(env), "x-kubernetes-list-map-keys": ["name"] },
  },
};
const rollingUpdate = struct({ maxSurge: oneOf(1, "25%") });
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1024Mi" } } };
const peer = struct({ podSelector: struct({ matchLabels: labels }) }, "podSelector");
const rule = struct({ ports: list(struct({ port: oneOf(80, "web"), protocol })), from: list(peer) });

/** Zero values, fields with defaults and fields that the server copies to others: where a skip is most likely wrong. */
export const treacherousSubjects: Subject[] = [
  {
    constructor: Deployment,
    menu: workload({
      ...treacherous,
      spec: {
        paused: boolean,
        minReadySeconds: oneOf(0, 1),
        strategy: struct({ type: oneOf("", "RollingUpdate"), rollingUpdate }),
      },
    }),
  },
  {
    constructor: StatefulSet,
    menu: workload({
      ...treacherous,
      spec: {
        volumeClaimTemplates: oneOf(
          ...[{}, { volumeMode: "Filesystem" }, { volumeName: "" }, { storageClassName: "" }].map((fields) => [
            { metadata: { name: "data" }, spec: { ...claim, ...fields } },
          ]),
        ),
      },
    }),
  },
  {
    constructor: Service,
    menu: service(
      {
        publishNotReadyAddresses: boolean,
        sessionAffinity: oneOf("", "None", "ClientIP"),
        type: oneOf("", "ClusterIP"),
      },
      { targetPort: oneOf(0, 80, 8080, "", "web"), protocol: oneOf("") },
    ),
  },
  { constructor: Secret, menu: struct({ metadata, data: map(oneOf("", "YQ==", "Yg==")), stringData: map(string) }) },
  {
    constructor: NetworkPolicy,
    menu: struct({
      metadata,
      spec: struct({ ...peer.properties, ingress: list(rule), policyTypes: list(oneOf("Ingress")) }),
    }),
  },
].map((subject) => ({ ...subject, realOnly: true }));
