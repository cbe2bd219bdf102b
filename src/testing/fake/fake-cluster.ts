import { Readable } from "node:stream";
import { flag, listOf, optionsOf } from "../../base/arguments.js";
import type { TransportRequest } from "../../http/transport.js";
import { kindOf } from "../../runtime/intent/kind-of.js";
import type { Kind } from "../../schema/kind.js";
import { createControlPlane } from "./control-plane.js";
import { directAccess } from "./direct-access.js";
import type { FakeCluster, FakeClusterOptions } from "./fake-cluster-types.js";
import { record, type RecordedRequest } from "./recorded-request.js";
import type { Served } from "./server/serve.js";

const checkOptions = optionsOf<{ kinds?: Kind[]; requireNamespaces?: boolean }>(
  { kinds: listOf(kindOf, "an array of kinds, as in [Deployment]"), requireNamespaces: flag },
  { refused: { crds: "Give the generated kinds as kinds, or seed the CRDs." } },
);

/**
 * An API server in memory, for unit tests. It merges, tracks owners, reports conflicts, serves watches and collects
 * garbage as Kubernetes 1.34 does. It knows few of the defaults and validations of built-in kinds.
 *
 * @example
 * const cluster = createFakeCluster({ kinds: [Deployment] });
 * const applier = createApplier({ fieldManager: "test", transport: cluster });
 */
export function createFakeCluster(options: FakeClusterOptions = {}): FakeCluster {
  const { kinds = [], requireNamespaces = false } = checkOptions(options, "");
  const plane = createControlPlane(kinds, requireNamespaces);
  let requests: RecordedRequest[] = [];

  async function receive(request: TransportRequest, canStream: boolean): Promise<Served> {
    // Even a fake never answers before its caller has yielded.
    await Promise.resolve();
    request.signal?.throwIfAborted();
    const served = plane.serve(request, canStream);
    requests.push(record(request, served));
    return served;
  }

  return {
    ...directAccess(plane),
    request: async (request) => (await receive(request, false)).response,
    async stream(request) {
      const { response, events } = await receive(request, true);
      return { ...response, body: events ?? Readable.from([Buffer.from(response.body)]) };
    },
    expireWatches: () => plane.state.history.compact(),
    get requests() {
      return [...requests];
    },
    get writes() {
      return requests.filter(({ method, dryRun }) => method !== "GET" && !dryRun);
    },
    clearRequests() {
      requests = [];
    },
  };
}
