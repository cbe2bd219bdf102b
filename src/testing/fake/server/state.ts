import type { Catalog } from "../catalog/catalog.js";
import type { History } from "../store/history.js";
import type { Store } from "../store/store.js";

/** All that a fake API server holds. */
export interface ServerState {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly history: History;
  readonly requireNamespaces: boolean;
}
