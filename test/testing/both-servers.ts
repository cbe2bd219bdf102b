import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { KindConstructor } from "gen-applyconfig";
import { createFakeCluster, type FakeCluster, type TestCluster } from "gen-applyconfig/testing";
import { describe, expect, onTestFinished } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { sendTo, type RawReply, type Send } from "../support/raw-request.js";

export type AnyKind = KindConstructor<unknown, unknown>;

interface SetUp {
  readonly kinds?: readonly AnyKind[];
  readonly crds?: readonly object[];
  readonly controllers?: boolean;
}

/** The same tests for a fake and a real server. Each test asks for a namespace of its own. */
export function onBothServers(setUp: SetUp, suite: (newNamespace: () => Promise<TestNamespace>) => void): void {
  const { kinds = [], crds = [], controllers } = setUp;
  describe("on the fake cluster", () => {
    const fake = createFakeCluster({ kinds, crds, requireNamespaces: true });
    suite(() => TestNamespace.on(fake));
  });
  describeOnCluster("on a real server", { crds, controllers }, (cluster) => {
    suite(() => TestNamespace.on(cluster().transport));
  });
}

/** A namespace, and raw requests about the objects in it. */
export class TestNamespace {
  readonly transport: FakeCluster | TestCluster;
  readonly send: Send;
  readonly name: string;

  static async on(transport: FakeCluster | TestCluster): Promise<TestNamespace> {
    const { body } = await sendTo(transport)("POST", "/api/v1/namespaces", { metadata: { generateName: "test-" } });
    return new TestNamespace(transport, body.metadata.name);
  }

  private constructor(transport: FakeCluster | TestCluster, name: string) {
    this.transport = transport;
    this.send = sendTo(transport);
    this.name = name;
  }

  path({ apiVersion, plural, namespaced }: AnyKind, name?: string): string {
    const root = `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}`;
    return `${root}${namespaced ? `/namespaces/${this.name}` : ""}/${plural}${name ? `/${name}` : ""}`;
  }

  post(kind: AnyKind, name: string, content: RawReply["body"] = {}, query = ""): Promise<RawReply> {
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...content, metadata: { name, ...content.metadata } };
    return this.send("POST", this.path(kind) + query, body);
  }

  create(kind: AnyKind, name: string, content?: object) {
    return accepted(this.post(kind, name, content));
  }

  tryPatch(kind: AnyKind, name: string, patch: object): Promise<RawReply> {
    return this.send("PATCH", this.path(kind, name), patch, "application/merge-patch+json");
  }

  patch(kind: AnyKind, name: string, patch: object) {
    return accepted(this.tryPatch(kind, name, patch));
  }

  delete(kind: AnyKind, name: string, propagationPolicy?: string) {
    return accepted(this.send("DELETE", this.path(kind, name), { propagationPolicy }));
  }

  /** Undefined if it is absent. */
  async get(kind: AnyKind, name: string) {
    const { status, body } = await this.send("GET", this.path(kind, name));
    return status === 404 ? undefined : body;
  }

  list(kind: AnyKind, query = "") {
    return accepted(this.send("GET", `${this.path(kind)}?${query}`));
  }

  /** `next` gives undefined once the server has ended the watch. */
  async watch(kind: AnyKind, query: string, accept = "application/json") {
    const controller = new AbortController();
    onTestFinished(() => controller.abort());
    // With no version at all, a real server's cache waits for a revision that a quiet kind may never reach.
    const version = query.includes("resourceVersion=") ? "" : "&resourceVersion=0";
    const path = `${this.path(kind)}?watch=true&${query}${version}`;
    const request = { method: "GET", path, headers: { accept }, signal: controller.signal } as const;
    const { status, body } = await this.transport.stream(request);
    expect(status).toBe(200);
    const reader = createInterface(Readable.from(body)).on("error", () => {});
    const lines = reader[Symbol.asyncIterator]();
    const next = async () => JSON.parse((await lines.next()).value ?? "null") ?? undefined;
    const take = async (count: number) => {
      const events = [];
      while (events.length < count) events.push(await next());
      return events;
    };
    return { next, take };
  }
}

async function accepted(request: Promise<RawReply>) {
  const { status, text, body } = await request;
  expect(status, text).toBeLessThan(300);
  return body;
}
