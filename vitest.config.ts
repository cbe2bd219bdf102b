import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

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
    tags: [
      { name: "server", description: "Starts a real API server." },
      { name: "slow", description: "Runs the compiler, or takes seconds for another reason." },
    ],
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
