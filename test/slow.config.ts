import { defineConfig } from "vitest/config";
import all, { SLOW_TESTS } from "../vitest.config.ts";

export default defineConfig({ ...all, test: { ...all.test, include: SLOW_TESTS } });
