import { json } from "node:stream/consumers";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { onTestFinished } from "vitest";
import { closedAfterTest } from "../support/for-one-test.js";
import { startHttpsServer } from "../support/https-server.js";
import { waitFor } from "../support/wait-for.js";
import type { World } from "./world.js";

/** Installs a webhook on loopback that rewrites `data.image` in the world's ConfigMaps, and waits until it is in force. */
export async function installRewritingWebhook(world: World): Promise<void> {
  const server = closedAfterTest(
    await startHttpsServer(async (request, response) => {
      const review = (await json(request)) as { request: { uid: string; object: { data?: { image?: string } } } };
      const { uid, object } = review.request;
      const image = object.data?.image;
      const patch =
        image && !image.startsWith("mirror/") ? [{ op: "add", path: "/data/image", value: `mirror/${image}` }] : [];
      const answer = { uid, allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response: answer }));
    }),
  );
  const collection = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
  await world.must(
    "PATCH",
    `/api/v1/namespaces/${world.ns}`,
    { metadata: { labels: { hook: world.ns } } },
    "application/merge-patch+json",
  );
  await world.must("POST", collection, {
    metadata: { name: world.ns },
    webhooks: [
      {
        name: "mirror.example.com",
        clientConfig: { url: server.url, caBundle: btoa(server.ca) },
        rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE", "UPDATE"] }],
        namespaceSelector: { matchLabels: { hook: world.ns } },
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        timeoutSeconds: 30,
      },
    ],
  });
  onTestFinished(async () => void (await world.must("DELETE", `${collection}/${world.ns}`)));
  const probe = { metadata: { name: "probe" }, data: { image: "x" } };
  await waitFor(
    "the webhook",
    async () => (await world.must("POST", `${world.path(ConfigMap)}?dryRun=All`, probe)).data.image !== "x",
  );
}
