import { inspect } from "node:util";
import { createApplier, NotReadyError, readiness, unstructured } from "gen-applyconfig";
import { CustomResourceDefinition } from "gen-applyconfig/k8s/apiextensions.k8s.io/v1";
import { DaemonSet, Deployment, ReplicaSet, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import * as core from "gen-applyconfig/k8s/core/v1";
import { PodDisruptionBudget } from "gen-applyconfig/k8s/policy/v1";
import { Role } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect, test } from "vitest";
import { Api } from "../../../src/http/api.js";
import { waitForAll } from "../../../src/runtime/operations/wait.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { closedAfterTest } from "../../support/for-one-test.js";
import { waitFor } from "../../support/wait-for.js";

const { ConfigMap, Namespace, Pod, Secret } = core;

function crd(plural: string, kind: string, group = "example.com") {
  const conditions = { type: "array", items: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const schema = { type: "object", properties: { status: { type: "object", properties: { conditions } } } };
  const version = { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: schema } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved, a test" } },
    spec: { group, scope: "Namespaced", names: { plural, kind }, versions: [version] },
  };
}

const selector = { matchLabels: { app: "web" } };
const template = { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "app", image: "web:1" }] } };
const RUNNING = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };

async function notReady(waiting: Promise<unknown>): Promise<NotReadyError> {
  const error = await waiting.catch((error: unknown) => error);
  expect(error).toBeInstanceOf(NotReadyError);
  return error as NotReadyError;
}

describeOnCluster("waiting", { controllers: true, audit: true, crds: [crd("sites", "Site")] }, (cluster) => {
  async function setUp() {
    const namespace = await cluster().createNamespace();
    const applier = closedAfterTest(createApplier({ fieldManager: "test", kubeConfig: cluster().kubeConfig }));
    const pods = `/api/v1/namespaces/${namespace}/pods`;

    /** Does a kubelet's part, once the controllers have made that many pods. */
    async function report(count: number, status: object) {
      const items: { metadata: { name: string } }[] = await waitFor("pods", async () => {
        const { items } = (await cluster().request("GET", pods)).body;
        return items.length >= count && items;
      });
      for (const { metadata } of items) {
        await cluster().request("PATCH", `${pods}/${metadata.name}/status`, { status }, "application/merge-patch+json");
      }
    }

    /** The message at a timeout. On a loaded machine a short one can pass before the first list. */
    const atTimeout = (wait: (options: { timeout: number }) => Promise<unknown>) =>
      expect.poll(async () => (await notReady(wait({ timeout: 500 }))).message, { timeout: 60_000 });
    const reads = () =>
      cluster()
        .auditLog()
        .filter((entry) => entry.namespace === namespace && entry.userAgent === "gen-applyconfig")
        .filter(({ verb }) => ["get", "list", "watch"].includes(verb));
    return { applier, namespace, report, atTimeout, reads };
  }

  const spec = { replicas: 2, selector, template };
  test.each([
    [Deployment, spec],
    [ReplicaSet, spec],
    [StatefulSet, { ...spec, podManagementPolicy: "Parallel" }],
    [StatefulSet, { ...spec, podManagementPolicy: "Parallel", updateStrategy: { type: "OnDelete" } }],
    [core.ReplicationController, { ...spec, selector: selector.matchLabels }],
  ] as const)("a workload is ready when its pods are (%#)", async (kind, spec) => {
    const { applier, namespace, report } = await setUp();
    const { object } = await applier.apply(kind.from({ metadata: { name: "web", namespace }, spec } as never));
    expect(readiness(object).status).toBe("progressing");
    const [ready] = await Promise.all([applier.waitFor(kind as never, "web", namespace), report(2, RUNNING)]);
    expect(ready).toMatchObject({ kind: kind.kind, status: { readyReplicas: 2 } });
  });

  test.each([
    [DaemonSet, { selector, template }],
    [PodDisruptionBudget, { selector, minAvailable: 1 }],
    [core.ResourceQuota, { hard: { pods: "1" } }],
  ] as const)("what only needs its controller is ready once that has seen it (%#)", async (kind, spec) => {
    const { applier, namespace } = await setUp();
    const { object } = await applier.apply(kind.from({ metadata: { name: "web", namespace }, spec } as never));
    expect(readiness(object).status).toBe("progressing");
    await applier.waitFor(kind as never, "web", namespace);
  });

  test("every object of a new cluster that has a status is ready", async () => {
    const { applier } = await setUp();
    for (const [apiVersion, name] of [
      ["v1", "Namespace"],
      ["apiregistration.k8s.io/v1", "APIService"],
      ["apiextensions.k8s.io/v1", "CustomResourceDefinition"],
      ["flowcontrol.apiserver.k8s.io/v1", "FlowSchema"],
      ["flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration"],
    ] as const) {
      const statuses = new Set<string>();
      for await (const object of applier.list(await applier.kind(apiVersion, name))) {
        statuses.add(readiness(object).status);
      }
      expect(statuses, name).toEqual(new Set(["ready"]));
    }
  });

  test("a timeout says what the workload lacks, and what is wrong with a pod", async () => {
    const { applier, namespace, report, atTimeout } = await setUp();
    const matchExpressions = [
      { key: "app", operator: "In", values: ["web", "www"] },
      { key: "old", operator: "DoesNotExist" },
    ];
    await applier.apply(Deployment("web", namespace).withSpec({ ...spec, selector: { matchExpressions } }));
    const state = { waiting: { reason: "ImagePullBackOff", message: "Back-off pulling image" } };
    await report(2, { containerStatuses: [{ name: "app", image: "web:1", imageID: "", ready: false, state }] });
    await atTimeout((options) => applier.waitFor(Deployment, "web", namespace, options)).toMatch(
      /^Deployment test-\w+\/web is not ready after 500 ms\. 0 of 2 pods are ready\. Pod web-\S+: The container "app" is waiting \(ImagePullBackOff\): Back-off pulling image\.$/,
    );
  });

  test("a rollout past its deadline, a failed Job and a CRD whose names are taken reject at once", async () => {
    const [first, second] = [await setUp(), await setUp()];
    const { applier, atTimeout } = first;
    await applier.apply(Deployment("web", first.namespace).withSpec({ ...spec, progressDeadlineSeconds: 1 }));
    const jobTemplate = { spec: { ...template.spec, restartPolicy: "Never" } } as const;
    await applier.apply(Job("once", second.namespace).withSpec({ backoffLimit: 0, template: jobTemplate }));
    await second.report(1, { phase: "Failed", reason: "Evicted" });
    await applier.apply(unstructured(crd("rivals", "Site")));

    const stalled = await notReady(applier.waitFor(Deployment, "web", first.namespace));
    expect(stalled).toMatchObject({ reason: "Failed", message: expect.stringContaining("ProgressDeadlineExceeded") });
    expect(stalled.object).toMatchObject({ metadata: { name: "web" } });
    const job = await notReady(applier.waitFor(Job, "once", second.namespace));
    expect(job.message).toMatch(/has failed\..*BackoffLimitExceeded/);
    // The message names no pod if the look-up takes over two seconds.
    await atTimeout((options) => applier.waitFor(Job, "once", second.namespace, options)).toMatch(
      /has failed\..*BackoffLimitExceeded.* Pod once-\w+: It has failed \(Evicted\)/,
    );
    const rival = await notReady(applier.waitFor(CustomResourceDefinition, "rivals.example.com"));
    expect(rival.message).toContain("already in use");
    await applier.delete(CustomResourceDefinition, "rivals.example.com");
    await applier.waitFor(CustomResourceDefinition, "rivals.example.com", undefined, { until: "deleted" });
  });

  test("a custom resource whose schema has conditions waits for its controller", async () => {
    const { applier, namespace, atTimeout } = await setUp();
    const Site = await applier.kind("example.com/v1", "Site");
    await applier.apply(Site("shop", namespace));
    await atTimeout((options) => applier.waitFor(Site, "shop", namespace, options)).toMatch(/has not reported on it/);
    const status = { conditions: [{ type: "Ready", status: "True" }] };
    const path = `/apis/example.com/v1/namespaces/${namespace}/sites/shop`;
    const waiting = applier.waitFor(Site, "shop", namespace);
    await cluster().request("PATCH", path, { status }, "application/merge-patch+json");
    expect(await waiting).toMatchObject({ status });
  });

  test("under Recreate, the deploy that mends a stalled rollout is waited for", async () => {
    const { applier, namespace, report } = await setUp();
    const web = (image: string, progressDeadlineSeconds: number) =>
      Deployment("web", namespace).withSpec({
        ...spec,
        progressDeadlineSeconds,
        strategy: { type: "Recreate" },
        template: { ...template, spec: { containers: [{ name: "app", image }] } },
      });
    await applier.apply(web("web:broken", 1));
    // The deadline can pass before the pods exist, and their arrival then counts as progress.
    await applier.waitFor(Deployment, "web", namespace, { until: ({ status }) => status?.updatedReplicas === 2 });
    expect((await notReady(applier.waitFor(Deployment, "web", namespace))).reason).toBe("Failed");

    const events = applier.watch(Deployment, namespace)[Symbol.asyncIterator]();
    while ((await events.next()).value.type !== "synced");
    await applier.apply(web("web:mended", 600));
    const waiting = applier.waitFor(Deployment, "web", namespace);
    const messages: string[] = [];
    for await (const { object } of { [Symbol.asyncIterator]: () => events }) {
      const { status, message } = readiness(object);
      expect(status).toBe("progressing");
      messages.push(message);
      if (object?.status?.observedGeneration === 2 && object.status.updatedReplicas === 2) break;
    }
    expect(messages).toContainEqual(expect.stringContaining("had stalled before its last change"));
    await report(2, RUNNING);
    expect((await waiting).status?.availableReplicas).toBe(2);
  });

  test("a Job that its TTL has removed before the wait is judged by how it ended", async () => {
    const once = (namespace: string) =>
      Job("once", namespace).withSpec({
        backoffLimit: 0,
        ttlSecondsAfterFinished: 0,
        template: { spec: { ...template.spec, restartPolicy: "Never" } },
      });
    for (const phase of ["Succeeded", "Failed"]) {
      const { applier, namespace, report } = await setUp();
      await applier.apply(once(namespace));
      await report(1, { phase });
      await applier.waitFor(Job, "once", namespace, { until: "deleted" });
      const waiting = applier.waitFor(Job, "once", namespace, { timeout: 20_000 });
      if (phase === "Succeeded") expect((await waiting).status?.succeeded).toBe(1);
      else expect((await notReady(waiting)).message).toMatch(/has failed\..*BackoffLimitExceeded/);
    }

    // In a set, the list that starts the wait is held back until the Job has gone.
    for (const [phase, history] of [
      ["Succeeded", true],
      ["Failed", true],
      ["Succeeded", false],
    ] as const) {
      const { applier: admin, namespace, report } = await setUp();
      const real = cluster().transport;
      const transport: typeof real = {
        async request(request) {
          if (request.method === "GET" && request.path.includes("/jobs?")) {
            await report(1, { phase });
            await admin.waitFor(Job, "once", namespace, { until: "deleted" });
          }
          return real.request(request);
        },
        ...(history && { stream: (request) => real.stream!(request) }),
      };
      const warnings: string[] = [];
      const applier = createApplier({ fieldManager: "test", transport, onWarning: (text) => void warnings.push(text) });
      const applying = applier.applyAll([once(namespace)], { wait: { timeout: 20_000 } });
      if (phase === "Failed") await expect(applying).rejects.toThrow(/BackoffLimitExceeded/);
      else expect((await applying).errors).toEqual([]);
      expect(warnings).toEqual(history ? [] : [expect.stringContaining("is gone, and counts as done")]);
    }
  }, 120_000);

  test("a Job that was deleted before it ended is not done", async () => {
    const { applier, namespace, atTimeout } = await setUp();
    const jobTemplate = { spec: { ...template.spec, restartPolicy: "Never" } } as const;
    await applier.apply(Job("once", namespace).withSpec({ ttlSecondsAfterFinished: 0, template: jobTemplate }));
    await (await setUp()).applier.delete(Job, "once", namespace);
    await applier.waitFor(Job, "once", namespace, { until: "deleted" });
    await atTimeout((options) => applier.waitFor(Job, "once", namespace, options)).toMatch(/It does not exist\.$/);
  });

  test("a resource in a group that ends in .k8s.io is custom, and a rule of your own can stand in for its conditions", async () => {
    const { applier, namespace, atTimeout } = await setUp();
    await applier.applyAll([unstructured(crd("probes", "Probe", "lab.k8s.io"))]);
    const probe = (status?: object) =>
      unstructured({ apiVersion: "lab.k8s.io/v1", kind: "Probe", metadata: { name: "a", namespace }, status });
    const alone = (wait: { timeout: number }, status?: object) =>
      applier.applyAll([probe(status)], { wait }).catch((error) => Promise.reject(error.errors[0]));
    await atTimeout(alone).toMatch(/with the `readiness` option\.$/);
    await atTimeout((wait) => alone(wait, { conditions: [] })).toMatch(/with the `readiness` option\.$/);
    await atTimeout((wait) => alone(wait, { conditions: [{ type: "Synced", status: "False" }] })).toMatch(
      /Synced is False/,
    );
    await applier.applyAll([probe()], { wait: true, readiness: () => ({ status: "ready", message: "It exists." }) });
  });

  test("a Gateway is waited for until it is programmed", async () => {
    const { applier, namespace, atTimeout } = await setUp();
    await applier.applyAll([unstructured(crd("gateways", "Gateway", "gateway.networking.k8s.io"))]);
    const Gateway = await applier.kind("gateway.networking.k8s.io/v1", "Gateway");
    const edge = (status: string) =>
      Gateway.from({
        metadata: { name: "edge", namespace },
        status: {
          conditions: [
            { type: "Accepted", status: "True" },
            { type: "Programmed", status },
          ],
        },
      });
    await applier.apply(edge("False"));
    await atTimeout((options) => applier.waitFor(Gateway, "edge", namespace, options)).toMatch(/Programmed is False/);
    await Promise.all([applier.waitFor(Gateway, "edge", namespace), applier.apply(edge("True"))]);
  });

  test("an object may be absent at first, have an odd name, and be waited for by a predicate", async () => {
    const { applier, namespace, atTimeout } = await setUp();
    const name = "a,b=c\\d";
    await atTimeout((options) => applier.waitFor(Role, name, namespace, options)).toMatch(/It does not exist\.$/);
    const waiting = applier.waitFor(Role, name, namespace, { until: (role) => role.metadata.labels?.step === "2" });
    for (const step of "12") await applier.apply(Role(name, namespace).withLabels({ step }));
    expect((await waiting).metadata.labels).toEqual({ step: "2" });
  });

  test("a deletion that is held up names the finalizer, and the error does not print a Secret", async () => {
    const { applier, namespace, atTimeout } = await setUp();
    const config = Secret("held", namespace).withData({ a: btoa("hunter2") });
    const live = await applier.addFinalizer((await applier.apply(config)).object, "example.com/hold");
    const gone = (options = {}) => applier.waitFor(Secret, "held", namespace, { ...options, until: "deleted" });
    await atTimeout(gone).toMatch(/is not gone after 500 ms\. Nothing has asked for its deletion/);
    await applier.delete(Secret, "held", namespace);
    await atTimeout(gone).toMatch(/waits for the finalizers example\.com\/hold/);
    expect(inspect(await notReady(gone({ timeout: 1000 })), { depth: 9 })).not.toContain(btoa("hunter2"));
    expect(await Promise.all([gone(), applier.removeFinalizer(live, "example.com/hold").then(() => {})])).toEqual([
      undefined,
      undefined,
    ]);
  });

  test("a signal, and a predicate that throws, end the wait with their own errors", async () => {
    const { applier, namespace } = await setUp();
    const signal = AbortSignal.timeout(100);
    await expect(applier.waitFor(Pod, "never", namespace, { signal })).rejects.toMatchObject({ name: "TimeoutError" });
    const until = () => JSON.parse("{");
    await expect(applier.waitFor(Namespace, namespace, undefined, { until })).rejects.toThrow(SyntaxError);
  });

  test("many objects of a kind share one watch, and a successor does not stand for what was deleted", async () => {
    const { applier, namespace, reads } = await setUp();
    const api = closedAfterTest(new Api({ kubeConfig: cluster().kubeConfig }));
    const ref = (name: string) => ({ apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespace, name });
    const names = Array.from({ length: 30 }, (_, index) => `item-${index}`);
    await applier.apply(ConfigMap("successor", namespace));
    const unserved = { ...ref("a"), apiVersion: "gone.example.com/v1", namespace: "default" };
    const refused = { ref: unserved, until: "ready" } as const;
    const targets = [
      ...names.map((name) => ({ ref: ref(name), until: "ready" as const })),
      { ref: ref("successor"), until: "deleted", uid: "of-its-forerunner" },
      { ref: unserved, until: "deleted", uid: "went-with-its-crd" },
      refused,
    ] as const;
    const done: string[] = [];
    const waiting = waitForAll(api, targets, { onDone: ({ ref }) => done.push(ref.name) });
    await waitFor("the deleted ones", () => done.length === 2);
    for (const name of names) await applier.apply(ConfigMap(name, namespace));
    expect([...(await waiting)]).toEqual([[refused, expect.objectContaining({ status: 404 })]]);
    expect(done.slice(2)).toEqual(names);
    await expect.poll(() => reads().map(({ verb }) => verb), { timeout: 60_000 }).toEqual(["list", "watch"]);
  });
});
