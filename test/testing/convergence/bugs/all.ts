import { INTERMEDIATE_STATES } from "./intermediate-states.js";
import { ERRORS, RECOVERY_FAILURES, UNDESIRED_STATES } from "./operations.js";
import { STALE_STATES } from "./stale-states.js";
import { UNOBSERVED_STATES } from "./unobserved-states.js";

export const BUGS = [
  ...INTERMEDIATE_STATES,
  ...STALE_STATES,
  ...UNOBSERVED_STATES,
  ...UNDESIRED_STATES,
  ...ERRORS,
  ...RECOVERY_FAILURES,
];
