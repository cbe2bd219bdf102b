import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

// The servers that tests start inherit this, and spend a fifth less CPU for a third more memory.
process.env.GOGC ??= "400";

/** A fresh checkout has no timings, so Vitest would go by size, and end on these short files that take longest. */
const LONGEST = /\/(scenarios|differential)\/|\/(on-server|watch-server|restart)\.test|\/(apply|sets)\.corpus/;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  resolve: {
    alias: [
      { find: /^gen-applyconfig$/, replacement: here("src/index.ts") },
      { find: /^gen-applyconfig\/k8s\/(.*)$/, replacement: here("generated/$1/index.ts") },
      { find: /^gen-applyconfig\/([\w-]+)$/, replacement: here("src/$1.ts") },
    ],
  },
  test: {
    include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
    globalSetup: ["test/support/server-pool.ts"],
    // More than the cores, since a test spends much of its time waiting for a server.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    sequence: { sequencer: LongestFirst },
    tags: [
      { name: "server", description: "Needs a real API server." },
      { name: "slow", description: "Runs the compiler, or takes seconds for another reason." },
    ],
    // Only a hang should reach these: the longest tests take a minute, and several on a busy machine.
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
