import { createApplier, unstructured, type Applicable, type Applier } from "gen-applyconfig";
import { Service, ServiceAccount } from "gen-applyconfig/k8s/core/v1";
import { NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { beforeAll, expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { APPLY, MERGE_PATCH, ownersOf } from "../testing/servers.js";
import { customSubject } from "./custom-subjects.js";
import { EvolvingCrd } from "./evolving-crd.js";
import type { Manifest } from "./intents.js";
import { atomic, set, string, struct } from "./menu.js";
import { Webhooks } from "./surroundings/webhooks.js";

const { crd, constructor: Widget } = customSubject(
  "Pruned",
  struct({ mode: { ...string, default: "a" }, tags: set(string) }),
  {},
);

/** Only the reply to an update is remembered as proof. */
async function settle(applier: Applier, config: Applicable<Manifest>) {
  await applier.apply(config);
  return applier.apply(config);
}

describeOnCluster("a repeated apply that leaves its own fields alone", {}, (cluster) => {
  beforeAll(() => cluster().installCrds([crd!]));
  const applier = () => createApplier({ fieldManager: "ours", kubeConfig: cluster().kubeConfig });
  const widgets = `/apis/${Widget.apiVersion}/namespaces/default/${Widget.plural}`;

  test.each([
    ["typed", NetworkPolicy.from],
    ["unstructured", unstructured],
  ])("is sent if it would take a defaulted field from a co-owner (%s)", async (name, build) => {
    const manifest = (port: object) => ({
      ...{ apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name, namespace: "default" } },
      spec: { podSelector: {}, ingress: [{ ports: [port] }] },
    });
    const [ours, config] = [applier(), build(manifest({ port: 80 }))];
    const { object } = await settle(ours, config);
    expect((await ours.apply(config, { live: object })).outcome).toBe("skipped");

    const path = `/apis/networking.k8s.io/v1/namespaces/default/networkpolicies/${name}?fieldManager=theirs`;
    const { body: live } = await cluster().request("PATCH", path, manifest({ port: 80, protocol: "TCP" }), APPLY);
    const again = await ours.apply(config, { live });
    expect(ownersOf(again.object as never).theirs).toEqual(["spec.podSelector"]);
    expect((await ours.apply(config, { live: again.object })).outcome).toBe("skipped");
  });

  test("is sent if the server stored one of its items under another key", async () => {
    const spec = { clusterIP: "None", ports: [{ name: "web", port: 80, protocol: "" }] };
    const [ours, config] = [applier(), Service.from({ metadata: { name: "rekeyed", namespace: "default" }, spec })];
    const { object } = await ours.apply(config);
    await expect(ours.apply(config, { live: object })).rejects.toThrow(/Duplicate value/);
  });

  test("is sent if, without a schema, another process of that name has added to an atomic map", async () => {
    const manifest = (selector: object) => ({
      ...{ apiVersion: "v1", kind: "Service", metadata: { name: "atomic", namespace: "default" } },
      spec: { clusterIP: "None", selector },
    });
    const [ours, config] = [applier(), unstructured(manifest({ app: "web" }))];
    await settle(ours, config);
    const { object: live } = await applier().apply(unstructured(manifest({ app: "web", track: "canary" })));
    expect((await ours.apply(config, { live })).object).toHaveProperty("spec.selector", { app: "web" });
  });

  test("is sent if a manager at another API version, whose paths differ, has come to share a field", async () => {
    const webhooks = closedAfterTest(new Webhooks());
    await webhooks.install(cluster());
    const spec = struct({ ref: atomic(struct({ name: string, mode: { ...string, default: "a" } })) });
    const [v1, v2] = await new EvolvingCrd(cluster().request, "moving", webhooks.conversion).publish([
      { name: "v1", menu: struct({ spec }) },
      { name: "v2", menu: struct({ moved: spec }) },
    ]);
    const identity = { kind: "Thing", metadata: { name: "shared", namespace: "default" } };
    const [ours, config] = [
      applier(),
      unstructured({ ...identity, apiVersion: v2!.apiVersion, moved: { ref: { name: "r" } } }),
    ];
    const { object } = await settle(ours, config);
    expect((await ours.apply(config, { live: object })).outcome).toBe("skipped");

    const path = (apiVersion: string) => `/apis/${apiVersion}/namespaces/default/things/shared?fieldManager=theirs`;
    const theirs = { ...identity, apiVersion: v1!.apiVersion, spec: { ref: { name: "r", mode: "a" } } };
    await cluster().request("PATCH", path(v1!.apiVersion), theirs, APPLY);
    const { body: live } = await cluster().request("GET", path(v2!.apiVersion));
    expect(Object.keys(ownersOf(live)).sort()).toEqual(["ours", "theirs"]);
    expect(Object.keys(ownersOf((await ours.apply(config, { live })).object as never))).toEqual(["ours"]);
  });

  test("is sent if its {} would prune a container", async () => {
    const [ours, config] = [applier(), Widget.from({ metadata: { name: "pruned", namespace: "default" }, spec: {} })];
    await settle(ours, config);
    const theirs = { ...config.toJSON(), spec: { tags: [] } };
    const { body: live } = await cluster().request("PATCH", `${widgets}/pruned?fieldManager=theirs`, theirs, APPLY);
    expect(live.spec).toEqual({ mode: "a", tags: [] });
    expect((await ours.apply(config, { live })).object).not.toHaveProperty("spec.tags");
  });

  test("is not taken for applied if the server refuses a null that it holds", async () => {
    const manifest = {
      apiVersion: Widget.apiVersion,
      kind: Widget.kind,
      metadata: { name: "null", namespace: "default" },
    };
    const ours = applier();
    const { object } = await ours.apply(unstructured({ ...manifest, spec: { mode: "b" } }));
    await expect(ours.apply(unstructured({ ...manifest, spec: { tags: null } }))).rejects.toMatchObject({
      status: 422,
    });
    expect((await cluster().request("GET", `${widgets}/null`)).body).toEqual(object);
  });

  test("is sent if the object has content but no owners", async () => {
    const [ours, config] = [applier(), ServiceAccount("bare", "default")];
    const { object } = await settle(ours, config);
    expect((await ours.apply(config, { live: object })).outcome).toBe("skipped");

    const patch = { metadata: { labels: { a: "b" } } };
    const path = "/api/v1/namespaces/default/serviceaccounts/bare";
    const { body: live } = await cluster().request("PATCH", path, patch, MERGE_PATCH);
    const again = await ours.apply(config, { live });
    expect(Object.keys(ownersOf(again.object as never))).toEqual(["before-first-apply (Update)"]);
  });
});
