import type { FreeForm } from "../../builder/builder-types.js";
import type { ClusterObject } from "../../builder/resource-types.js";

/** How far an object has come. */
export interface Readiness {
  readonly status: "ready" | "progressing" | "failed" | "terminating";
  /** What it has reached, is waiting for, or failed at. */
  readonly message: string;
}

/** Judges an object for a wait. `undefined` leaves it to the next: after a call's rule the applier's, then those built in. */
export type ReadinessRule<Live = unknown> = (object: Live & ClusterObject & FreeForm) => Readiness | undefined;
