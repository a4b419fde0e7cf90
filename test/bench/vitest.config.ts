import { defineConfig } from "vitest/config";
import quick from "../../vitest.config.ts";

export default defineConfig({
  ...quick,
  test: {
    ...quick.test,
    include: ["test/bench/*.bench.ts"],
    fileParallelism: false,
    testTimeout: 4 * 3_600_000,
  },
});
