import {
  createApplier,
  unstructured,
  type Applicable,
  type PlainConfig,
  type UnstructuredBuilder,
} from "gen-applyconfig";
import { loadManifests } from "gen-applyconfig/manifests";
import { basename } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readEntries } from "../../src/merge/managed-fields.js";
import type { JsonObject } from "../../src/base/json.js";
import { kindConstructor } from "../../src/builder/kind-constructor.js";
import { Discovery } from "../../src/cluster/discovery.js";
import { Schemas } from "../../src/cluster/schemas.js";
import { Api } from "../../src/http/api.js";
import { readCrd } from "../../src/openapi/read-crd.js";
import { changesBetween } from "../../src/runtime/plan/changes.js";
import { resultOf } from "../scenarios/world.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";
import { yamlFiles } from "./corpus-files.js";

const plain = (config: Applicable<unknown>) => config.toJSON() as PlainConfig;
const groupOf = (config: Applicable<unknown>) => plain(config).apiVersion.split("/")[0];

function keyOf(config: Applicable<unknown>): string {
  const { kind, metadata } = plain(config);
  return [groupOf(config), kind, metadata.namespace ?? "default", metadata.name].join();
}

/** Files that kubectl refuses too are left out. */
async function load(files: readonly string[]): Promise<UnstructuredBuilder[]> {
  return (await Promise.all(files.map((file) => loadManifests(file).catch(() => [])))).flat();
}

describeOnCluster("diffAll on example objects", {}, (cluster) => {
  test.each(["gateway-api", "prometheus-operator", "aws"])("predicts what applyAll changes: %s", async (name) => {
    const applier = createApplier({ fieldManager: name, kubeConfig: cluster().kubeConfig, onWarning: () => {} });
    const api = new Api({ transport: cluster().transport });
    const schemas = new Schemas(api, new Discovery(api));
    onTestFinished(() => applier.close());
    const objects = (await load(yamlFiles(name, "objects"))).filter((config) => plain(config).kind !== "Namespace");
    const kinds = new Set(objects.map((config) => `${groupOf(config)} ${plain(config).kind}`));
    const groups = new Set(objects.map(groupOf));
    const crdFiles = yamlFiles(name, "crds").filter(
      (file) => name !== "aws" || groups.has(basename(file).split("_")[0]),
    );
    const crds = (await load(crdFiles)).filter((crd) => {
      const { spec } = plain(crd) as { spec?: { group?: string; names?: { kind: string } } };
      return kinds.has(`${spec?.group} ${spec?.names?.kind}`);
    });
    const namespaces = [...new Set(objects.map((config) => plain(config).metadata.namespace ?? "default"))]
      .filter((namespace) => namespace !== "default")
      .map((namespace) => unstructured({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } }));
    // The examples reuse names, so the first and the last of each make two releases of one product.
    const release = (configs: UnstructuredBuilder[]) => [
      ...new Map(configs.map((config) => [keyOf(config), config])).values(),
    ];
    const options = { prune: { applySet: name, namespace: "default" } };

    const install = [...crds, ...namespaces, ...release(objects.toReversed())];
    const preview = await applier.diffAll(install, options);
    const { results } = await resultOf(applier.applyAll(install, options));
    const created = results.filter(({ outcome }) => outcome !== "failed");
    // What the server could not check before the CRDs existed may still be refused.
    expect(preview.plans.filter(({ creates }) => creates).length).toBeGreaterThanOrEqual(
      created.filter(({ outcome }) => outcome === "created").length,
    );
    expect(preview.plans.filter(({ unchecked }) => !unchecked).length).toBeLessThanOrEqual(created.length);

    // OpenAPI trails the CRDs, and a new process skips nothing of a kind that it does not find there.
    const tables = crds.flatMap((crd) => readCrd(crd.toJSON()));
    for (const table of tables) {
      const published = async () => (await schemas.find(table, undefined)) ?? schemas.forget(table);
      await waitFor(`the schema of ${table.kind} in ${table.apiVersion}`, published);
    }

    // A new process finds nothing to write, for the CRDs either. Some of the aws objects are not stored as they are sent.
    if (name !== "aws") {
      const restarted = createApplier({ fieldManager: name, kubeConfig: cluster().kubeConfig, onWarning: () => {} });
      onTestFinished(() => restarted.close());
      const installed = created.map(({ config }) => config);
      const again = await restarted.applyAll(installed, options);
      expect(again.results.filter(({ outcome }) => outcome !== "skipped").map(({ config }) => keyOf(config))).toEqual(
        [],
      );
    }

    let stored = new Map(created.map(({ config, object }) => [keyOf(config), object as JsonObject]));
    const counts = { changed: 0, same: 0, pruned: 0 };
    const candidates = [...crds, ...namespaces, ...release(objects).filter((_, index) => index % 5 > 0)];
    const tried = await resultOf(applier.applyAll(candidates, { dryRun: true }));
    const upgrade = tried.results.filter(({ outcome }) => outcome !== "failed").map(({ config }) => config);
    for (const repeated of [false, true]) {
      const { plans, pruned, errors } = await applier.diffAll(upgrade, options);
      const result = await applier.applyAll(upgrade, options);
      expect([errors, result.errors, pruned]).toEqual([[], [], result.pruned]);
      for (const [index, { config, object }] of result.results.entries()) {
        const [before, after, plan] = [stored.get(keyOf(config)), object as JsonObject, plans[index]!];
        expect(plan.creates, keyOf(config)).toBe(before === undefined);
        // The server writes a CRD's status by itself.
        if (!before || before.apiVersion !== after.apiVersion || after.kind === "CustomResourceDefinition") continue;
        const { schema } = await schemas.require(object!, undefined);
        const [was, is] = [before, after].map((it) => ({ object: it, entries: readEntries(it) }));
        expect(plan.changes, keyOf(config)).toEqual(changesBetween(schema, was!, is!));
        const rewritten = (before.metadata as JsonObject).resourceVersion !== object!.metadata.resourceVersion;
        // A Gateway's status is defaulted on reading, and stored by the first update, which so changes only its version.
        if (repeated || !plan.noop) expect(rewritten, keyOf(config)).toBe(!plan.noop);
        counts[plan.noop ? "same" : "changed"]++;
      }
      counts.pruned += pruned.length;
      stored = new Map(result.results.map(({ config, object }) => [keyOf(config), object as JsonObject]));
    }
    console.log(`${name}: ${created.length} installed; predicted ${JSON.stringify(counts)}`);
    expect(Math.min(counts.changed, counts.same, counts.pruned)).toBeGreaterThan(0);

    expect(await applier.verify(tables.map((kind) => kindConstructor(kind)))).toEqual([]);
  });
});
