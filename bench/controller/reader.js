// Forked with `reads` or `watches`. It runs an operator whose owners each read the Secret of their own name. It sends a
// message when it has settled, and one for each later reconcile. It answers "cpu" and "heap" with what it has used.
import { setTimeout as sleep } from "node:timers/promises";
import { createApplier } from "gen-applyconfig";
import { createOperator } from "gen-applyconfig/controller";
import { Secret } from "gen-applyconfig/k8s/core/v1";

const usesReads = process.argv[2] === "reads";
const Website = await createApplier({ fieldManager: "admin" }).kind("web.example.com/v1", "Website");
const operator = createOperator({ fieldManager: "bench", leaderElection: false });
let isSettled = false;

const controller = operator.control(Website, {
  reads: usesReads ? [Secret] : [],
  concurrency: 8,
  async reconcile({ metadata: { name } }, context) {
    if (!(await context.get(Secret, name))) throw new Error(`The Secret ${name} is missing.`);
    if (isSettled) process.send(name);
  },
});
if (!usesReads) controller.watches(Secret, ({ metadata: { name, namespace } }) => [{ name, namespace }]);

const answers = {
  cpu() {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
  async heap() {
    for (let round = 0; round < 3; round++) {
      globalThis.gc();
      await sleep(100);
    }
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  },
};
process.on("message", async (question) => process.send(await answers[question]()));
process.on("disconnect", () => process.exit(0));

await operator.start();
await operator.idle();
if (operator.stats().errors > 0) throw new Error("A reconcile failed.");
isSettled = true;
process.send(operator.stats().reconciles);
