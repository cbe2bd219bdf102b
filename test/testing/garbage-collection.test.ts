import { Job } from "gen-applyconfig/k8s/batch/v1";
import { CustomResourceDefinition } from "gen-applyconfig/k8s/apiextensions.k8s.io/v1";
import { ConfigMap, Namespace } from "gen-applyconfig/k8s/core/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { expect, test } from "vitest";
import { customSubject } from "../differential/custom-subjects.js";
import { string, struct } from "../differential/menu.js";
import type { RawReply } from "../support/raw-request.js";
import { onBothServers, type TestNamespace } from "./both-servers.js";

const { crd, constructor: Widget } = customSubject("Owning", struct({ text: string }), {});
const doomed = customSubject("Doomed", struct({ text: string }), {});

const HOLD = ["example.com/hold"];
const RELEASE = { metadata: { finalizers: null } };

function reference({ apiVersion, kind, metadata: { name, uid } }: RawReply["body"], blockOwnerDeletion = false) {
  return { apiVersion, kind, name, uid, blockOwnerDeletion };
}

function child(ns: TestNamespace, name: string, ownerReferences: object[], finalizers?: string[]) {
  return ns.create(ConfigMap, name, { metadata: { ownerReferences, finalizers } });
}

/** Each Widget and ConfigMap, with its owners and, if it is being deleted, its finalizers. */
async function picture(ns: TestNamespace): Promise<string[]> {
  const items = [...(await ns.list(Widget)).items, ...(await ns.list(ConfigMap)).items];
  return items
    .filter(({ metadata }) => metadata.name !== "kube-root-ca.crt")
    .map(({ metadata: { name, ownerReferences = [], deletionTimestamp, finalizers } }) => {
      const owners = ownerReferences.map((owner: { name: string }) => ` <${owner.name}`).join("");
      return name + owners + (deletionTimestamp ? ` held by ${finalizers}` : "");
    });
}

const eventually = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 90_000, interval: 100 });

/** Time for a real collector to do what it should not. */
async function letCollectorRun(ns: TestNamespace): Promise<void> {
  await child(ns, "bait", [reference(await ns.create(ConfigMap, "angler"))]);
  await ns.delete(ConfigMap, "angler");
  await eventually(() => ns.get(ConfigMap, "bait")).toBeUndefined();
}

onBothServers(
  { kinds: [ConfigMap, ClusterRole, Job], crds: [crd!, doomed.crd!], controllers: true },
  (newNamespace) => {
    test("background deletion takes dependents and theirs, but not one with another owner", async () => {
      const ns = await newNamespace();
      const [a, b] = [reference(await ns.create(Widget, "a")), reference(await ns.create(Widget, "b"))];
      await child(ns, "grandchild", [reference(await child(ns, "child", [a]))]);
      await child(ns, "kept", [reference(await child(ns, "held", [a], HOLD))]);
      await child(ns, "shared", [a, b]);
      expect(await ns.delete(Widget, "a")).toMatchObject({ kind: "Status", status: "Success" });
      await eventually(() => picture(ns)).toEqual(["b", "held <a held by example.com/hold", "kept <held", "shared <b"]);
      await ns.patch(ConfigMap, "held", RELEASE);
      await eventually(() => picture(ns)).toEqual(["b", "shared <b"]);
    });

    test("foreground deletion waits for the dependents that block it, at any depth", async () => {
      const ns = await newNamespace();
      const [a, b] = [await ns.create(Widget, "a"), await ns.create(Widget, "b")];
      await child(ns, "grandchild", [reference(await child(ns, "child", [reference(a, true)]), true)], HOLD);
      await child(ns, "loose", [reference(a)], HOLD);
      await child(ns, "shared", [reference(a, true), reference(b)]);
      await letCollectorRun(ns);
      expect((await ns.delete(Widget, "a", "Foreground")).metadata).toMatchObject({
        finalizers: ["foregroundDeletion"],
        generation: 2,
      });
      const rest = ["loose <a held by example.com/hold", "shared <b"];
      await eventually(() => picture(ns)).toEqual([
        "a held by foregroundDeletion",
        "b",
        "child <a held by foregroundDeletion",
        "grandchild <child held by example.com/hold",
        ...rest,
      ]);
      await ns.patch(ConfigMap, "grandchild", RELEASE);
      await eventually(() => picture(ns)).toEqual(["b", ...rest]);
    });

    test("foreground deletion ends when owners form a circle, or when a second delete overrules it", async () => {
      const ns = await newNamespace();
      const second = await child(ns, "second", [reference(await ns.create(ConfigMap, "first"), true)]);
      await ns.patch(ConfigMap, "first", { metadata: { ownerReferences: [reference(second, true)] } });
      await child(ns, "held", [reference(await ns.create(Widget, "a"), true)], HOLD);
      await letCollectorRun(ns);
      await ns.delete(ConfigMap, "first", "Foreground");
      await ns.delete(Widget, "a", "Foreground");
      await eventually(() => picture(ns)).toEqual(["a held by foregroundDeletion", "held <a held by example.com/hold"]);
      await ns.delete(Widget, "a", "Background");
      expect(await ns.get(Widget, "a")).toBeUndefined();
    });

    test("orphaning deletion leaves dependents without the reference, and is a Job's default", async () => {
      const ns = await newNamespace();
      const template = { spec: { restartPolicy: "Never", containers: [{ name: "c", image: "i" }] } };
      const a = reference(await ns.create(Widget, "a", { metadata: { finalizers: HOLD } }));
      await child(ns, "child", [a]);
      await child(ns, "of-job", [reference(await ns.create(Job, "job", { spec: { suspend: true, template } }))]);
      await letCollectorRun(ns);
      expect((await ns.delete(Widget, "a", "Orphan")).metadata.finalizers).toEqual([...HOLD, "orphan"]);
      await ns.delete(Job, "job");
      await eventually(() => picture(ns)).toEqual(["a held by example.com/hold", "child", "of-job"]);
      await eventually(() => ns.get(Job, "job")).toBeUndefined();
      expect((await ns.send("DELETE", ns.path(Widget, "a"), { propagationPolicy: "orphan" })).status).toBe(422);
    });

    test("an owner is known by its uid, and only in its dependent's namespace", async () => {
      const [ns, other] = [await newNamespace(), await newNamespace()];
      const former = reference(await ns.create(Widget, "a"));
      await ns.create(ClusterRole, ns.name, { metadata: { ownerReferences: [former] } });
      await ns.delete(Widget, "a");
      const present = reference(await ns.create(Widget, "a"));
      await child(ns, "late", [former]);
      await child(other, "abroad", [present]);
      await child(ns, "of-role", [reference(await ns.create(ClusterRole, other.name))]);
      await eventually(() => picture(ns)).toEqual(["a", `of-role <${other.name}`]);
      await eventually(() => picture(other)).toEqual([]);
      await ns.delete(ClusterRole, other.name);
      await eventually(() => picture(ns)).toEqual(["a"]);
      expect(await ns.get(ClusterRole, ns.name)).toBeDefined();
    });

    test("a namespace takes its objects along, waits for their finalizers, and admits no new ones", async () => {
      const ns = await newNamespace();
      await ns.create(Widget, "held", { metadata: { finalizers: HOLD } });
      await ns.create(ConfigMap, "plain");
      const terminating = { spec: { finalizers: ["kubernetes"] }, status: { phase: "Terminating" } };
      expect(await ns.delete(Namespace, ns.name)).toMatchObject(terminating);
      await eventually(() => picture(ns)).toEqual(["held held by example.com/hold"]);
      expect(await ns.delete(Namespace, ns.name)).toMatchObject(terminating);
      expect((await ns.post(ConfigMap, "new")).body).toMatchObject({
        code: 403,
        message: `configmaps "new" is forbidden: unable to create new content in namespace ${ns.name} because it is being terminated`,
        details: { causes: [{ reason: "NamespaceTerminating" }] },
      });
      await ns.patch(Widget, "held", RELEASE);
      await eventually(() => ns.get(Namespace, ns.name)).toBeUndefined();
    });

    test("a CRD takes its objects along, waits for their finalizers, and ends their watches", async () => {
      const [ns, Doomed] = [await newNamespace(), doomed.constructor];
      const name = `${Doomed.plural}.differential.example.com`;
      await ns.create(Doomed, "held", { metadata: { finalizers: HOLD } });
      await child(ns, "child", [reference(await ns.create(Doomed, "plain"))]);
      const watch = await ns.watch(Doomed, "fieldSelector=metadata.name%3Dabsent");
      const { metadata } = await ns.delete(CustomResourceDefinition, name);
      expect(metadata.finalizers).toEqual(["customresourcecleanup.apiextensions.k8s.io"]);
      await eventually(() => picture(ns)).toEqual([]);
      await eventually(async () => (await ns.post(Doomed, "new", {}, "?dryRun=All")).status).toBe(403);
      await ns.patch(Doomed, "held", RELEASE);
      await eventually(() => ns.get(CustomResourceDefinition, name)).toBeUndefined();
      expect(await watch.next()).toBeUndefined();
    });
  },
);

test("the fake collects before delete returns, and leaves a child whose owner it never held", () => {
  const cluster = createFakeCluster({ kinds: [ConfigMap] });
  const seed = (name: string, ...owners: ReturnType<typeof reference>[]) =>
    cluster.seed(ConfigMap(name).withOwnerReferences(...owners));
  const [a, b] = [seed("a"), seed("b")];
  seed("of-a", reference(a));
  seed("of-b", reference(b));
  seed("of-stranger", { ...reference(a), name: "stranger", uid: "never-stored" });
  cluster.delete(a);
  cluster.delete(b, { propagationPolicy: "Orphan" });
  expect(cluster.list(ConfigMap).map(({ metadata }) => metadata.name)).toEqual(["of-b", "of-stranger"]);
});
