export { checkConvergence } from "./testing/convergence/check-convergence.js";
export { ConvergenceError } from "./testing/convergence/convergence-error.js";
export type {
  CheckedOperator,
  ConvergenceOptions,
  ConvergenceStep,
  SimulationOptions,
} from "./testing/convergence/types.js";
export { createFakeCluster } from "./testing/fake/fake-cluster.js";
export type {
  FakeCluster,
  FakeClusterOptions,
  MergePatch,
  RecordedRequest,
} from "./testing/fake/fake-cluster-types.js";
export { startTestCluster } from "./testing/real/test-cluster.js";
export type { TestCluster, TestClusterOptions } from "./testing/real/test-cluster.js";
