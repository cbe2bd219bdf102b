import { flag, listOf, optionsOf } from "../../base/arguments.js";
import { environmentOf } from "../../base/environment.js";
import { jsonEqual } from "../../base/json.js";
import { tryParseJson } from "../../base/json-text.js";
import type { TransportRequest } from "../../http/transport.js";
import { kindOf } from "../../runtime/intent/kind-of.js";
import type { Kind } from "../../schema/kind.js";
import { crdSources, type CrdSource } from "../crd-sources.js";
import { Catalog } from "./catalog/catalog.js";
import { readDefinition } from "./catalog/crd.js";
import { isBuiltIn } from "./catalog/standard-kinds.js";
import { ContentDeleter } from "./controllers/content-deleter.js";
import { attachControllers } from "./controllers/controller.js";
import { GarbageCollector } from "./controllers/garbage-collector.js";
import { StorageProtection } from "./controllers/storage-protection.js";
import { directAccess } from "./direct-access.js";
import type { FakeCluster, FakeClusterOptions, RecordedRequest } from "./fake-cluster-types.js";
import { installCrds } from "./given-crds.js";
import { metaText } from "./objects/metadata.js";
import { isSet } from "./server/call.js";
import { Namespaces } from "./server/namespaces.js";
import { serve, type Served } from "./server/serve.js";
import { ServiceAllocator } from "./server/service-allocator.js";
import type { ServerState } from "./server/state.js";
import { History } from "./store/history.js";
import { Store } from "./store/store.js";

const checkOptions = optionsOf<{ kinds?: Kind[]; crds?: CrdSource[]; requireNamespaces?: boolean }>({
  kinds: listOf(kindOf, "an array of kinds, as in [Deployment]"),
  crds: crdSources,
  requireNamespaces: flag,
});

/**
 * An API server in memory, for unit tests. It fills in defaults, validates, merges, tracks owners, serves watches and
 * collects garbage as Kubernetes 1.34 does. It runs no CEL rule and no webhook.
 *
 * @example
 * const cluster = createFakeCluster({ kinds: [Deployment] });
 * const applier = createApplier({ fieldManager: "test", transport: cluster });
 */
export function createFakeCluster(options: FakeClusterOptions = {}): FakeCluster {
  return buildFake(options).cluster;
}

/** A fake cluster, and what lies behind it. */
export interface Fake {
  readonly cluster: FakeCluster;
  readonly state: ServerState;
  /** Serves and records a request at once. */
  readonly answer: (request: TransportRequest, canStream: boolean) => Served;
}

export function buildFake(options: FakeClusterOptions): Fake {
  const { kinds = [], requireNamespaces = false } = checkOptions(options, "");
  const [catalog, store] = [new Catalog(kinds), new Store(environmentOf(options))];
  const history = new History(store);
  registerCrds(catalog, store, history);
  // The collector goes first: it cannot look up an owner whose CRD is gone.
  const controllers = [new GarbageCollector(catalog, store), new StorageProtection(store), new ContentDeleter(store)];
  const runControllers = attachControllers(store, controllers);
  const [namespaces, services] = [new Namespaces(store, requireNamespaces), new ServiceAllocator(store)];
  if (options.crds) installCrds(store, options.crds);
  const state = { catalog, store, history, namespaces, services, runControllers };
  let requests: RecordedRequest[] = [];

  async function receive(request: TransportRequest, canStream: boolean): Promise<Served> {
    // Even a fake never answers before its caller has yielded.
    await Promise.resolve();
    request.signal?.throwIfAborted();
    return answer(request, canStream);
  }

  function answer(request: TransportRequest, canStream: boolean): Served {
    const served = serve(state, request, canStream);
    requests.push(record(request, served));
    return served;
  }

  const cluster: FakeCluster = {
    ...directAccess(state),
    request: async (request) => (await receive(request, false)).response,
    async stream(request) {
      const { response, events } = await receive(request, true);
      return { ...response, body: events ?? oneChunk(response.body) };
    },
    expireWatches: () => history.compact(),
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
  return { cluster, state, answer };
}

async function* oneChunk(text: string): AsyncGenerator<Uint8Array> {
  yield await Promise.resolve(Buffer.from(text));
}

/** Serves the kinds of each CRD from the moment it is stored until it is removed. */
function registerCrds(catalog: Catalog, store: Store, history: History): void {
  store.onChange(({ address: { kind, name }, before, after }) => {
    if (!isBuiltIn(kind, "CustomResourceDefinition") || jsonEqual(before?.object.spec, after?.object.spec)) return;
    catalog.define(name, after && readDefinition(after.object));
    history.endWatches(`${name}/`);
  });
}

function record({ method, path, body: text }: TransportRequest, { call, response }: Served): RecordedRequest {
  const http = { status: response.status, method, path };
  if (!call) return { verb: "other", ...http };
  const { verb, kind, namespace, subresource, dryRun, watch, body } = call;
  const [name, fieldManager] = [call.name || metaText(body, "name"), call.query.get("fieldManager")];
  return {
    verb,
    kind: kind.kind,
    ...(namespace && { namespace }),
    ...(name && { name }),
    ...(subresource && { subresource }),
    ...(fieldManager && { fieldManager }),
    ...(verb === "apply" && { force: isSet(call.query, "force") }),
    ...(dryRun && { dryRun }),
    ...(watch && { watch }),
    // The store may hold parts of the original. Parsing is several times quicker than structuredClone.
    ...(body !== undefined && { body: tryParseJson(text ?? "") ?? structuredClone(body) }),
    ...http,
  };
}
