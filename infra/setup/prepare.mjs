// npm runs this before it packs, and when it installs from git.
import { existsSync } from "node:fs";

if (!existsSync("node_modules/esbuild")) await import("./install.mjs");
await import("./build.mjs");
