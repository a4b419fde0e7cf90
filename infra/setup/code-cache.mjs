import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import v8 from "node:v8";

// V8 compiles a function when it is first called, so a small policy is applied before the bytecode is saved.
const directory = mkdtempSync(join(tmpdir(), "mosa-build-"));
const args = ["apply", directory, "--state", `${directory}/.state`, "--facts-dir", `${directory}/.none`];
const declare = (content) =>
  writeFileSync(
    join(directory, "site.ms"),
    `node default {
      file { '${directory}/a': ensure => 'directory' }
      file { '${directory}/a/b': content => "${content}", mode => '0644', notify => exec['true'] }
      exec { 'true': refresh_only => true, unless => 'false' }
    }`,
  );

// An earlier run leaves a ledger, as nearly every run finds one.
writeFileSync(join(directory, "mosa.yaml"), "name: build\nprune: true\n");
declare("");
execFileSync(process.execPath, [fileURLToPath(new URL("../../dist/mosa.js", import.meta.url)), ...args]);

declare("${facts.hostname}");
process.argv.splice(2, Infinity, ...args);
// Bytecode is accepted only under the flags that it was saved with, and the launcher loads it under the defaults.
v8.setFlagsFromString = () => {};
const { script, CODE_CACHE } = createRequire(import.meta.url)("../../dist/mosa.js");
process.on("exit", () => {
  rmSync(directory, { recursive: true });
  writeFileSync(CODE_CACHE, script.createCachedData());
});
