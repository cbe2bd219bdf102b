import { json } from "node:stream/consumers";
import type { Cluster } from "../../support/cluster.js";
import { startHttpsServer, type HttpsServer } from "../../support/https-server.js";
import { waitFor } from "../../support/wait-for.js";
import type { Manifest } from "../intents.js";

/** What the mutating webhook does to one object. */
export interface Mutation {
  readonly on: readonly ("CREATE" | "UPDATE" | "STATUS")[];
  readonly action: keyof typeof ACTIONS;
}

/** Rewriting these would make another item of a list, or another object. */
const KEYS = ["name", "type", "protocol", "kind", "uid"];

function rewritten(value: Manifest, from: string, to: string): Manifest {
  if (Array.isArray(value)) return value.map((item) => rewritten(item, from, to));
  if (typeof value !== "object" || value === null) return value;
  const members = Object.entries(value).map(([key, child]) => [
    key,
    child === from && !KEYS.includes(key) ? to : rewritten(child, from, to),
  ]);
  return Object.fromEntries(members);
}

const put = (path: string, value: unknown) => (value === undefined ? [] : [{ op: "add", path, value }]);

/** Each gives a JSON patch, and changes nothing when it is repeated. */
const ACTIONS = {
  rewrite: ({ metadata, spec, status }: Manifest) => [
    ...put("/spec", rewritten(spec, "a", "b")),
    ...put("/status", rewritten(status, "a", "b")),
    ...put("/metadata/labels", rewritten(metadata.labels, "x", "y")),
    ...put("/metadata/annotations", rewritten(metadata.annotations, "x", "y")),
  ],
  add: ({ metadata }: Manifest) => put("/metadata/labels", { ...metadata.labels, injected: "yes" }),
  remove: ({ metadata }: Manifest) => (metadata.annotations ? [{ op: "remove", path: "/metadata/annotations" }] : []),
};

/** A mutating webhook and a conversion webhook on loopback. */
export class Webhooks {
  /** By the name of an object in `namespace`. */
  readonly mutations = new Map<string, Mutation>();
  namespace = "";
  #server: HttpsServer | undefined;

  /** For a CRD's `conversion`. Its objects keep `spec` under another name at `v2`. */
  get conversion(): object {
    return { strategy: "Webhook", webhook: { clientConfig: this.#clientConfig(), conversionReviewVersions: ["v1"] } };
  }

  async install(cluster: Cluster): Promise<void> {
    this.#server = await startHttpsServer(async (request, response) => {
      const { request: asked, ...review } = (await json(request)) as Manifest;
      const answer = review.kind === "ConversionReview" ? convert(asked) : this.#admit(asked);
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ ...review, response: { uid: asked.uid, ...answer } }));
    });
    this.namespace = await cluster.createNamespace();
    const webhook = {
      name: "differential.example.com",
      clientConfig: this.#clientConfig(),
      rules: [{ apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: ["CREATE", "UPDATE"] }],
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": this.namespace } },
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      timeoutSeconds: 30,
    };
    const configuration = { metadata: { name: this.namespace }, webhooks: [webhook] };
    await cluster.request("POST", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", configuration);
    this.mutations.set("probe", { on: ["CREATE"], action: "add" });
    const probe = () =>
      cluster.request("POST", `/api/v1/namespaces/${this.namespace}/configmaps?dryRun=All`, {
        metadata: { name: "probe" },
      });
    await waitFor("the webhook", async () => (await probe()).body.metadata.labels);
  }

  async close(): Promise<void> {
    await this.#server?.close();
  }

  #clientConfig(): object {
    return { url: this.#server!.url, caBundle: btoa(this.#server!.ca) };
  }

  #admit({ operation, subResource, object }: Manifest): object {
    const mutation = this.mutations.get(object.metadata.name);
    if (!mutation?.on.includes(subResource === "status" ? "STATUS" : operation)) return { allowed: true };
    const patch = Buffer.from(JSON.stringify(ACTIONS[mutation.action](object))).toString("base64");
    return { allowed: true, patchType: "JSONPatch", patch };
  }
}

function convert({ objects, desiredAPIVersion }: Manifest): object {
  const convertedObjects = objects.map((object: Manifest) => ({
    ...withSpecMoved(object, desiredAPIVersion.endsWith("/v2")),
    apiVersion: desiredAPIVersion,
  }));
  return { result: { status: "Success" }, convertedObjects };
}

/** The one difference between the versions of a CRD that has the conversion webhook. It fits a schema's fields too. */
export function withSpecMoved({ spec, moved, ...rest }: Manifest, toV2: boolean): Manifest {
  const value = spec === undefined ? moved : spec;
  return value === undefined ? rest : { ...rest, [toV2 ? "moved" : "spec"]: value };
}
