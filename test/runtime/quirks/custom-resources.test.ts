import { unstructured } from "gen-applyconfig";
import { beforeAll, describe, expect, test } from "vitest";
import { failure, useKubeConfig } from "../../http/set-up.js";
import { connect } from "../../http/writer.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { answer, startFaultProxy } from "../../support/fault-proxy.js";
import { closedAfterTest } from "../../support/for-one-test.js";

const MERGE = "application/merge-patch+json";

function crd(kind: string, spec: object, conversion?: object) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties: spec } } } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind, plural },
      versions,
      ...(conversion && { conversion }),
    },
  };
}

describeOnCluster("quirks of custom resources", {}, (cluster) => {
  async function setUp() {
    const proxy = closedAfterTest(await startFaultProxy(cluster()));
    useKubeConfig(proxy.entry, { token: cluster().token });
    return { proxy, applier: connect().applier };
  }

  test.each([
    ["Unset", undefined],
    ["None", { strategy: "None" }],
  ])("an injected caBundle that blocks dropping a conversion webhook is named: %s", async (kind, conversion) => {
    const { proxy, applier } = await setUp();
    const webhook = { conversionReviewVersions: ["v1"], clientConfig: { url: proxy.url } };
    const before = crd(kind, {}, { strategy: "Webhook", webhook });
    await applier.apply(unstructured(before));
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${before.metadata.name}?fieldManager=injector`;
    const clientConfig = { caBundle: btoa(proxy.ca) };
    await cluster().request("PATCH", path, { spec: { conversion: { webhook: { clientConfig } } } }, MERGE);
    const { message } = await failure(applier.apply(unstructured(crd(kind, {}, conversion))));
    expect(message).toMatch(/what other managers own there stays.*caBundle.*Keep that part/s);
    expect(message).toContain("injector");
  });

  describe("a null that the server drops with the object that it replaces", () => {
    const tags = { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" };
    const open = { type: "object", nullable: true, "x-kubernetes-preserve-unknown-fields": true, properties: { tags } };
    const pods = {
      type: "array",
      items: { type: "object", required: ["name"], properties: { name: { type: "string" }, open } },
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
    };
    const [before, after] = [
      { open: { tags: [], more: { a: 1 } }, size: 1 },
      { open: null, size: 1 },
    ];
    const bean = (name: string, spec: object) => ({
      apiVersion: "example.com/v1",
      kind: "Bean",
      metadata: { name },
      spec,
    });
    beforeAll(() => cluster().installCrds([crd("Bean", { open, size: { type: "integer" }, pods })]));

    test("is applied again", async () => {
      const { applier } = await setUp();
      const Bean = await applier.kind("example.com/v1", "Bean");
      await applier.apply(Bean.from(bean("typed", before)));
      expect((await applier.apply(Bean.from(bean("typed", after)))).object.spec).toEqual(after);
    });

    const inItem = (open: object | null) => ({ pods: [{ name: "a", open }] });

    test.for([
      ["plain", before, after],
      ["in-item", inItem(before.open), inItem(null)],
      ["empty-in-item", inItem({ tags: ["a"], more: 1 }), inItem({ tags: [], more: 1 })],
    ] as const)(
      "is not skipped where no schema is at hand, nor is an empty list: %s",
      async ([name, first, second]) => {
        const { applier } = await setUp();
        await applier.apply(unstructured(bean(name, first)));
        const config = unstructured(bean(name, second));
        const { object: live } = await applier.apply(config);
        expect((await applier.apply(config, { live })).object.spec).toEqual(second);
      },
    );
  });

  describe("a null, where the gateway answers as 1.36.0 does", () => {
    const pea = (name: string, spec: object) =>
      unstructured({ apiVersion: "example.com/v1", kind: "Pea", metadata: { name }, spec });
    const nullable = { type: "object", nullable: true, properties: { a: { type: "integer" } } };
    beforeAll(() => cluster().installCrds([crd("Pea", { loose: nullable, strict: { ...nullable, required: ["a"] } })]));

    test("that was stored as {} is applied again", async () => {
      const { proxy, applier } = await setUp();
      await applier.apply(pea("loose", { loose: { a: 1 } }));
      proxy.inject(async (response, forward) => {
        await forward();
        const path = "/apis/example.com/v1/peas/loose?fieldManager=test";
        const emptied = pea("loose", { loose: {} }).toJSON();
        const { body } = await cluster().request("PATCH", path, emptied, "application/apply-patch+yaml");
        response.end(JSON.stringify(body));
      });
      const before = proxy.writes().length;
      expect((await applier.apply(pea("loose", { loose: null }))).object.spec).toEqual({ loose: null });
      expect(proxy.writes().length - before).toBe(2);
    });

    test("that is refused for what {} lacks is repaired", async () => {
      const { proxy, applier } = await setUp();
      await applier.apply(pea("strict", { strict: { a: 1 } }));
      const causes = [{ reason: "FieldValueRequired", message: "Required value", field: "spec.strict.a" }];
      proxy.inject(answer(422, { reason: "Invalid", message: "invalid", details: { causes } }));
      const { object } = await applier.apply(pea("strict", { strict: null }));
      expect(object.spec).toEqual({ strict: null });
      expect(object.metadata.managedFields).toMatchObject([{ manager: "test", operation: "Apply" }]);
    });
  });
});
