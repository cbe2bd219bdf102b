import { createApplier, type Transport } from "gen-applyconfig";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { Objects } from "../../src/cluster/objects.js";
import { watchObjects } from "../../src/cluster/watch.js";
import { Api } from "../../src/http/api.js";
import { useKubeConfig } from "../http/set-up.js";
import { connect } from "../http/writer.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";

/** Lists objects of these sizes, and gives each request's `limit`. */
async function limitsFor(sizes: number[], ignoresLimit = false) {
  const limits: number[] = [];
  const transport: Transport = {
    async request({ path }) {
      const query = new URLSearchParams(path.split("?")[1]);
      const [start, limit] = [Number(query.get("continue")), Number(query.get("limit"))];
      limits.push(limit);
      const end = ignoresLimit ? sizes.length : start + limit;
      const items = sizes
        .slice(start, end)
        .map((size, index) => `{"metadata":{"name":"${start + index}"},"data":{"a":"${"x".repeat(size)}"}}`);
      const body = `{"metadata":{"continue":"${end < sizes.length ? end : ""}"},"items":[${items.join()}]}`;
      return { status: 200, headers: {}, body };
    },
  };
  const names: number[] = [];
  for await (const { metadata } of createApplier({ fieldManager: "test", transport }).list(ConfigMap, "a")) {
    names.push(Number(metadata.name));
  }
  expect(names).toEqual([...sizes.keys()]);
  return limits;
}

test("ordinary objects come 500 at a time", async () => {
  expect(await limitsFor(Array(1200).fill(10_000))).toEqual([500, 500, 500]);
});

test("pages shrink for large objects, and grow again after them", async () => {
  const limits = await limitsFor([...Array(500).fill(1), ...Array(25).fill(1_400_000), ...Array(1500).fill(1)]);
  expect(limits).toEqual([500, 500, 20, 12, 29, 116, 464, 500, 500]);
});

test("a server that ignores the limit may still send a large list", async () => {
  expect(await limitsFor(Array(25).fill(1_400_000), true)).toEqual([500, 20, 1]);
});

describeOnCluster("objects at the limits of a server", {}, (cluster) => {
  const useCluster = () =>
    useKubeConfig({ server: cluster().url, "certificate-authority": cluster().caFile }, { token: cluster().token });

  test("110 Secrets of 1 MB are listed and watched", { timeout: 240_000 }, async () => {
    const namespace = await cluster().createNamespace();
    const names = Array.from({ length: 110 }, (_, index) => `s${100 + index}`);
    const data = { a: Buffer.alloc(1_000_000).toString("base64") };
    for (const name of names) {
      await cluster().request("POST", `/api/v1/namespaces/${namespace}/secrets`, { metadata: { name }, data });
    }
    useCluster();
    const { applier } = connect();
    const [listed, watched]: string[][] = [[], []];
    for await (const { metadata } of applier.list(Secret, namespace)) listed.push(metadata.name);
    for await (const { object } of applier.watch(Secret, namespace)) {
      if (!object) break;
      watched.push(object.metadata.name);
    }
    expect([listed, watched]).toEqual([names, names]);
  });

  test("an object that is nested 5,000 deep, with a long integer, is listed and watched", async () => {
    const namespace = await cluster().createNamespace();
    const revisions = { apiVersion: "apps/v1", kind: "ControllerRevision", plural: "controllerrevisions", namespace };
    useCluster();
    const api = closedAfterTest(new Api({}));
    const data = `${'{"a":'.repeat(5000)}9007199254740993${"}".repeat(5000)}`;
    const create = (name: string) =>
      api.send({
        method: "POST",
        path: `/apis/apps/v1/namespaces/${namespace}/controllerrevisions`,
        body: `{"metadata":{"name":"${name}"},"revision":1,"data":${data}}`,
      });
    function innermost({ data: value }) {
      while (typeof value === "object") value = value.a;
      return value;
    }
    await create("listed");
    const found = [innermost((await new Objects(api).list(revisions, {}).next()).value)];
    for await (const { object } of watchObjects(api, revisions, {})) {
      if (!object) await create("watched");
      else if (found.push(innermost(object)) === 3) break;
    }
    expect(found).toEqual(Array(3).fill(9007199254740993n));
  });
});
