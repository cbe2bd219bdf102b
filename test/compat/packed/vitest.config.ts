import { defineConfig } from "vitest/config";

// These install from the npm registry and take minutes, so `npm test` leaves them to `npm run test:package`.
export default defineConfig({
  test: {
    include: ["test/compat/packed/*.check.ts"],
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
