// Valid objects of the common built-in kinds, with the fields that operators usually set.
import { DaemonSet, Deployment, ReplicaSet, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { HorizontalPodAutoscaler } from "gen-applyconfig/k8s/autoscaling/v2";
import { CronJob, Job } from "gen-applyconfig/k8s/batch/v1";
import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import * as core from "gen-applyconfig/k8s/core/v1";
import { Ingress, IngressClass, NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { PodDisruptionBudget } from "gen-applyconfig/k8s/policy/v1";
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { PriorityClass } from "gen-applyconfig/k8s/scheduling.k8s.io/v1";
import { StorageClass } from "gen-applyconfig/k8s/storage.k8s.io/v1";
import type { AnyKind } from "./both-servers.js";

const labels = { app: "web" };
const selector = { matchLabels: labels };
const plainPod = { containers: [{ name: "web", image: "web:1" }] };
const template = (spec: object) => ({ metadata: { labels }, spec });

const fullPod = {
  serviceAccountName: "web",
  nodeSelector: { "example.com/pool": "a" },
  securityContext: { runAsUser: 1000, fsGroup: 1000, seccompProfile: { type: "RuntimeDefault" } },
  initContainers: [{ name: "init", image: "init", command: ["true"] }],
  containers: [
    {
      name: "web",
      image: "example.com/web:1",
      imagePullPolicy: "Always",
      ports: [{ name: "http", containerPort: 80, protocol: "TCP" }],
      env: [
        { name: "MODE", value: "a" },
        { name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
        { name: "KEY", valueFrom: { secretKeyRef: { name: "db", key: "password" } } },
      ],
      envFrom: [{ configMapRef: { name: "settings" } }],
      resources: { limits: { cpu: "1", memory: "1Gi" }, requests: { cpu: "100m" } },
      volumeMounts: [{ name: "settings", mountPath: "/etc/web", subPath: "web" }],
      livenessProbe: { httpGet: { path: "/", port: "http" }, periodSeconds: 5, successThreshold: 1 },
      readinessProbe: { tcpSocket: { port: 80 } },
      lifecycle: { preStop: { exec: { command: ["true"] } } },
    },
  ],
  volumes: [
    { name: "settings", configMap: { name: "settings", defaultMode: 256, items: [{ key: "a", path: "a" }] } },
    { name: "tls", secret: { secretName: "tls" } },
    { name: "data", persistentVolumeClaim: { claimName: "data" } },
    { name: "scratch", emptyDir: {} },
  ],
  tolerations: [{ key: "a", operator: "Equal", value: "b", effect: "NoExecute", tolerationSeconds: 5 }],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: "zone", operator: "In", values: ["a"] }] }],
      },
    },
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 1, podAffinityTerm: { topologyKey: "zone", labelSelector: selector } },
      ],
    },
  },
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule" }],
};

const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, storageClassName: "a" };
const job = { backoffLimit: 1, template: { spec: { ...plainPod, restartPolicy: "Never" } } };
const ports = [
  { name: "http", port: 80, targetPort: "http" },
  { name: "dns", port: 53, protocol: "UDP" },
];
const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" };
const subjects = [
  { kind: "ServiceAccount", name: "web", namespace: "default" },
  { kind: "User", name: "ann" },
];
const rule = { apiGroups: [""], resources: ["pods"], verbs: ["get"] };
const backend = { service: { name: "web", port: { number: 80 } } };
const cpu = { name: "cpu", target: { type: "Utilization", averageUtilization: 50 } };

export const fullMetadata = {
  labels: { "example.com/tier": "a" },
  annotations: { "example.com/note": "a" },
  ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name: "a", uid: "a", controller: true }],
};

export const builtInSamples: [AnyKind, object][] = [
  [core.ConfigMap, { metadata: fullMetadata, data: { "app.yaml": "a" }, binaryData: { logo: "YQ==" } }],
  [core.Secret, { data: { a: "YQ==" }, stringData: { b: "b" } }],
  [core.Secret, { type: "kubernetes.io/tls", stringData: { "tls.crt": "a", "tls.key": "b" } }],
  [core.Secret, { type: "kubernetes.io/dockerconfigjson", stringData: { ".dockerconfigjson": "{}" } }],
  [core.ServiceAccount, { automountServiceAccountToken: false, imagePullSecrets: [{ name: "a" }] }],
  [core.Namespace, {}],
  [core.Service, { spec: { selector: labels, ports } }],
  [core.Service, { spec: { clusterIP: "None", selector: labels, sessionAffinity: "ClientIP" } }],
  [core.Service, { spec: { type: "NodePort", ports } }],
  [core.Service, { spec: { type: "LoadBalancer", externalTrafficPolicy: "Local", ports: [{ port: 80 }] } }],
  [core.Service, { spec: { type: "ExternalName", externalName: "example.com" } }],
  [core.PersistentVolumeClaim, { spec: claim }],
  [
    core.PersistentVolume,
    { spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, hostPath: { path: "/a" } } },
  ],
  [core.Pod, { spec: fullPod }],
  [core.Pod, { spec: { hostNetwork: true, containers: [{ name: "a", image: "a", ports: [{ containerPort: 80 }] }] } }],
  [core.ReplicationController, { spec: { template: template(plainPod) } }],
  [
    Deployment,
    {
      spec: {
        replicas: 2,
        minReadySeconds: 5,
        strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: "0%" } },
        selector,
        template: template(fullPod),
      },
    },
  ],
  [
    ReplicaSet,
    {
      spec: {
        selector: { matchExpressions: [{ key: "app", operator: "In", values: ["web"] }] },
        template: template(plainPod),
      },
    },
  ],
  [DaemonSet, { spec: { selector, template: template(plainPod), updateStrategy: { type: "OnDelete" } } }],
  [
    StatefulSet,
    {
      spec: {
        serviceName: "web",
        podManagementPolicy: "Parallel",
        selector,
        template: template({
          containers: [{ name: "a", image: "a", volumeMounts: [{ name: "data", mountPath: "/a" }] }],
        }),
        volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
      },
    },
  ],
  [Job, { spec: job }],
  [Job, { spec: { ...job, completionMode: "Indexed", completions: 2, template: template(job.template.spec) } }],
  [CronJob, { spec: { schedule: "*/5 1-3 * * MON", concurrencyPolicy: "Forbid", jobTemplate: { spec: job } } }],
  [
    Ingress,
    {
      spec: {
        ingressClassName: "a",
        tls: [{ hosts: ["example.com"], secretName: "tls" }],
        rules: [{ host: "*.example.com", http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }],
      },
    },
  ],
  [IngressClass, { spec: { controller: "example.com/a" } }],
  [
    NetworkPolicy,
    {
      spec: {
        podSelector: selector,
        ingress: [{ ports: [{ port: 80 }], from: [{ podSelector: selector }, { ipBlock: { cidr: "10.0.0.0/8" } }] }],
      },
    },
  ],
  [PodDisruptionBudget, { spec: { selector, maxUnavailable: 1 } }],
  [
    HorizontalPodAutoscaler,
    {
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
        minReplicas: 2,
        maxReplicas: 3,
        metrics: [{ type: "Resource", resource: cpu }],
      },
    },
  ],
  [Role, { rules: [rule] }],
  [ClusterRole, { rules: [rule, { nonResourceURLs: ["/metrics"], verbs: ["get"] }] }],
  [RoleBinding, { roleRef, subjects }],
  [ClusterRoleBinding, { roleRef, subjects }],
  [Lease, { spec: { holderIdentity: "a", leaseDurationSeconds: 15, renewTime: "2025-01-01T00:00:00.000000Z" } }],
  [StorageClass, { provisioner: "example.com/a", reclaimPolicy: "Retain" }],
  [PriorityClass, { value: 1 }],
];
