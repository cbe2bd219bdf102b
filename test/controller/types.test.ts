import { expect, test } from "vitest";
import { testProject } from "../support/test-project.js";

const PROGRAM = `
import type { Operator } from "gen-applyconfig/controller";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
declare const operator: Operator;
declare function work(): Promise<void>;

operator.control(ConfigMap, { reconcile: () => work().then(() => {}) });
operator.control(ConfigMap, { reconcile: async ({ data }) => (data ? work() : { requeueAfter: 1000 }) });
// @ts-expect-error
operator.control(ConfigMap, { reconcile: async () => 1000 });
// @ts-expect-error
operator.control(ConfigMap, { reconcile: async () => ({ requeue: true }) });
`;

test("a reconcile may give nothing on one path and a requeue on another", { tags: ["slow"] }, async () => {
  expect(await testProject({ "operator.ts": PROGRAM }).tsc(["operator.ts"], { skipLibCheck: true })).toBe("");
});
