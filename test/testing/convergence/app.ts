// What the tests' operators have in common: a kind with a free-form spec, and small valid children.
import { Deployment, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, PersistentVolumeClaim, Pod, Service } from "gen-applyconfig/k8s/core/v1";
import { Ingress } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { PodDisruptionBudget } from "gen-applyconfig/k8s/policy/v1";
import { createOperator } from "gen-applyconfig/controller";
import type { ControllerOptions, ReconcileContext, ReconcileResult } from "gen-applyconfig/controller";
import { checkConvergence, ConvergenceError } from "gen-applyconfig/testing";
import type { ConvergenceOptions, FakeCluster } from "gen-applyconfig/testing";
import { kindConstructor } from "../../../src/builder/kind-constructor.js";
import type { ClusterObject, KindConstructor } from "../../../src/builder/resource-types.js";
import { readCrd } from "../../../src/openapi/read-crd.js";
import type { UntypedKind } from "../../../src/runtime/helpers/untyped-kind.js";

// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Loose = Record<string, any>;
export type App = ClusterObject & { spec: Loose; status?: Loose };
export type Context = ReconcileContext<App>;
type LooseKind = KindConstructor<App, never> & Pick<UntypedKind, "status"> & UntypedKind;

export function crdOf(kind: string) {
  const text = { type: "string" };
  const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const observedGeneration = { type: "integer" };
  const condition = { type: text, status: text, reason: text, message: text, lastTransitionTime: text };
  const conditions = {
    type: "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["type"],
    items: { type: "object", required: ["type"], properties: { ...condition, observedGeneration } },
  };
  const properties = { spec: open, status: { ...open, properties: { conditions, observedGeneration } } };
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", properties } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

export const kindNamed = (name: string) => kindConstructor<LooseKind>(readCrd(crdOf(name))[0]!);
export const App = kindNamed("App");

export const app = (spec: object = {}, name = "a") => App(name, "prod").withSpec(spec);
export const remove = (config: Parameters<FakeCluster["delete"]>[0]) => (cluster: FakeCluster) =>
  cluster.delete(config);
export const page = (name: string, data: Record<string, string>) => ConfigMap(name, "prod").withData(data);

export function setStatus({ metadata }: App, context: Pick<Context, "applyStatus">, status: object) {
  return context.applyStatus(App.status(metadata.name, "prod").withStatus(status));
}

export function claim(name: string, storage = "1Gi") {
  return PersistentVolumeClaim(name, "prod").withSpec({
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage } },
  });
}

function workload(name: string, image: string) {
  const labels = { app: name };
  return {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "main", image }] } },
  };
}

export const pod = (name: string, image = "app:1") => Pod(name, "prod").withSpec(workload(name, image).template.spec);
export const deployment = (name: string, image = "app:1") => Deployment(name, "prod").withSpec(workload(name, image));
export const statefulSet = (name: string, replicas = 1, image = "app:1") =>
  StatefulSet(name, "prod").withSpec({ ...workload(name, image), replicas, serviceName: name });

/** Makes each Deployment ready, unless its image is called `broken`. */
export function rollOut(cluster: FakeCluster) {
  for (const live of cluster.list(Deployment)) {
    if (live.status?.observedGeneration === live.metadata.generation) continue;
    const ready = live.spec?.template.spec?.containers[0]?.image === "broken" ? 0 : 1;
    const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: ready, availableReplicas: ready };
    const conditions = [
      { type: "Available", status: ready ? "True" : "False" },
      { type: "Progressing", status: "True", reason: ready ? "NewReplicaSetAvailable" : "ReplicaSetUpdated" },
    ];
    cluster.update(live, { status: { observedGeneration: live.metadata.generation, ...counts, conditions } });
  }
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Scenario = ConvergenceOptions<any>;

type Reconcile<Outside> = (app: App, context: Context, outside: Outside) => unknown;

/** The options of a check and of its controller, in one. */
export interface Setup<Outside>
  extends Omit<ConvergenceOptions<Outside>, "operator">, Pick<ControllerOptions<App>, "owns" | "reads" | "conditions"> {
  /** Kinds that are cached whole, and whose changes wake every App. */
  readonly watches?: ControllerOptions<App>["owns"];
  /** Default: false, which saves runs. */
  readonly leaderElection?: boolean;
  readonly reconcile: Reconcile<Outside>;
  readonly cleanUp?: Reconcile<Outside>;
}

/** It tries only single faults, unless it is given `runs`. */
export function scenario<Outside>(setup: Setup<Outside>): Scenario {
  const { owns, reads, watches = [], conditions, leaderElection = false, reconcile, cleanUp, ...rest } = setup;
  const controller = (outside: Outside): ControllerOptions<App> => ({
    owns,
    reads,
    conditions,
    finalizer: cleanUp && {
      name: "example.com/a",
      cleanUp: (app, context) => cleanUp(app, context as Context, outside),
    },
    async reconcile(app, context) {
      const { requeueAfter } = ((await reconcile(app, context, outside)) ?? {}) as ReconcileResult;
      return { requeueAfter };
    },
  });
  return {
    kinds: [App, ConfigMap, Deployment, Ingress, PersistentVolumeClaim, Pod, PodDisruptionBudget, Service, StatefulSet],
    operator(options, outside) {
      const operator = createOperator({ fieldManager: "app-operator", leaderElection, ...options });
      const apps = operator.control(App, controller(outside));
      for (const kind of watches) apps.watches(kind, (_, all) => all());
      return operator;
    },
    runs: 0,
    ...rest,
  };
}

/** The error with which a check rejects. */
export async function failureOf(options: Scenario): Promise<ConvergenceError> {
  const outcome = await checkConvergence(options).catch((error: unknown) => error);
  if (outcome instanceof ConvergenceError) return outcome;
  throw outcome instanceof Error ? outcome : new Error(`All ${outcome} runs have passed.`);
}
