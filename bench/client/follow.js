// Usage: node --expose-gc follow.js CLIENT EVENTS PEER_FOLDER. Follows ConfigMaps until it has seen EVENTS changes, keeps none of them
// itself, and prints the heap that the client holds after the first list and the CPU for a change, as JSON.
import { importPeer } from "./clients.js";

const [client, events, peerFolder] = process.argv.slice(2);

/** Each loads its code, and gives a function that starts to watch. */
const clients = {
  async "gen-applyconfig"() {
    const { createApplier } = await import("gen-applyconfig");
    const { ConfigMap } = await import("gen-applyconfig/k8s/core/v1");
    return async (onSynced, onChange) => {
      for await (const { type } of createApplier({ fieldManager: "bench" }).watch(ConfigMap, "default")) {
        if (type === "synced") onSynced();
        else if (type === "modified") onChange();
      }
    };
  },

  async "@kubernetes/client-node"() {
    const { CoreV1Api, KubeConfig, makeInformer } = await importPeer(peerFolder, "@kubernetes/client-node");
    const kubeConfig = new KubeConfig();
    kubeConfig.loadFromDefault();
    const list = () => kubeConfig.makeApiClient(CoreV1Api).listNamespacedConfigMap({ namespace: "default" });
    return async (onSynced, onChange) => {
      const informer = makeInformer(kubeConfig, "/api/v1/namespaces/default/configmaps", list);
      informer.on("update", onChange);
      await informer.start();
      onSynced();
    };
  },
};

function heap() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

const follow = await clients[client]();
const before = heap();
let held, start;
let changes = 0;
await follow(
  () => {
    held = heap() - before;
    start = process.cpuUsage();
  },
  () => {
    if (++changes !== Number(events)) return;
    const { user, system } = process.cpuUsage(start);
    const result = { held, heldLater: heap() - before, microseconds: (user + system) / changes };
    process.stdout.write(JSON.stringify(result), () => process.exit());
  },
);
