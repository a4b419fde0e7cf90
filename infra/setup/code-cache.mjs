import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import v8 from "node:v8";

// V8 compiles a function when it is first called, so a small policy is applied before the bytecode is saved.
const directory = mkdtempSync(join(tmpdir(), "mosa-build-"));
writeFileSync(
  join(directory, "site.ms"),
  `node default {
    file { '${directory}/a': ensure => 'directory' }
    file { '${directory}/a/b': content => "\${facts.hostname}", mode => '0644', notify => exec['true'] }
    exec { 'true': refresh_only => true, unless => 'false' }
  }`,
);

process.argv.splice(
  2,
  Infinity,
  "apply",
  directory,
  "--state",
  `${directory}/.state`,
  "--facts-dir",
  `${directory}/.none`,
);
// Bytecode is accepted only under the flags that it was saved with, and the launcher loads it under the defaults.
v8.setFlagsFromString = () => {};
const { script, CODE_CACHE } = createRequire(import.meta.url)("../../dist/mosa.js");
process.on("exit", () => {
  rmSync(directory, { recursive: true });
  writeFileSync(CODE_CACHE, script.createCachedData());
});
