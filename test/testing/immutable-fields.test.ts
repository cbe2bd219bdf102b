import { DaemonSet, Deployment, ReplicaSet, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, PersistentVolumeClaim, Pod, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { IngressClass } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { RuntimeClass } from "gen-applyconfig/k8s/node.k8s.io/v1";
import { ClusterRoleBinding, RoleBinding } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { PriorityClass } from "gen-applyconfig/k8s/scheduling.k8s.io/v1";
import { StorageClass } from "gen-applyconfig/k8s/storage.k8s.io/v1";
import { expect, test } from "vitest";
import type { RawReply } from "../support/raw-request.js";
import { onBothServers, type AnyKind } from "./both-servers.js";

const pod = (image = "a", name = "c") => ({ containers: [{ name, image }] });
const selecting = (app: string) => ({
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec: pod() },
});
const workload = { spec: selecting("a") };
const job = (rest = {}) => ({ spec: { template: { spec: { ...pod(), restartPolicy: "Never" } }, ...rest } });
const placed = { spec: { template: { spec: { nodeSelector: { a: "b" } } } } };
const binding = { roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "a" } };
const claim = { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } };
const service = (clusterIP?: string) => ({ spec: { clusterIP, ports: [{ port: 80 }] } });
const frozen = { immutable: true, data: { k: "YQ==" } };
const [INVALID, FORBIDDEN] = ["FieldValueInvalid", "FieldValueForbidden"];

/** A kind, an object, a merge patch, and the one fault of that patch if it has one. */
const cases: [AnyKind, object, object, string?, string?][] = [
  [Deployment, workload, { spec: selecting("b") }, "spec.selector", INVALID],
  [Deployment, workload, { spec: { template: { spec: pod("b") } } }],
  [ReplicaSet, workload, { spec: selecting("b") }, "spec.selector", INVALID],
  [DaemonSet, workload, { spec: selecting("b") }, "spec.selector", INVALID],
  [StatefulSet, workload, { spec: { serviceName: "b" } }, "spec", FORBIDDEN],
  [StatefulSet, workload, { spec: { replicas: 3, revisionHistoryLimit: 2, podManagementPolicy: "OrderedReady" } }],
  [Job, job(), { spec: { template: { spec: pod("b") } } }, "spec.template", INVALID],
  [Job, job(), placed, "spec.template", INVALID],
  [Job, job({ suspend: true }), placed],
  [Job, job(), { spec: { completions: 2 } }, "spec.completions", INVALID],
  [Job, job(), { spec: { managedBy: "example.com/b" } }, "spec.managedBy", INVALID],
  [Job, job(), { spec: { parallelism: 2, completionMode: "NonIndexed" } }],
  [Pod, { spec: pod() }, { spec: pod("a", "renamed") }, "spec", FORBIDDEN],
  [Pod, { spec: pod() }, { spec: pod("b") }],
  [Service, service(), { spec: { clusterIP: "None" } }, "spec.clusterIPs[0]", INVALID],
  [Service, service("10.0.0.20"), { spec: { clusterIP: "10.0.0.21" } }, "spec.clusterIPs[0]", INVALID],
  [Service, service("None"), { spec: { clusterIP: null } }],
  [ConfigMap, frozen, { data: { k: "b" } }, "data", FORBIDDEN],
  [ConfigMap, frozen, { immutable: false }, "immutable", FORBIDDEN],
  [ConfigMap, frozen, { metadata: { labels: { a: "b" } } }],
  [Secret, frozen, { stringData: { k: "b" } }, "data", FORBIDDEN],
  [Secret, frozen, { stringData: { k: "a" } }],
  [Secret, {}, { type: "example.com/b" }, "type", INVALID],
  [RoleBinding, binding, { roleRef: { name: "b" } }, "roleRef", INVALID],
  [ClusterRoleBinding, binding, { roleRef: { name: "b" } }, "roleRef", INVALID],
  [PersistentVolumeClaim, claim, { spec: { accessModes: ["ReadWriteMany"] } }, "spec", FORBIDDEN],
  [PersistentVolumeClaim, claim, { spec: { volumeName: "v", storageClassName: "s" } }],
  [StorageClass, { provisioner: "a" }, { provisioner: "b" }, "provisioner", FORBIDDEN],
  [StorageClass, { provisioner: "a" }, { parameters: { a: "b" } }, "parameters", FORBIDDEN],
  [StorageClass, { provisioner: "a" }, { reclaimPolicy: "Retain" }, "reclaimPolicy", FORBIDDEN],
  [StorageClass, { provisioner: "a" }, { volumeBindingMode: "WaitForFirstConsumer" }, "volumeBindingMode", INVALID],
  [PriorityClass, { value: 1 }, { value: 2 }, "value", FORBIDDEN],
  [IngressClass, { spec: { controller: "a.io/a" } }, { spec: { controller: "a.io/b" } }, "spec.controller", INVALID],
  [RuntimeClass, { handler: "a" }, { handler: "b" }, "handler", INVALID],
];

const faultsOf = ({ body }: RawReply) =>
  (body.details?.causes ?? []).map(({ field, reason }: RawReply["body"]) => [field, reason]);

onBothServers({ kinds: cases.map(([kind]) => kind) }, (newNamespace) => {
  const titled = cases.map(
    (row) => [`${row[0].kind} ${row[3] ? "refuses" : "takes"} ${JSON.stringify(row[2])}`, row] as const,
  );

  test.for(titled)("%s", async ([, [kind, object, patch, field, reason]]) => {
    const ns = await newNamespace();
    await ns.create(kind, ns.name, object);
    const reply = await ns.tryPatch(kind, ns.name, patch);
    expect([reply.status, faultsOf(reply)], reply.text).toEqual(field ? [422, [[field, reason]]] : [200, []]);
  });

  test("a dry-run create tells a valid replacement from an invalid one", async () => {
    const ns = await newNamespace();
    const rehearse = async (spec: object) => (await ns.post(Deployment, "web", { spec }, "?dryRun=All")).body;
    expect((await rehearse(selecting("a"))).metadata).not.toHaveProperty("resourceVersion");
    await ns.create(Deployment, "web", { ...workload, metadata: { finalizers: ["example.com/hold"] } });
    expect(await rehearse(selecting("b"))).toMatchObject({ code: 409, reason: "AlreadyExists" });
    expect(await rehearse({ ...selecting("b"), replicas: -1 })).toMatchObject({ code: 422, reason: "Invalid" });
    expect(await rehearse({ ...selecting("a"), selector: { matchLabels: { app: "b" } } })).toMatchObject({
      details: { causes: [{ field: "spec.template.metadata.labels" }] },
    });
    await ns.delete(Deployment, "web");
    expect((await rehearse(selecting("b"))).message).toBe(
      'object is being deleted: deployments.apps "web" already exists',
    );
  });
});
