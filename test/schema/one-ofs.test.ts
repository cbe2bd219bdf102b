import { DeploymentStrategy } from "gen-applyconfig/k8s/apps/v1";
import { Container, EnvVar, PodSpec, Probe } from "gen-applyconfig/k8s/core/v1";
import { PodDisruptionBudgetSpec } from "gen-applyconfig/k8s/policy/v1";
import { beforeAll, expect, test } from "vitest";
import { createApplier } from "../../src/index.js";
import { BUILT_IN_ONE_OFS, unversionedName } from "../../src/schema/built-in-one-ofs.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { CONTEXTS, NOT_ONE_OFS, SAMPLES } from "./one-of-cases.js";

const valueFrom = { secretKeyRef: { name: "s", key: "k" } };
const [exec, httpGet] = [{ command: ["true"] }, { port: 80 }];

test.for<[string, { toJSON(): unknown }, object]>([
  [
    "an item",
    Container().withEnv({ name: "A", value: "1" }).withEnv({ name: "A", valueFrom }),
    { env: [{ name: "A", valueFrom }] },
  ],
  [
    "a merge",
    Container({ livenessProbe: { httpGet, periodSeconds: 1 } }).merge({ livenessProbe: { exec } }),
    { livenessProbe: { periodSeconds: 1, exec } },
  ],
  [
    "a setter",
    Probe()
      .withHttpGet(httpGet)
      .withExec((action) => action.withCommand(["true"])),
    { exec },
  ],
  [
    "an empty object",
    PodSpec().withVolumes({ name: "v", secret: {} }, { name: "v", emptyDir: {} }),
    { volumes: [{ name: "v", emptyDir: {} }] },
  ],
  ["a zero", PodDisruptionBudgetSpec().withMinAvailable(1).withMaxUnavailable(0), { maxUnavailable: 0 }],
  ["a type", DeploymentStrategy({ rollingUpdate: { maxSurge: 1 } }).withType("Recreate"), { type: "Recreate" }],
  [
    "the field that a type excludes",
    DeploymentStrategy({ type: "Recreate" }).withRollingUpdate({}),
    { rollingUpdate: {} },
  ],
])("%s drops the other choice", ([, builder, wanted]) => expect(builder.toJSON()).toStrictEqual(wanted));

test("what a server accepts stays", () => {
  expect(EnvVar({ valueFrom }).withValue("").withValue(undefined).toJSON()).toStrictEqual({ valueFrom, value: "" });
  expect(DeploymentStrategy({ rollingUpdate: {} }).withType("RollingUpdate").toJSON()).toHaveProperty("rollingUpdate");
});

interface Node {
  $ref?: string;
  type?: string;
  description?: string;
  items?: Node;
  additionalProperties?: Node;
  properties?: Record<string, Node>;
  "x-kubernetes-unions"?: unknown;
}

/** A type, and how to make an object of a kind that holds it. */
interface Host {
  readonly definition: string;
  readonly url: string;
  readonly wrap: (value: object) => object;
}

const SPEAKS_OF_A_CHOICE =
  /exactly one|mutually.exclusive|only one of|at most one|one and only|not both|neither of the other|present only if|only be set if/i;
const SPEAKS_OF_A_CLASH = /Forbidden|more than|only|(exactly|most) one|mutually|both|(may|must|can) ?not|be unset/i;
const everything = ["--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"];

describeOnCluster("the table of one-ofs", { version: "1.34.3", apiServerArgs: everything }, (cluster) => {
  let definitions: Record<string, Node>;
  const hosts = new Map<string, Host>();
  const nameOf = ({ $ref }: Node) => $ref?.replace("#/definitions/", "");

  beforeAll(async () => {
    const { body } = await cluster().request("GET", "/openapi/v2");
    definitions = body.definitions;
    const queue: Host[] = [];
    for (const [path, { post, get }] of Object.entries<typeof body>(body.paths)) {
      const { group, version, kind } = post?.["x-kubernetes-group-version-kind"] ?? {};
      if (!kind || !get || path.includes("{name}")) continue;
      queue.push({
        definition: nameOf(post.responses[200].schema)!,
        url: `${path.replace("{namespace}", "default")}?dryRun=All`,
        wrap: (value) => ({
          apiVersion: group ? `${group}/${version}` : version,
          kind,
          metadata: { name: "a" },
          ...value,
        }),
      });
    }
    const seen = new Set<string>();
    for (const host of queue) {
      const name = unversionedName(host.definition) ?? host.definition;
      if (seen.has(host.definition)) continue;
      seen.add(host.definition);
      if (!hosts.has(name)) hosts.set(name, host);
      for (const [field, node] of Object.entries(definitions[host.definition]!.properties ?? {})) {
        const definition = nameOf(node.items ?? node.additionalProperties ?? node);
        if (!definition || field === "status") continue;
        const hold = (value: object) => (node.items ? [value] : node.additionalProperties ? { a: value } : value);
        const wrap = (value: object) => host.wrap({ ...CONTEXTS[name]?.(field), [field]: hold(value) });
        queue.push({ definition, url: host.url, wrap });
      }
    }
  });

  function sample(node: Node): unknown {
    if (node.items) return [sample(node.items)];
    const { type } = definitions[nameOf(node) ?? ""] ?? node;
    return { string: node.$ref ? "1" : "a", integer: 1, boolean: true }[type!] ?? {};
  }

  test.for(Object.entries(BUILT_IN_ONE_OFS))("a server refuses each pair of %s", async ([name, oneOfs]) => {
    const { definition, url, wrap } = hosts.get(name)!;
    const properties = definitions[definition]!.properties!;
    // The rest of the object is mostly invalid too, so what counts is a complaint that neither choice draws alone.
    const complaints = async (...choices: string[]): Promise<string[]> => {
      const members = choices
        .map((choice) => choice.split("="))
        .map(([field, value]) => [field, value ?? SAMPLES[field!] ?? sample(properties[field!]!)]);
      const { body } = await cluster().request(
        "POST",
        url,
        wrap({ ...CONTEXTS[name]?.(choices[0]!), ...Object.fromEntries(members) }),
      );
      const causes: { field: string; message: string }[] = body.details?.causes ?? [];
      return causes.map(
        ({ field, message }) => `${field}: ${message.replace(/^(Invalid value: ).*?: (?=[`a-z][^{}]*$)/is, "$1")}`,
      );
    };
    const accepted: string[] = [];
    let pairs = 0;
    for (const all of oneOfs) {
      const choices = all.filter((choice) => choice.split("=")[0]! in properties);
      const alone = await Promise.all(choices.map((choice) => complaints(choice)));
      for (const [i, first] of choices.entries()) {
        for (const [j, second] of choices.entries()) {
          if (j <= i || (first.includes("=") && second.includes("="))) continue;
          // A server forgets to count a PersistentVolume's flexVolume against the sources that it checks earlier.
          if (name === "core.PersistentVolumeSpec" && [first, second].includes("flexVolume")) continue;
          pairs++;
          const added = (await complaints(first, second)).filter(
            (text) => !alone[i]!.includes(text) && !alone[j]!.includes(text),
          );
          if (!added.some((text) => SPEAKS_OF_A_CLASH.test(text))) accepted.push(`${first} and ${second}`);
        }
      }
    }
    expect(pairs).toBeGreaterThan(0);
    expect(accepted).toEqual([]);
  });

  test("each choice is a field of some version of its type, and volumes lack no source", () => {
    const fieldsOf = (name: string) =>
      Object.entries(definitions).flatMap(([definition, { properties = {} }]) =>
        unversionedName(definition) === name ? Object.keys(properties) : [],
      );
    for (const [name, oneOfs] of Object.entries(BUILT_IN_ONE_OFS)) {
      expect(fieldsOf(name), name).toEqual(expect.arrayContaining(oneOfs.flat().map((choice) => choice.split("=")[0])));
    }
    const beside = (name: string) => fieldsOf(name).filter((field) => !BUILT_IN_ONE_OFS[name]!.flat().includes(field));
    expect(
      ["Volume", "VolumeProjection", "EnvVarSource", "LifecycleHandler"].flatMap((name) => beside(`core.${name}`)),
    ).toEqual(["name"]);
  });

  test("each type that a client writes, and whose schema speaks of a choice, is accounted for", () => {
    const speaking = [...hosts].filter(([, { definition }]) => {
      const node = definitions[definition]!;
      const texts = [node, ...Object.values(node.properties ?? {})].map(({ description }) => description ?? "");
      return node["x-kubernetes-unions"] || texts.some((text) => SPEAKS_OF_A_CHOICE.test(text));
    });
    const unlisted = speaking.map(([name]) => name).filter((name) => !(name in BUILT_IN_ONE_OFS));
    expect(unlisted.sort()).toEqual(Object.keys(NOT_ONE_OFS).sort());
  });

  test("a kind that is read from the cluster knows them too", async () => {
    const applier = createApplier({ fieldManager: "app", kubeConfig: cluster().kubeConfig });
    const Budget = await applier.kind("policy/v1", "PodDisruptionBudget");
    const config = Budget("a", "b")
      .withSpec({ minAvailable: 1 })
      .merge({ spec: { maxUnavailable: 1 } });
    expect(config.toJSON().spec).toStrictEqual({ maxUnavailable: 1 });
  });
});
