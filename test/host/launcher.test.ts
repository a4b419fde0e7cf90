import { cpSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MOSA, ROOT, runProgram } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { Sandbox } from "./harness.ts";

test("the build leaves bytecode that this Node accepts", async () => {
  const program = `process.argv = ["node", "mosa", "plan", "--help"];
    process.on("exit", () => console.error(launcher.script.cachedDataRejected));
    const launcher = require(${JSON.stringify(MOSA)});`;
  expect((await runProgram(process.execPath, ["-e", program])).stderr).toBe("false\n");
});

test("a copy with no bytecode and no node_modules applies a policy that needs every large library", async () => {
  const copy = scratch();
  cpSync(`${ROOT}dist`, copy, { recursive: true, filter: (path) => !/\.cache$|dist\/modules$/.test(path) });
  const box = new Sandbox({ lines: "old\n" }).declare(
    `file { '@/a': content => template('a.liquid', data('a.yaml')) }
    line { 'new': path => '@/lines', match => '^o' }`,
    { "a.liquid": "{{ word }}", "a.yaml": "word: hello" },
  );
  const { stdout } = await runProgram(process.execPath, [
    `${copy}/mosa.js`,
    ...box.arguments("apply", "--diff"),
  ]);
  expect([box.read("a"), box.read("lines")]).toEqual(["hello", "new\n"]);
  expect(stdout).toContain("+hello");
});

test("a converged run loads none of Node's modules for sockets and processes", async () => {
  const box = new Sandbox().declare("file { '@/a': content => 'a' }");
  await box.run("apply");
  const report = `${scratch()}/modules`;
  const program = `process.argv = ${JSON.stringify(["node", "mosa", ...box.arguments("apply")])};
    process.on("exit", () => fs.writeFileSync(${JSON.stringify(report)}, process.moduleLoadList.join("\\n")));
    require(${JSON.stringify(MOSA)});`;
  // Output to a pipe would need one.
  await runProgram("sh", ["-c", 'exec "$@" >/dev/null 2>&1', "sh", process.execPath, "-e", program]);
  const loaded = readFileSync(report, "utf8").match(/(?<=^NativeModule )(?:os|net|child_process)$/gm);
  expect(loaded).toEqual(["os"]);
});

test("a policy may hold the state directory, with its lock's FIFO", async () => {
  const cwd = scratch({ "site.ms": "node default { exec { 'true': } }" });
  const apply = () => runProgram(process.execPath, [MOSA, "apply", ".", "--state", "state"], { cwd });
  expect([await apply(), await apply()]).toMatchObject([{ code: 0 }, { code: 0 }]);
});
