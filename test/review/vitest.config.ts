import { defineConfig } from "vitest/config";
import quick from "../../vitest.config.ts";

export default defineConfig({
  ...quick,
  test: { ...quick.test, include: ["test/review/*.long.ts"], testTimeout: 240_000, hookTimeout: 240_000 },
});
