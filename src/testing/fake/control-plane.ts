import type { TransportRequest } from "../../http/transport.js";
import type { Kind } from "../../schema/kind.js";
import { Catalog } from "./catalog/catalog.js";
import { ContentDeleter } from "./controllers/content-deleter.js";
import { attachControllers } from "./controllers/controller.js";
import { registerCrds } from "./controllers/crd-registrar.js";
import { GarbageCollector } from "./controllers/garbage-collector.js";
import { serve, type Served } from "./server/serve.js";
import type { ServerState } from "./server/state.js";
import { History } from "./store/history.js";
import { Store } from "./store/store.js";

/** A server with its controllers. */
export interface ControlPlane {
  readonly state: ServerState;
  /** The reply shows the moment of the request. The controllers have done their work by the time it is returned. */
  serve(request: TransportRequest, canStream?: boolean): Served;
  runControllers(): void;
}

export function createControlPlane(kinds: readonly Kind[], requireNamespaces: boolean): ControlPlane {
  const [catalog, store] = [new Catalog(kinds), new Store()];
  const state = { catalog, store, history: new History(store), requireNamespaces };
  registerCrds(state);
  // The collector goes first: it cannot look up an owner whose CRD is gone.
  const runControllers = attachControllers(store, [new GarbageCollector(catalog, store), new ContentDeleter(store)]);
  return {
    state,
    runControllers,
    serve(request, canStream) {
      const served = serve(state, request, canStream);
      runControllers();
      return served;
    },
  };
}
