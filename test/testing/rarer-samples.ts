// Valid built-in objects with fields, or of kinds, that the fake has few rules for. It must refuse none wrongly.
import { ValidatingWebhookConfiguration } from "gen-applyconfig/k8s/admissionregistration.k8s.io/v1";
import { DaemonSet, Deployment, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { HorizontalPodAutoscaler } from "gen-applyconfig/k8s/autoscaling/v2";
import { CronJob, Job } from "gen-applyconfig/k8s/batch/v1";
import * as core from "gen-applyconfig/k8s/core/v1";
import { EndpointSlice } from "gen-applyconfig/k8s/discovery.k8s.io/v1";
import { Ingress, NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { PodDisruptionBudget } from "gen-applyconfig/k8s/policy/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import type { AnyKind } from "./both-servers.js";

const labels = { app: "db" };
const selector = { matchLabels: labels };
const containers = [{ name: "db", image: "db" }];
const template = (spec: object = { containers }) => ({ metadata: { labels }, spec });
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };

const pod = {
  serviceAccountName: "db",
  hostname: "db",
  subdomain: "peers",
  terminationGracePeriodSeconds: 60,
  dnsPolicy: "None",
  dnsConfig: { nameservers: ["10.0.0.10"] },
  hostAliases: [{ ip: "127.0.0.1", hostnames: ["db.local"] }],
  initContainers: [{ name: "proxy", image: "proxy", restartPolicy: "Always", startupProbe: { grpc: { port: 81 } } }],
  containers: [
    {
      name: "db",
      image: "db",
      ports: [{ containerPort: 5432, hostPort: 5432 }],
      env: [
        { name: "cpu.limit", valueFrom: { resourceFieldRef: { resource: "limits.cpu" } } },
        { name: "APP", valueFrom: { fieldRef: { fieldPath: "metadata.labels['app']" } } },
      ],
      envFrom: [{ prefix: "DB_", secretRef: { name: "db" } }],
      resources: { limits: { "example.com/gpu": "1", "ephemeral-storage": "0.5Gi" } },
      securityContext: { runAsGroup: 1, capabilities: { drop: ["ALL"] } },
      lifecycle: { preStop: { sleep: { seconds: 5 } } },
    },
  ],
  volumes: [
    {
      name: "all",
      projected: {
        sources: [
          { serviceAccountToken: { path: "token" } },
          { downwardAPI: { items: [{ path: "labels", fieldRef: { fieldPath: "metadata.labels" } }] } },
        ],
      },
    },
    { name: "scratch", ephemeral: { volumeClaimTemplate: { spec: claim } } },
    { name: "host", hostPath: { path: "/var/log" } },
    { name: "shared", nfs: { server: "nfs", path: "/" } },
  ],
  tolerations: [{ operator: "Exists" }],
  affinity: {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 1, preference: { matchExpressions: [{ key: "cores", operator: "Gt", values: ["4"] }] } },
      ],
    },
  },
};

const failing = { containers, restartPolicy: "Never" };
const podFailurePolicy = { rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget" }] }] };
const queue = { metric: { name: "queue" }, target: { type: "AverageValue", averageValue: "30" } };

export const rarerSamples: [AnyKind, object][] = [
  [Deployment, { spec: { selector, paused: true, strategy: { type: "Recreate" }, template: template(pod) } }],
  [core.Pod, { spec: pod }],
  [
    DaemonSet,
    { spec: { selector, template: template(), updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } } },
  ],
  [
    StatefulSet,
    {
      spec: {
        selector,
        template: template(),
        ordinals: { start: 1 },
        updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: 1 } },
        persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" },
      },
    },
  ],
  [Job, { spec: { suspend: true, parallelism: 2, podFailurePolicy, template: { spec: failing } } }],
  [Job, { spec: { manualSelector: true, selector, ttlSecondsAfterFinished: 5, template: template(failing) } }],
  [
    CronJob,
    { spec: { schedule: "@daily", timeZone: "Etc/UTC", jobTemplate: { spec: { template: { spec: failing } } } } },
  ],
  [core.Service, { spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30_080, appProtocol: "http" }] } }],
  [core.Service, { spec: { externalIPs: ["192.0.2.1"], ipFamilyPolicy: "PreferDualStack", ports: [{ port: 80 }] } }],
  [
    core.Service,
    {
      spec: {
        type: "LoadBalancer",
        allocateLoadBalancerNodePorts: false,
        loadBalancerSourceRanges: ["192.0.2.0/24"],
        ports: [{ port: 443, targetPort: 8443 }],
      },
    },
  ],
  [core.Secret, { type: "kubernetes.io/basic-auth", immutable: true, stringData: { username: "a" } }],
  [core.PersistentVolumeClaim, { spec: { ...claim, dataSource: { kind: "PersistentVolumeClaim", name: "old" } } }],
  [EndpointSlice, { addressType: "IPv4", endpoints: [{ addresses: ["10.1.0.1"] }], ports: [{ port: 80 }] }],
  [Ingress, { spec: { defaultBackend: { service: { name: "db", port: { name: "http" } } } } }],
  [
    NetworkPolicy,
    { spec: { egress: [{ to: [{ namespaceSelector: {} }], ports: [{ protocol: "UDP", port: 53, endPort: 54 }] }] } },
  ],
  [PodDisruptionBudget, { spec: { selector, minAvailable: "50%" } }],
  [
    HorizontalPodAutoscaler,
    {
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "StatefulSet", name: "db" },
        maxReplicas: 3,
        metrics: [{ type: "External", external: queue }],
        behavior: { scaleDown: { stabilizationWindowSeconds: 60 } },
      },
    },
  ],
  [ClusterRole, { aggregationRule: { clusterRoleSelectors: [selector] } }],
  [
    ValidatingWebhookConfiguration,
    {
      // With no rules, it is never called.
      webhooks: [
        {
          name: "db.example.com",
          sideEffects: "None",
          admissionReviewVersions: ["v1"],
          clientConfig: { service: { name: "db", namespace: "default" } },
        },
      ],
    },
  ],
];
