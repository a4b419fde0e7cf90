import { defineConfig } from "vitest/config";
import quick from "../../vitest.config.ts";

export default defineConfig({
  ...quick,
  test: {
    ...quick.test,
    include: ["test/upgrade/*.long.ts"],
    globalSetup: "test/upgrade/build-releases.ts",
    // Most of the concurrent tests only wait.
    maxConcurrency: 50,
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});
