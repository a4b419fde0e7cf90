import { rmSync } from "node:fs";
import { build } from "esbuild";
import { cliBundle, dashboardBundle } from "./bundles.mjs";

rmSync("dist", { recursive: true, force: true });
await Promise.all([cliBundle, dashboardBundle].map((options) => build(options)));
