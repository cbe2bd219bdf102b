import { randomUUID } from "node:crypto";
import { after } from "gen-applyconfig";
import { createOperator, TerminalError } from "gen-applyconfig/controller";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, PersistentVolumeClaim, Secret } from "gen-applyconfig/k8s/core/v1";
import type { FakeCluster, SimulationOptions } from "gen-applyconfig/testing";
import { App, claim, deployment, kindNamed, page, rollOut, setStatus } from "./app.js";

export const Part = kindNamed("Part");
export const Monitor = kindNamed("Monitor");
export const KINDS = [App, Part, ConfigMap, Deployment, Job, PersistentVolumeClaim];

/** A provider of host names, which takes a while to drop one, and tells of those that it loses. */
export class Dns {
  readonly hosts = new Set<string>();
  readonly #dropping = new Map<string, number>();
  onLoss = (name: string): unknown => name;

  add(name: string) {
    this.#dropping.delete(name);
    this.hosts.add(name);
  }

  /** Says whether it is gone. */
  drop(name: string) {
    if (!this.#dropping.has(name)) this.#dropping.set(name, Date.now());
    if (Date.now() - this.#dropping.get(name)! >= 2000) this.hosts.delete(name);
    return !this.hosts.has(name);
  }

  lose(name: string) {
    this.hosts.delete(name);
    this.onLoss(name);
  }
}

function migration(name: string, image: string) {
  return Job(name).withSpec({ template: { spec: { restartPolicy: "Never", containers: [{ name: "main", image }] } } });
}

export function playKubelet(cluster: FakeCluster) {
  rollOut(cluster);
  for (const job of cluster.list(Job)) {
    if (job.status?.succeeded) continue;
    const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => ({ type, status: "True" }));
    const now = new Date().toISOString();
    cluster.update(job, { status: { succeeded: 1, startTime: now, completionTime: now, conditions } });
  }
}

/** Each field of an App's spec turns one feature on. */
export function everyFeature(options: SimulationOptions, dns: Dns) {
  const operator = createOperator({
    fieldManager: "app-operator",
    optional: [Monitor],
    server: { port: 0, host: "127.0.0.1" },
    ...options,
  });

  const apps = operator.control(App, {
    owns: [ConfigMap, Secret, Deployment, Job, PersistentVolumeClaim, Part, Monitor],
    reads: [Secret],
    conditions: true,
    labelSelector: "!paused",
    resync: 600_000,
    concurrency: 2,
    timeout: 120_000,
    finalizer: {
      name: "example.com/host",
      cleanUp: ({ metadata }) => (dns.drop(metadata.name) ? undefined : { requeueAfter: 1000 }),
    },
    async reconcile(owner, context) {
      const { metadata, spec } = owner;
      const { name } = metadata;
      if (spec.invalid) throw new TerminalError("The spec is invalid.");
      const token = spec.token && (await context.get(Secret, spec.token));
      const shared = spec.selector ? await context.list(Secret, "prod", { labelSelector: spec.selector }) : [];
      const limits = spec.limits && (await context.get(ConfigMap, "limits"));
      const inputs = { token: token?.data?.token?.length, shared: shared.length, limits: limits?.data?.pods };
      if (spec.host) dns.add(name);
      const isSettled = spec.host || dns.drop(name);

      const server = spec.image && deployment(name, spec.image);
      const { pruned } = await context.applyChildren(
        [
          spec.text && page(name, { text: spec.text, inputs: JSON.stringify(inputs) }),
          spec.password && Secret(`${name}-password`).withStringData({ password: randomUUID() }),
          spec.size && claim(name, spec.size),
          spec.mirror && ConfigMap(name, spec.mirror).withData({ of: name }),
          spec.part && Part(name).withSpec({ text: spec.part }),
          spec.monitor && Monitor(name).withSpec({ path: spec.monitor }),
          server,
          spec.migrate && after([server], migration(name, spec.image)),
        ],
        { createOnly: ({ kind }) => kind === "Secret", recreate: ({ kind }) => kind === "Job", wait: spec.wait },
      );
      for (const { kind } of pruned) context.record({ reason: "Deleted", message: `Deleted the ${kind}.` });
      if (spec.entry) await context.apply(page("index", { [name]: spec.entry }), { fieldManager: `index-${name}` });

      const part = spec.part && (await context.get(Part, name));
      await setStatus(owner, context, { inputs, part: part?.status?.text });
      context.log.info({ causes: context.causes }, "reconciled");
      return isSettled ? undefined : { requeueAfter: 1000 };
    },
  });
  apps.watches(ConfigMap, (_, all) => all(), { labelSelector: "limits" });
  dns.onLoss = (name) => apps.enqueue({ name, namespace: "prod" });

  operator.control(Part, {
    owns: [ConfigMap],
    async reconcile({ metadata: { name, namespace }, spec }, context) {
      await context.applyChildren([page(`${name}-part`, { text: spec.text })]);
      await context.apply(Part(name, namespace).withLabels({ seen: "yes" }));
      await context.applyStatus(Part.status(name, namespace).withStatus({ text: spec.text }));
    },
  });
  return operator;
}
