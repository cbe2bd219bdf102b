import { expect, onTestFinished } from "vitest";
import { isList, isObject, jsonEqual, member, type Json, type JsonObject } from "../../src/base/json.js";
import { goTypeOf, storedForm } from "../../src/built-ins/stored-form.js";
import { serveReviews } from "../scenarios/webhook.js";
import type { World } from "../scenarios/world.js";
import { waitFor } from "../support/wait-for.js";
import { Probes, type Definition } from "./probes.js";

const HOOKS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
/** The version from which the table was made. It knows all that this one defaults and drops. */
const COMPLETE_AT = 34;

/** What the table leaves out. That costs an apply at worst, and excuses no wrong entry. */
const NOT_MODELLED = [
  /^Pod \.spec\./, // Admission comes before the webhook.
  /^Node \.spec\.taints/,
  /^Service \.spec\.sessionAffinityConfig/, // It is dropped unless the affinity is ClientIP.
  /^CustomResourceDefinition \.spec\.conversion\.webhook/, // An empty one is dropped.
  /^HorizontalPodAutoscaler \.spec\.targetCPUUtilizationPercentage/, // In v1, it depends on annotations.
  /\.timeAdded:/,
];

/** A server stamps some fields with the present second, which two requests need not share. No probe holds a time. */
function undated(object: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(object).replace(/"\d{4}-\d\d-\d\dT[\d:]{8}Z"/g, '"now"'));
}

/** Gives what a server makes of an object. A webhook sees that before validation does, so the object need not be valid. */
async function installEcho(world: World) {
  const seen = new Map<string, JsonObject>();
  const clientConfig = await serveReviews(({ object }) => {
    seen.set(object.metadata.name, undated(object));
    return { allowed: false };
  });
  const labels = { echo: world.ns };
  const rules = [{ apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: ["CREATE"] }];
  const hook = { name: "echo.example.com", clientConfig, rules, objectSelector: { matchLabels: labels } };
  const webhooks = [{ ...hook, admissionReviewVersions: ["v1"], sideEffects: "None", timeoutSeconds: 30 }];
  await world.must("POST", HOOKS, { metadata: { name: world.ns }, webhooks });
  onTestFinished(async () => void (await world.must("DELETE", `${HOOKS}/${world.ns}`)));

  let count = 0;
  const echo = async (collection: string, object: JsonObject) => {
    const name = `probe-${count++}`;
    const { text } = await world.raw("POST", `${collection}?dryRun=All`, { ...object, metadata: { name, labels } });
    return seen.get(name) ?? text;
  };
  await waitFor("the webhook", async () => isObject(await echo(`/api/v1/namespaces/${world.ns}/configmaps`, {})));
  return echo;
}

/** Each place where two objects differ, outside their own metadata. Storage turns `[]` into `null`, and that is absence. */
export function differences(ours: Json | undefined, theirs: Json | undefined, path = ""): string[] {
  const isAbsent = (value: Json | undefined) => jsonEqual(value ?? [], []);
  if (path === ".metadata" || jsonEqual(ours, theirs) || (isAbsent(ours) && isAbsent(theirs))) return [];
  if (isList(ours) && isList(theirs) && ours.length === theirs.length)
    return ours.flatMap((item, index) => differences(item, theirs[index], `${path}[${index}]`));
  if (!isObject(ours) || !isObject(theirs)) return [`${path}: ${JSON.stringify(ours)}, not ${JSON.stringify(theirs)}`];
  return Object.keys({ ...ours, ...theirs }).flatMap((key) => differences(ours[key], theirs[key], `${path}.${key}`));
}

/** Has a server judge the table, for each kind that it serves and shows to webhooks. */
export async function checkTable(world: World): Promise<void> {
  const echo = await installEcho(world);
  const { definitions, paths } = await world.must("GET", "/openapi/v2");
  const probes = new Probes(definitions);
  const faults = new Set<string>();
  let tried = 0;
  // Admission changes a Pod, so a template comes first and takes the pod's spec.
  const collections = Object.keys(paths).sort((a, b) => +b.endsWith("/podtemplates") - +a.endsWith("/podtemplates"));
  for (const path of collections) {
    const gvk = paths[path].post?.["x-kubernetes-group-version-kind"];
    if (!gvk || path.includes("{name}") || gvk.group === "admissionregistration.k8s.io") continue;
    const identity = { apiVersion: gvk.group ? `${gvk.group}/${gvk.version}` : gvk.version, kind: gvk.kind };
    const type = goTypeOf(identity);
    if (!type) continue;
    const definition = Object.values<Definition>(definitions).find((it) =>
      it["x-kubernetes-group-version-kind"]?.some((other) => jsonEqual(other, gvk)),
    );
    const collection = path.replace("{namespace}", world.ns);
    const check = async (probe: JsonObject) => {
      const sent = { ...probe, ...identity };
      const predicted = storedForm(sent, world.minor);
      const [real, realOfPredicted] = await Promise.all([echo(collection, sent), echo(collection, predicted)]);
      if (!isObject(real) || !isObject(realOfPredicted))
        return void faults.add(`${gvk.kind} is refused: ${isObject(real) ? realOfPredicted : real}`);
      tried++;
      // A skip is right as long as the server cannot tell an object from its predicted form.
      for (const wrong of differences(realOfPredicted, real)) faults.add(`Wrong: ${gvk.kind} ${wrong}`);
      for (const gap of world.minor === COMPLETE_AT ? differences(predicted, real) : [])
        if (!NOT_MODELLED.some((known) => known.test(`${gvk.kind} ${gap}`))) faults.add(`Missing: ${gvk.kind} ${gap}`);
    };
    const extra = member(DEPENDENT, gvk.kind) as JsonObject[] | undefined;
    await Promise.all([...probes.of(definition!, type), ...(extra ?? [])].map(check));
  }
  expect([...faults]).toEqual([]);
  expect(tried).toBeGreaterThan(200);
}

const specs = (...list: JsonObject[]) => list.map((spec) => ({ spec }));
const each = (field: string, ...values: Json[]) => values.map((value) => ({ [field]: value }));
const DIGEST = `@sha256:${"a".repeat(64)}`;
const images = ["web", "web:1", "web:latest", "a.b:5000/c/d", "a.b:5000/c:v1.2", `web${DIGEST}`, `web:latest${DIGEST}`];
const limits = { max: { cpu: "4", memory: "4Gi" }, default: { cpu: "2" }, min: { cpu: "1", "ephemeral-storage": "1" } };
const strategies = (field: string, other: string) => specs(...each(field, ...each("type", "RollingUpdate", other)));

/** Probes for the defaults that depend on another field's value. */
const DEPENDENT: JsonObject = {
  PodTemplate: specs(
    { containers: each("image", ...images) },
    { serviceAccount: "old" },
    { serviceAccountName: "new" },
    { serviceAccountName: "new", serviceAccount: "old" },
  ).map((template) => ({ template })),
  Service: specs(
    ...each("type", "NodePort", "LoadBalancer", "ExternalName"),
    { sessionAffinity: "ClientIP" },
    { ports: each("port", 80) },
  ),
  LimitRange: specs({ limits: ["Container", "Pod"].map((type) => ({ type, ...limits })) }),
  Deployment: strategies("strategy", "Recreate"),
  DaemonSet: strategies("updateStrategy", "OnDelete"),
  StatefulSet: strategies("updateStrategy", "OnDelete"),
  Job: specs({ parallelism: 2 }, { completions: 2 }),
  NetworkPolicy: specs({ egress: [{}] }),
  RoleBinding: [{ subjects: each("kind", "User", "Group", "ServiceAccount") }],
  CustomResourceDefinition: specs({ names: { kind: "Widget" } }),
  ResourceClaim: specs({ devices: { requests: [{ exactly: { allocationMode: "All" } }] } }),
};
