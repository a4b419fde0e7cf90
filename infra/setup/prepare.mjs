// npm runs this before it packs. When it installs from git, it does so twice, in a temporary clone:
// as it installs the clone's dependencies, and as it packs the clone.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";

const {
  npm_config_global: isGlobal,
  npm_config_global_prefix: prefix,
  _PACOTE_NO_PREPARE_: isFirstTime,
} = process.env;

if (!isFirstTime) {
  if (isGlobal && process.cwd().includes("/git-clone")) undoGlobalLink();
  if (!existsSync("node_modules/esbuild")) await import("./install.mjs");
  await import("./build.mjs");
}

/** With --global, npm has linked the clone in place of installing its dependencies. The link would soon dangle. */
function undoGlobalLink() {
  const installed = `${prefix}/lib/node_modules/mosa`;
  if (!existsSync(installed) || realpathSync(installed) !== process.cwd()) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
