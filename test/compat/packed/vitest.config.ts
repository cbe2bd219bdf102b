import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.js";

// These install from the npm registry and take minutes, so `npm test` leaves them to `npm run test:package`.
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/compat/packed/*.check.ts"],
    globalSetup: ["test/support/server-pool.ts", "test/compat/packed/global-setup.ts"],
    maxWorkers: 2,
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
