import { kindOf } from "../runtime/kind-of.js";
import type { FakeCluster, FakeClusterOptions } from "./fake-cluster-types.js";
import { outsider } from "./outsider.js";
import { record, type RecordedRequest } from "./recorded-request.js";
import { serve } from "./server/serve.js";
import { Store } from "./server/store.js";

/**
 * An API server in memory, for unit tests. It merges, tracks owners and reports conflicts as Kubernetes 1.34 does. No
 * controllers run in it, and it knows few of the defaults and validations of built-in kinds.
 *
 * @example
 * const cluster = createFakeCluster({ kinds: [Deployment] });
 * const applier = createApplier({ fieldManager: "test", transport: cluster });
 */
export function createFakeCluster({ kinds = [], requireNamespaces = false }: FakeClusterOptions = {}): FakeCluster {
  const store = new Store(
    kinds.map((kind, index) => kindOf(kind, `kinds[${index}]`)),
    requireNamespaces,
  );
  let requests: RecordedRequest[] = [];
  return {
    ...outsider(store),
    async request(request) {
      // Even a fake never answers before its caller has yielded.
      await Promise.resolve();
      request.signal?.throwIfAborted();
      const served = serve(store, request);
      requests.push(record(request, served));
      return served.response;
    },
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
