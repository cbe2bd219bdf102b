export { createFakeCluster } from "./testing/fake/fake-cluster.js";
export type { FakeCluster, FakeClusterOptions, MergePatch } from "./testing/fake/fake-cluster-types.js";
export type { RecordedRequest } from "./testing/fake/recorded-request.js";
export { startTestCluster } from "./testing/real/test-cluster.js";
export type { TestCluster, TestClusterOptions } from "./testing/real/test-cluster.js";
