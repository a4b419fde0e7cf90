import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { build } from "esbuild";
import { cliBundle, dashboardBundle, localBundle } from "./bundles.mjs";

rmSync("dist", { recursive: true, force: true });
await Promise.all([cliBundle, localBundle, dashboardBundle].map((options) => build(options)));

// The cache only saves time: where it cannot be made, the commands compile themselves as they start.
spawnSync(process.execPath, ["infra/setup/code-cache.mjs"], { env: {}, stdio: "ignore" });
