import { KubernetesObjectApi, makeInformer, type KubeConfig, type KubernetesObject } from "@kubernetes/client-node";
import type { Applier, KindConstructor } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Service } from "gen-applyconfig/k8s/core/v1";
import { SITE_LABEL } from "./children.js";
import { Website } from "./generated/web.example.com/v1/index.js";
import { reconcile, type Hosts } from "./reconcile.js";
import { WorkQueue } from "./work-queue.js";

type Watcher = ReturnType<typeof makeInformer<KubernetesObject>>;

/** Reconciles a site whenever it or one of its children changes. Resolves with the way to stop. */
export async function startOperator(
  kubeConfig: KubeConfig,
  applier: Applier,
  hosts: Hosts,
): Promise<() => Promise<void>> {
  const queue = new WorkQueue(async (key) => {
    const [namespace, name = ""] = key.split("/");
    const site: unknown = sites.get(name, namespace);
    if (site) await reconcile(applier, hosts, site as Website);
  });
  let stopped = false;

  function watch({ apiVersion, kind, plural }: KindConstructor<unknown>, label?: string): Watcher {
    const path = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/${plural}`;
    const api = KubernetesObjectApi.makeApiClient(kubeConfig);
    const list = (): ReturnType<typeof api.list> =>
      api.list(apiVersion, kind, undefined, undefined, undefined, undefined, undefined, label);
    const informer = makeInformer<KubernetesObject>(kubeConfig, path, list, label);
    informer.on("change", ({ metadata }) =>
      queue.add(`${metadata?.namespace}/${label ? metadata?.labels?.[label] : metadata?.name}`),
    );
    const restart = (): void => void setTimeout(() => stopped || informer.start().catch(restart), 1000).unref();
    informer.on("error", restart);
    return informer;
  }

  const sites = watch(Website);
  const informers = [sites, ...[Deployment, Service, ConfigMap].map((kind) => watch(kind, SITE_LABEL))];
  await Promise.all(informers.map((informer) => informer.start()));
  return async () => {
    stopped = true;
    await Promise.all([...informers.map((informer) => informer.stop()), queue.stop()]);
  };
}
