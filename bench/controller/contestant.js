// Usage: node --expose-gc contestant.js operator|informers OWNERS PEER_FOLDER. Holds OWNERS Websites and their children, and prints
// what that cost as JSON. The heap is counted from after the code has been loaded.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";

const [contestant, count, peerFolder] = process.argv.slice(2);
const owners = Number(count);
/** A namespace with a few more owners, which need no work. */
const BYSTANDERS = "kube-public";
const IRRELEVANT_EVENTS = 100;

function cpuSeconds(since) {
  const { user, system } = process.cpuUsage(since);
  return (user + system) / 1e6;
}

/** Each loads its code, and gives a function that resolves once all is held. That may give one to measure more. */
const contestants = {
  async operator() {
    const { createApplier } = await import("gen-applyconfig");
    const { createOperator } = await import("gen-applyconfig/controller");
    const { Deployment } = await import("gen-applyconfig/k8s/apps/v1");
    const { ConfigMap, Secret, Service } = await import("gen-applyconfig/k8s/core/v1");
    const admin = createApplier({ fieldManager: "admin" });
    const Website = await admin.kind("web.example.com/v1", "Website");
    const leaderElection = { name: `bench-${process.pid}` };
    const operator = createOperator({ fieldManager: "bench", namespaces: ["default", BYSTANDERS], leaderElection });

    let finished = 0;
    async function reconcile({ metadata: { name, namespace }, spec }, context) {
      if (namespace === BYSTANDERS) return;
      const labels = { site: name };
      const containers = [{ name: "server", image: spec.image, ports: [{ containerPort: 80 }] }];
      await context.applyChildren([
        ConfigMap(name, namespace).withData({ "index.html": spec.html }),
        Service(name, namespace).withSpec({ clusterIP: "None", selector: labels, ports: [{ port: 80 }] }),
        Deployment(name, namespace).withSpec({
          selector: { matchLabels: labels },
          template: { metadata: { labels }, spec: { containers } },
        }),
      ]);
      await context.applyStatus(Website.status(name, namespace).withStatus({ host: `${name}.example.com` }));
      finished++;
    }

    const irrelevant = [];
    function affected({ metadata }, controlled) {
      if (metadata.name === "wake") return Array.from({ length: owners }, (_, index) => ({ name: `site-${index}` }));
      const began = performance.now();
      const users = controlled(metadata.namespace).filter(({ spec }) => spec.html === metadata.name);
      irrelevant.push(performance.now() - began);
      return users;
    }
    operator
      .control(Website, { owns: [ConfigMap, Service, Deployment], concurrency: 8, reconcile })
      .watches(Secret, affected);

    /** `idle` looks more often, which would count as the reconciles' CPU. */
    async function reconciled(total) {
      while (finished < total) await sleep(50);
      await operator.idle();
      if (operator.stats().errors > 0) throw new Error("A reconcile failed.");
    }

    async function reconcileAll() {
      const [reconciles, { sent }] = [finished, operator.stats()];
      const cpu = process.cpuUsage();
      await admin.apply(Secret("wake", "default").withStringData({ round: `${process.pid} ${reconciles}` }));
      await reconciled(reconciles + owners);
      if (operator.stats().sent !== sent) throw new Error("A settled reconcile sent an apply.");
      const settledMicroseconds = (cpuSeconds(cpu) * 1e6) / (finished - reconciles);
      for (let round = 0; round < IRRELEVANT_EVENTS; round++) {
        await admin.apply(Secret("unused", BYSTANDERS).withStringData({ round: `${process.pid} ${round}` }));
      }
      const irrelevantMicroseconds = irrelevant.sort((a, b) => a - b)[irrelevant.length >> 1] * 1000;
      return { sent, settledMicroseconds, irrelevantMicroseconds };
    }

    return async () => {
      await operator.start();
      await reconciled(owners);
      return reconcileAll;
    };
  },

  async informers() {
    const k8s = await (await import("../client/clients.js")).importPeer(peerFolder, "@kubernetes/client-node");
    const kubeConfig = new k8s.KubeConfig();
    kubeConfig.loadFromDefault();
    const [core, apps, custom] = [k8s.CoreV1Api, k8s.AppsV1Api, k8s.CustomObjectsApi].map((api) =>
      kubeConfig.makeApiClient(api),
    );
    const namespace = "default";
    const sites = { group: "web.example.com", version: "v1", plural: "websites", namespace };
    const labelSelector = "gen-applyconfig/operator=bench";
    const children = { namespace, labelSelector };
    const informers = [
      ["/apis/web.example.com/v1", "websites", () => custom.listNamespacedCustomObject(sites)],
      ["/api/v1", "configmaps", () => core.listNamespacedConfigMap(children), labelSelector],
      ["/api/v1", "services", () => core.listNamespacedService(children), labelSelector],
      ["/apis/apps/v1", "deployments", () => apps.listNamespacedDeployment(children), labelSelector],
    ].map(([root, plural, list, selector]) =>
      k8s.makeInformer(kubeConfig, `${root}/namespaces/${namespace}/${plural}`, list, selector),
    );
    return async () => {
      await Promise.all(informers.map((informer) => informer.start()));
      if (informers.some((informer) => informer.list().length !== owners)) throw new Error("Objects are missing.");
    };
  },
};

async function memory() {
  for (let round = 0; round < 3; round++) {
    globalThis.gc();
    await sleep(100);
  }
  const { heapUsed, external, rss } = process.memoryUsage();
  return { heap: heapUsed + external, rss };
}

const fill = await contestants[contestant]();
const delays = monitorEventLoopDelay();
const before = await memory();
const [began, cpu] = [performance.now(), process.cpuUsage()];
delays.enable();
const measureMore = await fill();
const filling = { seconds: (performance.now() - began) / 1000, cpuSeconds: cpuSeconds(cpu) };
const more = await measureMore?.();
const longestPause = delays.max / 1e6;
const { heap, rss } = await memory();
// Until here, `fill` keeps what it holds from being collected.
console.log(JSON.stringify({ ...filling, ...more, longestPause, heap: heap - before.heap, rss, fill }));
process.exit(0);
