import type { Transport, TransportRequest } from "../../src/index.js";
import type { World } from "../scenarios/world.js";
import { waitFor } from "../support/wait-for.js";

/** The way from one operator to a cluster, which a test can listen to, delay and cut. */
export class Link implements Transport {
  /** As in `PATCH websites/blog/status`, with no query. Watches are left out. */
  readonly requests: string[] = [];
  readonly statuses = new Set<number>();
  /** Runs before a request goes on. It may wait, or throw. */
  before: (request: string) => unknown = () => {};
  /** Runs before a reply comes back. */
  after: (request: string) => unknown = () => {};
  isCut = false;
  readonly #cluster: Transport;
  readonly #headers: Record<string, string>;
  #lag: { paths: RegExp; over: Promise<void> } | undefined;

  constructor(cluster: Transport, headers: Record<string, string> = {}) {
    this.#cluster = cluster;
    this.#headers = headers;
  }

  get writes(): string[] {
    return this.requests.filter((request) => !request.startsWith("GET"));
  }

  /** Holds back the events of watches until the result is called. */
  lag(paths = /./): () => void {
    let catchUp = () => {};
    this.#lag = { paths, over: new Promise((resolve) => (catchUp = resolve)) };
    return catchUp;
  }

  async request(request: TransportRequest) {
    const path = request.path.split("?")[0]!.replace(/^\/apis?\/([^/]+\/)?v1\/(namespaces\/[^/]+\/)?/, "");
    const label = `${request.method} ${path}`;
    await this.before(label);
    this.#refuseIfCut();
    this.requests.push(label);
    const response = await this.#cluster.request({ ...request, headers: { ...request.headers, ...this.#headers } });
    this.statuses.add(response.status);
    await this.after(label);
    this.#refuseIfCut();
    return response;
  }

  async stream(request: TransportRequest) {
    this.#refuseIfCut();
    const response = await this.#cluster.stream!({ ...request, headers: { ...request.headers, ...this.#headers } });
    return { ...response, body: this.#delayed(request, response.body) };
  }

  async *#delayed({ path, signal }: TransportRequest, body: AsyncIterable<Uint8Array>) {
    const aborted = new Promise((resolve) => signal?.addEventListener("abort", resolve));
    for await (const chunk of body) {
      if (this.#lag?.paths.test(path)) await Promise.race([this.#lag.over, aborted]);
      this.#refuseIfCut();
      yield chunk;
    }
  }

  #refuseIfCut(): void {
    if (this.isCut) throw Object.assign(new Error("The link is cut."), { code: "ECONNRESET" });
  }
}

/** Gives a ClusterRole to the user who is named after the world's namespace, and waits until it may get `resource`. */
export async function bindRole(world: World, role: string, namespace: string | undefined, resource: string) {
  const apiGroup = "rbac.authorization.k8s.io";
  await world.must("POST", `/apis/${apiGroup}/v1/${namespace ? `namespaces/${namespace}/` : "cluster"}rolebindings`, {
    metadata: { generateName: "operator-" },
    roleRef: { apiGroup, kind: "ClusterRole", name: role },
    subjects: [{ apiGroup, kind: "User", name: world.ns }],
  });
  const [plural, ...group] = resource.split(".");
  const resourceAttributes = { verb: "get", group: group.join("."), resource: plural, namespace };
  const review = { spec: { user: world.ns, resourceAttributes } };
  const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
  await waitFor("the role to count", async () => (await world.must("POST", path, review)).status.allowed);
}
