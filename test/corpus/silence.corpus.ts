import { createApplier, type PlainConfig } from "gen-applyconfig";
import { CustomResourceDefinition as Crd } from "gen-applyconfig/k8s/apiextensions.k8s.io/v1";
import { loadManifests } from "gen-applyconfig/manifests";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { yamlFiles } from "./corpus-files.js";

const PROJECTS = ["gateway-api", "prometheus-operator", "cert-manager", "cluster-api", "crossplane", "aws"];

describeOnCluster("a second apply of a CRD, from a new process", {}, (cluster) => {
  test.each(PROJECTS)("sends nothing: %s", async (project) => {
    const options = { fieldManager: "corpus", kubeConfig: cluster().kubeConfig, onWarning: () => {} };
    const [first, untyped, typed] = [1, 2, 3].map(() => closedAfterTest(createApplier(options)));
    const files = yamlFiles(project, "crds").filter(
      (file) => project !== "aws" || process.env.CORPUS_ALL === "true" || basename(file).startsWith("ec2."),
    );
    const written: string[] = [];
    let count = 0;
    for (const file of files) {
      for (const config of await loadManifests(file)) {
        const manifest = config.toJSON() as PlainConfig;
        if (manifest.kind !== Crd.kind) continue;
        const { name } = manifest.metadata;
        await first!.apply(config);
        const live = await first!.get(Crd, name);
        const again = [await untyped!.apply(config, { live }), await typed!.apply(Crd.from(manifest), { live })];
        if (again.some(({ outcome }) => outcome !== "skipped")) written.push(name);
        // A server cannot hold thousands.
        await first!.delete(Crd, name);
        count++;
      }
    }
    console.log(`${project}: ${count} CRDs.`);
    expect(count).toBeGreaterThan(5);
    expect(written).toEqual([]);
  });
});
