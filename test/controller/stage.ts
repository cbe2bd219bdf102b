import { randomUUID } from "node:crypto";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, Namespace, PersistentVolumeClaim, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { onTestFinished } from "vitest";
import { childrenOf } from "../../examples/operator/children.js";
import { Website } from "../../examples/operator/generated/web.example.com/v1/index.js";
import { createOperator } from "../../src/controller.js";
import type { Controller, ControllerOptions, OperatorOptions, ReconcileContext } from "../../src/controller.js";
import { createApplier, type Applier, type Transport } from "../../src/index.js";
import { loadManifests } from "../../src/manifests.js";
import { createFakeCluster } from "../../src/testing.js";
import { World } from "../scenarios/world.js";
import type { Cluster } from "../support/cluster.js";
import { waitFor } from "../support/wait-for.js";
import { Link } from "./link.js";

export { Website };
export const CRD = "examples/operator/website.yaml";

/** Times for a leader on a slow server. A stop waits one `retryPeriod` for the Lease's release. */
export const PATIENT = { leaseDuration: 600_000, renewDeadline: 300_000, retryPeriod: 60_000 };
/** For a standby that is to take a released Lease at once. */
export const EAGER = { ...PATIENT, retryPeriod: 100 };

export interface Setup extends Partial<ControllerOptions<Website>> {
  readonly options?: Partial<OperatorOptions>;
  readonly link?: Link;
  /** For a concurrent test, its own. */
  readonly onTestFinished?: typeof onTestFinished;
  readonly watches?: (controller: Controller<Website>) => unknown;
}

/** A ConfigMap, a Deployment, a Service if the site is public, and a status that shows which page is done. */
export async function reconcileSite(site: Website, context: ReconcileContext<Website>) {
  await context.applyChildren(childrenOf(site));
  await reportDone(site, context);
}

export async function reportDone({ metadata, spec }: Website, context: ReconcileContext<Website>) {
  await context.applyStatus(Website.status(metadata.name, metadata.namespace).withStatus({ host: spec.html }));
}

/** Two namespaces on a real or a fake cluster, with Websites, the operators that run them, and an administrator. */
export class Stage {
  readonly ns = `sites-${randomUUID().slice(0, 8)}`;
  readonly far = `${this.ns}-far`;
  /** Its own name for each stage, so that stages on one server do not see each other's children. */
  readonly manager = `${this.ns}-operator`;
  readonly admin: Applier;
  readonly transport: Transport;

  private constructor(transport: Transport) {
    this.transport = transport;
    this.admin = createApplier({ fieldManager: "admin", transport, onWarning: () => {} });
  }

  static async on(cluster?: Cluster): Promise<Stage> {
    const kinds = [ConfigMap, Secret, Service, Deployment, ClusterRole, Job, PersistentVolumeClaim];
    const stage = new Stage(cluster?.transport ?? createFakeCluster({ kinds, requireNamespaces: true }));
    if (!cluster) await stage.admin.applyAll(await loadManifests(CRD));
    await stage.admin.applyAll([Namespace(stage.ns), Namespace(stage.far)]);
    return stage;
  }

  /** The same namespace, for the helpers that take a world. */
  async world(cluster: Cluster): Promise<World> {
    return Object.assign(await World.on(cluster), { ns: this.ns });
  }

  link(headers: Record<string, string> = {}): Link {
    return new Link(this.transport, { "user-agent": this.manager, ...headers });
  }

  operator({
    options,
    link = this.link(),
    watches,
    onTestFinished: atEnd = onTestFinished,
    ...controller
  }: Setup = {}) {
    const errors: Error[] = [];
    const warnings: string[] = [];
    const operator = createOperator({
      fieldManager: this.manager,
      transport: link,
      namespaces: [this.ns, this.far],
      leaderElection: false,
      onError: (error) => errors.push(error),
      onWarning: (warning) => warnings.push(warning),
      ...options,
    });
    const owns = [ConfigMap, Service, Deployment, ClusterRole];
    const made = operator.control(Website, { owns, reconcile: reconcileSite, ...controller });
    watches?.(made);
    atEnd(() => operator.stop({ timeout: 0 }));
    return { ...operator, link, errors, warnings };
  }

  /** Starts an operator, and waits until it has nothing to do. */
  async run(setup?: Setup) {
    const operator = this.operator(setup);
    await operator.start();
    await operator.idle();
    return operator;
  }

  async putSite(name: string, html = "Hello", isPublic = true): Promise<Website> {
    return (await this.admin.apply(Website(name, this.ns).withSpec({ html, public: isPublic }))).object;
  }

  site(name: string) {
    return this.admin.get(Website, name, this.ns);
  }

  page(name: string, namespace = this.ns) {
    return this.admin.get(ConfigMap, name, namespace);
  }

  async done(name: string, html = "Hello"): Promise<void> {
    await waitFor(`${name} to show ${html}`, async () => (await this.site(name))?.status?.host === html);
  }

  async gone(name: string): Promise<void> {
    await waitFor(`${name} to go`, async () => !(await this.site(name)));
  }

  /** Children that an owner reference cannot reach: a ClusterRole, and a ConfigMap in the other namespace. */
  readonly reconcileRemote = async (site: Website, context: ReconcileContext<Website>) => {
    const { name } = site.metadata;
    const page = ConfigMap(name, this.far).withData({ html: site.spec.html });
    await context.applyChildren([ClusterRole(`${this.ns}-${name}`), site.spec.public && page]);
    await reportDone(site, context);
  };

  async remoteChildren(name: string): Promise<string[]> {
    const children = [await this.admin.get(ClusterRole, `${this.ns}-${name}`), await this.page(name, this.far)];
    return children.flatMap((child) => child?.kind ?? []);
  }
}
