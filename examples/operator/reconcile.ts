import { controllerRef, setCondition, type Applier } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { childrenOf } from "./children.js";
import { Website } from "./generated/web.example.com/v1/index.js";

const FINALIZER = "web.example.com/host";

/** Host names live outside the cluster, where garbage collection cannot reach. Hence the finalizer. */
export interface Hosts {
  add(host: string): unknown;
  delete(host: string): unknown;
}

export async function reconcile(applier: Applier, hosts: Hosts, seen: Website): Promise<void> {
  const { name, namespace, uid, deletionTimestamp } = seen.metadata;
  const host = `${name}.${namespace}.example.com`;
  if (deletionTimestamp) {
    await hosts.delete(host);
    await applier.removeFinalizer(seen, FINALIZER);
    return;
  }

  const site = await applier.addFinalizer(seen, FINALIZER);
  await (site.spec.public ? hosts.add(host) : hosts.delete(host));
  const children = await applier.applyAll(childrenOf(site), {
    prune: { applySet: `website-${name}`, namespace, owner: controllerRef(site) },
  });

  const [error] = children.errors;
  const available = Boolean(children.get(Deployment, name)?.status?.availableReplicas);
  const ready = error
    ? { status: false, reason: "ApplyFailed", message: error.message }
    : { status: available, reason: available ? "Available" : "Starting" };
  const status = Website.status(name, namespace)
    .withUid(uid)
    .withStatus({ host: site.spec.public ? host : undefined });
  await applier.apply(setCondition(status, site, { type: "Ready", ...ready }), { live: site });
  if (error) throw error;
}
