// Bundled CommonJS packages still call require() for Node's own modules.
const requireShim = `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url);`;

/** @type {import("esbuild").BuildOptions} */
export const forNode = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  loader: { ".ms": "text" },
  banner: { js: requireShim },
  logLevel: "warning",
};

// Dependencies are bundled and split by command: a process starts by reading a few files, and only those it needs.
export const cliBundle = {
  ...forNode,
  entryPoints: {
    mosa: "services/cli/main.ts",
    precompiled: "services/cli/precompiled.ts",
    "worker-thread": "services/worker/thread-main.ts",
  },
  outdir: "dist",
  splitting: true,
};

// `plan` and `apply` once more, as one script, the only form of which V8 can save the bytecode.
export const localBundle = {
  ...forNode,
  entryPoints: ["services/cli/local-main.ts"],
  outfile: "dist/local.cjs",
  format: "cjs",
  banner: { js: '"use strict";' },
  supported: { "dynamic-import": false },
};

export const dashboardBundle = {
  entryPoints: ["main.tsx", "index.html", "icon.svg"].map((file) => `services/dashboard/${file}`),
  outdir: "dist/dashboard",
  bundle: true,
  minify: true,
  format: "esm",
  loader: { ".html": "copy", ".svg": "copy" },
  logLevel: "warning",
};
