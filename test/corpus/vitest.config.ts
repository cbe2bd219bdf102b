import { defineConfig } from "vitest/config";
import base from "../../vitest.config.js";

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ["test/corpus/**/*.corpus.ts"],
    // A server that has held the corpus's CRDs is too large to keep.
    globalSetup: [],
    testTimeout: 1_800_000,
    hookTimeout: 600_000,
    // Each may run a compiler that takes gigabytes.
    maxWorkers: 2,
  },
});
