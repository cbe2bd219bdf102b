import { Deployment, StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { ConfigMap, LimitRange, Namespace, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { ClusterRole, Role } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import { ENVIRONMENT } from "../../src/base/environment.js";
import { systemRandom } from "../../src/base/random.js";
import { collectionPath, objectPath } from "../../src/http/resource-path.js";
import {
  ApplyAllError,
  createApplier,
  owners,
  type ApplierOptions,
  type KindConstructor,
  type Transport,
} from "../../src/index.js";
import { createFakeCluster } from "../../src/testing.js";
import type { Cluster } from "../support/cluster.js";
import type { RawReply } from "../support/raw-request.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { crds } from "./kinds.js";

type AnyKind = KindConstructor<unknown, unknown>;

/** A namespace on a real or a fake cluster, and the other clients that act in it. */
export class World {
  /** What the appliers have sent, as in `PATCH /api/v1/…`. */
  readonly requests: string[] = [];
  /** What the appliers have warned of. */
  readonly warnings: string[] = [];
  readonly ns: string;
  readonly minor: number;
  readonly transport: Transport;
  /** Undefined on the fake. */
  readonly cluster: Cluster | undefined;

  private constructor(ns: string, transport: Transport, cluster?: Cluster) {
    this.ns = ns;
    this.transport = transport;
    this.cluster = cluster;
    this.minor = Number(cluster?.version.split(".")[1] ?? 34);
  }

  static async on(cluster: Cluster): Promise<World> {
    const transport: Transport = {
      async request({ method, path, body, headers }) {
        const { status, text } = await cluster.request(method, path, body, headers["content-type"]);
        return { status, headers: {}, body: text };
      },
    };
    return new World(await cluster.createNamespace(), transport, cluster);
  }

  static async onFake(): Promise<World> {
    const core = [ConfigMap, LimitRange, Namespace, Secret, Service];
    const kinds = [...core, Deployment, StatefulSet, Lease, NetworkPolicy, Role, ClusterRole];
    const world = new World("prod", createFakeCluster({ kinds, requireNamespaces: true }));
    await world.create(Namespace, { metadata: { name: "prod" } });
    await world.installCrds(crds);
    return world;
  }

  applier(fieldManager: string, options: Partial<ApplierOptions> = {}) {
    return closedAfterTest(
      createApplier({
        fieldManager,
        ...(this.cluster && !options.transport
          ? { kubeConfig: this.cluster.kubeConfig }
          : { transport: this.transport }),
        onEvent: (event) => void (event.type === "request" && this.requests.push(`${event.method} ${event.path}`)),
        onWarning: (message) => void this.warnings.push(message),
        ...impatient(() => this.warnings.filter((text) => text.startsWith("Waiting for another run")).length),
        ...options,
      }),
    );
  }

  /** The requests that appliers send during `act`. */
  async sentDuring(act: () => Promise<unknown>): Promise<string[]> {
    const start = this.requests.length;
    await act();
    return this.requests.slice(start);
  }

  async writesDuring(act: () => Promise<unknown>): Promise<string[]> {
    return (await this.sentDuring(act)).filter((request) => !request.startsWith("GET"));
  }

  async installCrds(definitions: readonly { metadata: { name: string } }[]): Promise<void> {
    if (this.cluster) return this.cluster.installCrds(definitions);
    for (const crd of definitions) {
      const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}?fieldManager=admin`;
      await this.must("PATCH", path, crd, "application/apply-patch+yaml");
    }
  }

  path(kind: AnyKind, name?: string, subresource?: string): string {
    const { apiVersion, plural, namespaced } = kind;
    const collection = { apiVersion, plural, namespace: namespaced ? this.ns : undefined };
    return name === undefined ? collectionPath(collection) : objectPath({ ...collection, name, subresource });
  }

  async raw(method: string, path: string, body?: object, type = "application/json"): Promise<RawReply> {
    const request = { method: method as "GET", path, headers: { "content-type": type } };
    const { status, body: text } = await this.transport.request({ ...request, body: body && JSON.stringify(body) });
    return { status, text, body: text.startsWith("{") ? JSON.parse(text) : text };
  }

  async must(...request: Parameters<World["raw"]>) {
    const reply = await this.raw(...request);
    expect(reply.status, reply.text).toBeLessThan(300);
    return reply.body;
  }

  async read(kind: AnyKind, name: string) {
    const { status, body } = await this.raw("GET", this.path(kind, name));
    return status === 404 ? undefined : body;
  }

  create(kind: AnyKind, object: object, manager = "someone") {
    const { apiVersion, kind: name } = kind;
    return this.must("POST", `${this.path(kind)}?fieldManager=${manager}`, { apiVersion, kind: name, ...object });
  }

  /** A merge patch by another client. */
  update(kind: AnyKind, name: string, patch: object, manager = "someone", subresource?: string) {
    const path = `${this.path(kind, name, subresource)}?fieldManager=${manager}`;
    return this.must("PATCH", path, patch, "application/merge-patch+json");
  }

  remove(kind: AnyKind, name: string) {
    return this.must("DELETE", this.path(kind, name));
  }

  /** A Deployment that says nothing of replicas. */
  web(image = "web:1", name = "web") {
    return Deployment(name, this.ns).withSpec({
      selector: { matchLabels: { app: "web" } },
      template: { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "app", image }] } },
    });
  }
}

/** A clock that skips the wait for a crashed run's lock. `waits` counts the times that an applier has begun one. */
export function impatient(waits: () => number) {
  const clock = { ...systemClock, now: () => systemClock.now() + 30_000 * waits() };
  return { [ENVIRONMENT]: { clock, random: systemRandom } };
}

/** What `applyAll` or `deleteSet` did, whether it threw or not. */
export function resultOf<Result>(call: Promise<Result>): Promise<Result> {
  return call.catch((error: unknown) =>
    error instanceof ApplyAllError ? (error.result as Result) : Promise.reject(error),
  );
}

export interface Scenario {
  /** The table in docs/server-versions.md has a row for each. */
  readonly topic: string;
  readonly title: string;
  /** Below this minor version it is refused with `UnsupportedServerError`. Default: 21. */
  readonly since?: number;
  /** It needs something that the fake does not model, such as a webhook or built-in defaults. */
  readonly realOnly?: true;
  readonly run: (world: World) => Promise<void>;
}

/** The paths that a manager owns. */
export function ownedBy(object: object, manager: string): string[] {
  return owners(object)
    .filter((field) => field.owners.some((owner) => owner.manager === manager))
    .map((field) => field.path);
}

export function managersOf(object: { metadata: { managedFields?: { manager?: string; operation?: string }[] } }) {
  return (object.metadata.managedFields ?? []).map((entry) => `${entry.manager} ${entry.operation}`).sort();
}

/** The error that a call rejects with. A refusal of the server's version passes through, to be judged by the runner. */
export async function failureOf(call: Promise<unknown>) {
  const error = await call.then(
    () => expect.unreachable("The call was expected to fail."),
    (reason) => reason,
  );
  if (error.name === "UnsupportedServerError") throw error;
  return error;
}
