import { expect, onTestFinished, test } from "vitest";
import { transportFor } from "../../src/testing/real/control-plane.js";
import { installCrds } from "../../src/testing/real/crds.js";
import { findBinaries, missingBinaries } from "./binaries.js";
import { sendTo } from "./raw-request.js";
import { ServerPool } from "./server-pool.js";

const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "cups.example.com" },
  spec: {
    group: "example.com",
    scope: "Cluster",
    names: { kind: "Cup", plural: "cups" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};

const CUPS = "/apis/example.com/v1/cups";
const skip = process.env.CI !== "true" && missingBinaries() !== undefined;

test(
  "a server is lent again empty, unless one of its own objects was changed",
  { tags: ["server"], skip },
  async () => {
    const pool = new ServerPool();
    onTestFinished(() => pool.stop());
    async function borrow() {
      const { login, kubeconfig } = await pool.borrow((await findBinaries()).version);
      const client = transportFor(kubeconfig);
      onTestFinished(() => client.close());
      return { ...login, client, send: sendTo(client) };
    }

    const first = await borrow();
    await installCrds(first.client, [CRD]);
    const metadata = { name: "held", finalizers: ["example.com/never"] };
    const cup = { apiVersion: "example.com/v1", kind: "Cup", metadata };
    expect((await first.send("POST", CUPS, cup)).status).toBe(201);
    expect((await first.send("POST", "/api/v1/namespaces", { metadata })).status).toBe(201);
    await pool.giveBack(first.url);

    const second = await borrow();
    expect(second.token).toBe(first.token);
    expect((await second.send("GET", "/api/v1/namespaces/held")).status).toBe(404);
    expect((await second.send("GET", "/apis")).text).not.toContain("example.com");
    await installCrds(second.client, [CRD]);
    expect((await second.send("GET", CUPS)).body.items).toEqual([]);
    const labelled = { metadata: { labels: { a: "1" } } };
    await second.send("PATCH", "/api/v1/namespaces/default", labelled, "application/merge-patch+json");
    await pool.giveBack(second.url);

    expect((await borrow()).token).not.toBe(first.token);
  },
);
