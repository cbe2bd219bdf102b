import { existsSync } from "node:fs";
import { join } from "node:path";
import { ApiError, createApplier, InvalidConfigError, type Applier, type KindConstructor } from "gen-applyconfig";
import { expect, onTestFinished, test } from "vitest";
import { member, type JsonObject } from "../../src/base/json.js";
import type { Cluster } from "../support/cluster.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { Project } from "../support/project.js";
import { PROJECT_ROOT } from "../support/run-program.js";
import { compiledExports } from "../tools/compile.js";
import { crdsFor, examplesOf, type Example } from "./examples.js";

const MANAGER = "corpus";

/** Their CRDs store another version and have no conversion webhook here, so the server drops part of each config. */
const NOT_STORED = /cluster\/v1beta1\/(ebssnapshotimport|instance|launchtemplate)\.yaml #0/;

interface Outcome {
  readonly object?: { metadata: { name: string; namespace?: string; resourceVersion?: string } };
  readonly refusal?: string;
}

/** Without what differs between any two creations. Each also picks a Service's addresses anew. */
function comparable(object: unknown): unknown {
  const copy = JSON.parse(JSON.stringify(object));
  for (const field of ["uid", "resourceVersion", "creationTimestamp"]) Reflect.deleteProperty(copy.metadata, field);
  for (const entry of copy.metadata.managedFields ?? []) delete entry.time;
  if (copy.kind === "Service") {
    delete copy.spec.clusterIP;
    delete copy.spec.clusterIPs;
    for (const port of copy.spec.ports ?? []) if (port.nodePort) port.nodePort = "allocated";
  }
  return copy;
}

/** With no controllers, nothing that waits for one can be deleted again. */
function needsDryRun({ kind, metadata }: JsonObject): boolean {
  return kind === "Namespace" || member(metadata, "finalizers") !== undefined;
}

/** Starting kubectl costs more than all the rest, so it gets as many objects at once as have different names. */
function inRounds(examples: readonly Example[]): Example[][] {
  const rounds: Example[][] = [];
  const uses = new Map<string, number>();
  for (const example of examples) {
    const id = `${example.manifest.kind} ${member(example.manifest.metadata, "name")}`;
    const round = uses.get(id) ?? 0;
    uses.set(id, round + 1);
    (rounds[round] ??= []).push(example);
  }
  return rounds;
}

async function withKubectl(
  cluster: Cluster,
  round: readonly Example[],
  kinds: readonly (KindConstructor | undefined)[],
): Promise<Outcome[]> {
  const apply = (input: string, ...flags: string[]) =>
    cluster.kubectl(["apply", "-f", "-", "--server-side", "--validate=false", `--field-manager=${MANAGER}`, ...flags], {
      input,
    });
  // What cannot be read back afterwards goes alone, and kubectl prints it.
  const alone = round.map(
    ({ manifest }, index) => !kinds[index] || needsDryRun(manifest) || !member(manifest.metadata, "name"),
  );
  const together = await apply(
    round.flatMap(({ document }, index) => (alone[index] ? [] : document.text)).join("\n---\n"),
  );
  return Promise.all(
    round.map(async ({ document, manifest }, index) => {
      if (alone[index]) {
        const { code, stdout, stderr } = await apply(
          document.text,
          "--dry-run=server",
          "--show-managed-fields",
          "-o",
          "json",
        );
        return code === 0 ? { object: JSON.parse(stdout) } : { refusal: stderr };
      }
      const { apiVersion, namespaced, plural } = kinds[index]!;
      const { name, namespace = "default" } = manifest.metadata as Record<string, string>;
      const root = `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}${namespaced ? `/namespaces/${namespace}` : ""}`;
      const { status, body } = await cluster.request("GET", `${root}/${plural}/${encodeURIComponent(name!)}`);
      return status === 200 ? { object: body } : { refusal: together.stderr };
    }),
  );
}

async function withBuilder(
  applier: Applier,
  kind: KindConstructor | undefined,
  { manifest }: Example,
): Promise<Outcome> {
  if (!kind) return { refusal: "no such kind" };
  try {
    return await applier.apply(kind.from(manifest), { dryRun: needsDryRun(manifest) });
  } catch (error) {
    if (error instanceof InvalidConfigError || (error instanceof ApiError && error.status > 0))
      return { refusal: error.message };
    throw error;
  }
}

async function constructorOf(project: Project, { apiVersion, kind }: JsonObject): Promise<KindConstructor | undefined> {
  const folder = apiVersion === "v1" ? "core/v1" : apiVersion;
  const files = [
    project.path(`generated/${folder}/kinds/${kind}.ts`),
    join(PROJECT_ROOT, `generated/${folder}/index.ts`),
  ];
  const file = files.find(existsSync);
  return file && (await import(file))[kind as string];
}

describeOnCluster("example objects, through Kind.from, convert and kubectl", {}, (cluster) => {
  test.each(["gateway-api", "prometheus-operator", "aws"])("%s", async (name) => {
    const examples = await examplesOf(name);
    const crds = crdsFor(name, examples);
    await cluster().installCrds(crds.map(({ crd }) => crd));
    for (const namespace of new Set(examples.map(({ manifest }) => member(manifest.metadata, "namespace")))) {
      if (namespace) await cluster().request("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
    }
    const project = new Project();
    const options = { fieldManager: MANAGER, kubeConfig: cluster().kubeConfig, onWarning: () => {} };
    const applier = createApplier(options);
    onTestFinished(() => applier.close().finally(() => project.remove()));
    expect(await project.cli(crds.map(({ file }) => file))).toMatchObject({ code: 0 });

    const expectSilence = async (kind: KindConstructor, { label, manifest }: Example, live: object) => {
      const restarted = createApplier(options);
      const { outcome } = await restarted.apply(kind.from(manifest), { live }).finally(() => restarted.close());
      expect.soft(outcome, `${label}, from a new process`).toBe(NOT_STORED.test(label) ? "applied" : "skipped");
    };

    const accepted: { example: Example; expectSame(outcome: Outcome): Promise<void> }[] = [];
    for (const round of inRounds(examples)) {
      const kinds = await Promise.all(round.map(({ manifest }) => constructorOf(project, manifest)));
      const settle = async ({ object }: Outcome, index: number): Promise<unknown> => {
        if (!object) return "refused";
        const [kind, { name, namespace }] = [kinds[index], object.metadata];
        if (kind && !needsDryRun(round[index]!.manifest)) await applier.delete(kind, name, namespace);
        return comparable(object);
      };
      const theirs = await withKubectl(cluster(), round, kinds);
      const wanted = await Promise.all(theirs.map(settle));
      for (const [index, example] of round.entries()) {
        const ours = await withBuilder(applier, kinds[index], example);
        const label = `${example.label}: ${ours.refusal ?? theirs[index]!.refusal ?? ""}`;
        // A dry-run create has no version, and gives nothing to apply to again.
        if (ours.object?.metadata.resourceVersion) await expectSilence(kinds[index]!, example, ours.object);
        expect.soft(await settle(ours, index), label).toEqual(wanted[index]);
        const expectSame = async (outcome: Outcome) =>
          expect.soft(await settle(outcome, index), `${example.label}, converted`).toEqual(wanted[index]);
        if (theirs[index]!.object) accepted.push({ example, expectSame });
      }
    }
    console.log(`${name}: ${examples.length} objects, of which kubectl applied ${accepted.length}.`);
    expect(accepted.length).toBeGreaterThan(examples.length / 2);

    // What kubectl applied must also convert to typed code that compiles and gives the same object.
    const input = accepted.map(({ example }) => example.document.text).join("\n---\n");
    const converted = await project.cli(["convert", "-", "--schemas", ...crds.map(({ file }) => file)], { input });
    expect(converted.code, converted.stderr).toBe(0);
    expect(converted.stderr).not.toContain("No schema");
    project.write({ "objects.ts": converted.stdout });
    const builders = Object.values(await compiledExports(project, "objects.ts"));
    expect(builders).toHaveLength(accepted.length);
    for (const [index, { example, expectSame }] of accepted.entries()) {
      await expectSame((await applier.apply(builders[index]!, { dryRun: needsDryRun(example.manifest) })) as Outcome);
    }
  });
});
