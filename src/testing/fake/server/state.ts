import type { Catalog } from "../catalog/catalog.js";
import type { History } from "../store/history.js";
import type { Store } from "../store/store.js";
import type { Namespaces } from "./namespaces.js";
import type { ServiceAllocator } from "./service-allocator.js";

/** All that a fake API server holds. */
export interface ServerState {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly history: History;
  readonly namespaces: Namespaces;
  readonly services: ServiceAllocator;
  /** Does all the work that the writes so far have left for the controllers. */
  readonly runControllers: () => void;
}
