import type { KindConstructor } from "../../src/builder/resource-types.js";
import type { Menu } from "./menu.js";

/** A kind to run sequences on. */
export interface Subject {
  readonly constructor: KindConstructor;
  readonly crd?: object;
  /** The values to try for `metadata`, `spec`, `status` and the like. */
  readonly menu: Menu;
  /** Fields that only a real server writes out when they are empty. They are never sent, and are left out of the comparison. */
  readonly defaulted?: readonly string[];
  /** The menu has values that the fake does not model, so only skipping is checked. */
  readonly realOnly?: boolean;
}
