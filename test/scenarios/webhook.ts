import { json } from "node:stream/consumers";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { onTestFinished } from "vitest";
import { closedAfterTest } from "../support/for-one-test.js";
import { startHttpsServer } from "../support/https-server.js";
import type { RawReply } from "../support/raw-request.js";
import { waitFor } from "../support/wait-for.js";
import type { World } from "./world.js";

/** The `request` of a review. */
type Reviewed = RawReply["body"];

/** Answers a server's reviews on loopback, and gives the `clientConfig` that leads here. */
export async function serveReviews(answer: (request: Reviewed) => object) {
  const server = closedAfterTest(
    await startHttpsServer(async (incoming, outgoing) => {
      const { apiVersion, kind, request } = (await json(incoming)) as Reviewed;
      outgoing.setHeader("content-type", "application/json");
      outgoing.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...answer(request) } }));
    }),
  );
  return { url: server.url, caBundle: btoa(server.ca) };
}

/** Installs a mutating webhook for a core resource in the world's namespace, and waits until it is in force. */
export async function installWebhook(
  world: World,
  resource: string,
  operations: string[],
  answer: (request: Reviewed) => object,
): Promise<void> {
  let probed = false;
  const clientConfig = await serveReviews((request) => {
    probed = true;
    return { allowed: true, ...(request.name !== "probe" && answer(request)) };
  });
  const collection = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
  const labels = { hook: world.ns };
  await world.must("PATCH", `/api/v1/namespaces/${world.ns}`, { metadata: { labels } }, "application/merge-patch+json");
  const rule = (name: string, on: string[]) => ({
    apiGroups: [""],
    apiVersions: ["v1"],
    resources: [name],
    operations: on,
  });
  await world.must("POST", collection, {
    metadata: { name: world.ns },
    webhooks: [
      {
        name: "hook.example.com",
        clientConfig,
        rules: [rule(resource, operations), rule("limitranges", ["CREATE"])],
        namespaceSelector: { matchLabels: labels },
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        timeoutSeconds: 30,
      },
    ],
  });
  onTestFinished(async () => void (await world.must("DELETE", `${collection}/${world.ns}`)));
  await waitFor("the webhook", async () => {
    await world.must("POST", `/api/v1/namespaces/${world.ns}/limitranges?dryRun=All`, { metadata: { name: "probe" } });
    return probed;
  });
}

/** A webhook that rewrites `data.image` in the world's ConfigMaps. */
export function installRewritingWebhook(world: World, operations = ["CREATE", "UPDATE"]): Promise<void> {
  return installWebhook(world, ConfigMap.plural, operations, ({ object }) => {
    const image = object.data?.image;
    const patch =
      image && !image.startsWith("mirror/") ? [{ op: "add", path: "/data/image", value: `mirror/${image}` }] : [];
    return { patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
  });
}
