import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [
    {
      name: "manifests-and-pages-as-text",
      transform: (text, id) =>
        /\.(ms|md)$/.test(id) ? `export default ${JSON.stringify(text)};` : undefined,
    },
  ],
  test: {
    include: ["test/**/*.test.ts"],
    // Nothing has mutable module-level state, so test files can share their imports.
    isolate: false,
    maxWorkers: 3,
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});
