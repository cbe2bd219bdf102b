import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Pod, Secret } from "gen-applyconfig/k8s/core/v1";
import { NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { beforeAll, expect, test } from "vitest";
import { kindConstructor } from "../../src/builder/kind-constructor.js";
import { createApplier, unstructured, type KindConstructor } from "../../src/index.js";
import { readCrd } from "../../src/openapi/read-crd.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { object, sampleCrd, text } from "../support/sample-crds.js";
import { warningsOf } from "./warnings.js";

const preserves = { "x-kubernetes-preserve-unknown-fields": true };
const mapOf = (values: object) => ({ type: "object", additionalProperties: values });
const listOf = (items: object) => ({ type: "array", items });
const crd = sampleCrd("Sample", {
  map: mapOf(text),
  defaultedMap: mapOf({ ...text, default: "z" }),
  freeMap: mapOf(preserves),
  list: listOf(text),
  defaultedList: listOf({ ...text, default: "z" }),
  closed: object({ a: text }),
  bare: { type: "object" },
  open: object({ typed: object({ a: text, items: listOf(object({ b: text })) }) }, preserves),
});
const Sample: KindConstructor = kindConstructor(readCrd(crd)[0]!);

const pod = (container: object, spec: object = {}) => ({
  spec: { containers: [{ name: "app", image: "app:1", ...container }], ...spec },
});
const manifestOf = ({ apiVersion, kind }: KindConstructor, name: string, body: { metadata?: object }) => ({
  apiVersion,
  kind,
  ...body,
  metadata: { name, ...body.metadata },
});

const stored: [string, KindConstructor, object][] = [
  ["a null in a selector", NetworkPolicy, { spec: { podSelector: { matchLabels: { trusted: null } } } }],
  ["a null rule", NetworkPolicy, { spec: { podSelector: {}, ingress: [null] } }],
  ["null data", ConfigMap, { data: { a: null }, binaryData: { b: null } }],
  ["null stringData", Secret, { stringData: { a: null }, data: { b: null } }],
  ["null labels and annotations", Sample, { metadata: { labels: { a: null }, annotations: { b: null } } }],
  ["a null argument and quantity", Pod, pod({ args: ["a", null], resources: { limits: { cpu: null } } })],
  ["a null number in a list", Pod, pod({}, { securityContext: { supplementalGroups: [null] } })],
  ["null fields", Pod, pod({ env: [{ name: "A", value: null }], livenessProbe: null })],
  ["a null emptyDir", Pod, pod({}, { volumes: [{ name: "v", emptyDir: null }] })],
  ["that beside a source", Pod, pod({}, { volumes: [{ name: "v", emptyDir: null, secret: { secretName: "s" } }] })],
  ["a null API group", ClusterRole, { rules: [{ apiGroups: [null], resources: ["pods"], verbs: ["get"] }] }],
  ["a namespace on a cluster-scoped kind", ClusterRole, { metadata: { namespace: "default" } }],
  ["an empty namespace", ConfigMap, { metadata: { namespace: "" } }],
  ["stray metadata", Sample, { metadata: { generation: 5, creationTimestamp: "2020-01-01T00:00:00Z" } }],
  ["nulls that have a default", Sample, { spec: { defaultedMap: { a: null }, defaultedList: [null] } }],
  ["a null in a free-form map", Sample, { spec: { freeMap: { a: null, b: 1 } } }],
  ["unknown fields below an open object", Sample, { spec: { open: { x: 1, typed: { y: 1, items: [{ z: 1 }] } } } }],
  ["an unknown field of an object that has none", Sample, { spec: { bare: { x: 1 } } }],
];

const refused: [string, KindConstructor, object][] = [
  ["spec.map.a", Sample, { spec: { map: { a: null } } }],
  ["spec.list[0]", Sample, { spec: { list: [null] } }],
  ["spec.closed.x", Sample, { spec: { closed: { x: 1 } } }],
  ["metadata.finalizers[0]", Sample, { metadata: { finalizers: [null] } }],
  ['spec.containers[name="app"].env[0]', Pod, pod({ env: [null] })],
];

test("a field that a server would prune is left out with a warning", () => {
  const manifest = manifestOf(Sample, "a", { spec: { open: { typed: { a: "1", typo: "2" } } } } as object);
  expect(warningsOf(() => Sample.from(manifest))).toEqual([expect.stringMatching(/^spec.open.typed.typo: unknown/)]);
  expect(Sample.from(manifest).toJSON()).toHaveProperty("spec", { open: { typed: { a: "1" } } });
});

describeOnCluster("a manifest", {}, (cluster) => {
  beforeAll(() => cluster().installCrds([crd]));
  const applier = () => createApplier({ fieldManager: "app", kubeConfig: cluster().kubeConfig });
  const kubectl = (manifest: object) =>
    cluster().kubectl("apply --server-side --dry-run=server -o json -f -".split(" "), {
      input: JSON.stringify(manifest),
    });
  const comparable = ({ metadata, status, ...rest }: { metadata: object; status?: unknown }) => ({
    ...rest,
    metadata: { ...metadata, uid: 0, creationTimestamp: 0, managedFields: 0, resourceVersion: 0 },
  });

  test.for(stored)("with %s is stored as kubectl stores it", async ([, kind, body]) => {
    const manifest = manifestOf(kind, "same", body);
    const { stdout, stderr } = await kubectl(manifest);
    expect(stderr).toBe("");
    warningsOf(() => kind.from(manifest));
    for (const config of [kind.from(manifest), unstructured(manifest)]) {
      const { object: result } = await applier().apply(config, { dryRun: true });
      expect(comparable(result)).toEqual(comparable(JSON.parse(stdout)));
    }
  });

  test.for(refused)("is refused at %s, as by the server", async ([path, kind, body]) => {
    const manifest = manifestOf(kind, "refused", body);
    expect((await kubectl(manifest)).code).toBe(1);
    expect(() => kind.from(manifest)).toThrow(expect.objectContaining({ path }));
  });

  test("owns a null emptyDir, so that the volume can change its source", async () => {
    const withVolume = (source: object) => {
      const template = { metadata: { labels: { a: "b" } }, ...pod({}, { volumes: [{ name: "v", ...source }] }) };
      return Deployment.from({ metadata: { name: "web" }, spec: { selector: { matchLabels: { a: "b" } }, template } });
    };
    await applier().apply(withVolume({ emptyDir: null }));
    const { object: changed } = await applier().apply(withVolume({ configMap: { name: "c" } }));
    expect(Object.keys(changed.spec!.template.spec!.volumes![0]!)).toEqual(["name", "configMap"]);
  });
});
