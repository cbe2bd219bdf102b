import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { createApplier, unstructured } from "gen-applyconfig";
import { loadAll } from "js-yaml";
import { expect, test } from "vitest";
import type { Change } from "../../src/tools/diff/change.js";
import type { Finding } from "../../src/tools/lint/finding.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import type { Project } from "../support/project.js";
import { testProject } from "../support/test-project.js";
import { yamlFiles } from "./corpus-files.js";

const MARKER = /^ +(?:x-kubernetes-list-map-keys:|- (?:name|type|mountPath|devicePath)|x-kubernetes-list-type: map)$/;

/** The CRDs in `old`, and fixed in `new`. */
async function fixedCopy(name: string): Promise<{ project: Project; fixed: Finding[]; names: string[] }> {
  const files = yamlFiles(name, "crds").filter((file) => name !== "aws" || basename(file).startsWith("ec2."));
  const project = testProject();
  for (const file of files) {
    const bytes = readFileSync(file);
    project.write({ [`old/${basename(file)}`]: bytes, [`new/${basename(file)}`]: bytes });
  }
  const { fixed } = JSON.parse((await project.cli(["lint", "new", "--fix", "--json"])).stdout);
  return { project, fixed, names: files.map((file) => basename(file)) };
}

function crdsIn(project: Project, names: readonly string[]): object[] {
  const documents = names.flatMap((name) => loadAll(project.read(`new/${name}`))) as ({ kind?: string } | null)[];
  return documents.filter((each): each is object => each?.kind === "CustomResourceDefinition");
}

test("v1beta1 CRDs that keep unknown fields are left as they are", async () => {
  const { project } = await fixedCopy("oam-v1beta1");
  expect(project.snapshot("new")).toEqual(project.snapshot("old"));
});

describeOnCluster("the corpus after lint --fix", {}, (cluster) => {
  const projects = ["gateway-api", "prometheus-operator", "cert-manager", "cluster-api", "crossplane", "aws"];

  test.each(projects)("%s gains only markers, is accepted, and diff sees just that", async (name) => {
    const { project, fixed, names } = await fixedCopy(name);
    const after = project.snapshot("new");
    const [oldLines, newLines] = [project.snapshot("old"), after].map((files) =>
      Object.values(files).join("\n").split("\n"),
    );
    const unmarked = (lines: string[]): string => lines.filter((line) => !MARKER.test(line)).join("\n");
    expect(unmarked(newLines!) === unmarked(oldLines!)).toBe(true);
    expect(newLines!.length - oldLines!.length).toBe(3 * fixed.length);
    await project.cli(["lint", "new", "--fix"]);
    expect(project.snapshot("new")).toEqual(after);

    const id = ({ apiVersion, kind, path }: Finding | Change): string => `${apiVersion} ${kind} ${path}`;
    const { changes } = JSON.parse((await project.cli(["diff", "old", "new", "--json"])).stdout) as {
      changes: Change[];
    };
    const merges = changes.filter((change) => change.class !== "name-changed");
    expect(merges.map((change) => `${change.class} ${id(change)}`).sort()).toEqual(
      fixed.map((each) => `merge-changed ${id(each)}`).sort(),
    );

    const crds = crdsIn(project, names);
    await cluster().installCrds(crds);
    const live = await project.cli(["diff", "new", "cluster"], { env: { KUBECONFIG: cluster().kubeConfigFile } });
    expect(live).toMatchObject({ code: 0, stdout: "" });
    console.log(`${name}: ${fixed.length} lists fixed; the server accepted all ${crds.length} CRDs.`);
  });

  test("two managers share the containers of a Prometheus", async () => {
    const { project, fixed } = await fixedCopy("prometheus-operator");
    expect(fixed).toContainEqual(expect.objectContaining({ kind: "Prometheus", path: "spec.containers" }));
    await cluster().installCrds(crdsIn(project, ["monitoring.coreos.com_prometheuses.yaml"]));
    const apply = async (fieldManager: string, ...names: string[]): Promise<unknown> => {
      const applier = closedAfterTest(createApplier({ fieldManager, kubeConfig: cluster().kubeConfig }));
      const manifest = {
        apiVersion: "monitoring.coreos.com/v1",
        kind: "Prometheus",
        metadata: { name: "p", namespace: "default" },
      };
      const spec = { containers: names.map((name) => ({ name })) };
      return (await applier.apply(unstructured({ ...manifest, spec }))).object;
    };
    await apply("a", "proxy");
    expect(await apply("b", "logger")).toMatchObject({ spec: { containers: [{ name: "proxy" }, { name: "logger" }] } });
    expect(await apply("a")).toMatchObject({ spec: { containers: [{ name: "logger" }] } });
  });
});
