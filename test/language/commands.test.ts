import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DiagnosticList } from "../../shared/pipeline/diagnostics/list.ts";
import { checkDefinition } from "../../shared/pipeline/checker/checker.ts";
import { loadPolicy } from "../../shared/pipeline/resolver/policy/compiled-policy.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { PROBES } from "../../shared/stdlib/registry.ts";
import { mosa } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { diagnosticsOf, policyOf, valueOf } from "./support.ts";

test("check shows the place and the marked source, with terminal escapes spelled out", async () => {
  const policy = scratch({ "site.ms": "node default {\n\tfile { '/\u001b[2J': mode => 644 }\n}\n" });
  expect(await mosa(["check", policy])).toEqual({
    code: 1,
    stdout: "",
    stderr: [
      "site.ms:2:26: error[invalid-argument]: The argument mode must be a string, not the number 644.",
      "   2 |   file { '/\\u001b[2J': mode => 644 }",
      "     |                                ^^^",
      "  help: Write '644', in quotes.",
      "",
      "error: The policy has 1 error.\n",
    ].join("\n"),
  });
});

test("check passes warnings unless it is strict", async () => {
  const policy = scratch({ "site.ms": "node default { warn('old') }" });
  expect(await mosa(["check", policy])).toMatchObject({
    code: 0,
    stdout: "Checked 1 manifest: no errors, 1 warning.\n",
  });
  const strict = await mosa(["check", "--strict", "--json", policy]);
  expect(strict.code).toBe(1);
  expect(JSON.parse(strict.stdout)).toMatchObject({
    ok: false,
    diagnostics: [{ code: "warn", place: { line: 1, column: 16 } }],
  });
});

test.each([
  ["missing", "does not exist"],
  ["notes.txt", "is not a directory"],
  [".", "holds no manifest"],
])("check of %s gets one clear line", async (path, reason) => {
  const { code, stderr } = await mosa(["check", path], { cwd: scratch({ "notes.txt": "" }) });
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`^error: .*${reason}.*\n$`))]);
});

test("fmt rewrites what it can parse and keeps its mode; with --check it only tells", async () => {
  const cwd = scratch({ "a.ms": "class a{ }", "b.ms": "class b {}\n", "c.ms": "class c{" });
  chmodSync(join(cwd, "a.ms"), 0o640);
  expect(await mosa(["fmt", "--check", "a.ms", "b.ms"], { cwd })).toEqual({
    code: 1,
    stdout: "a.ms\n",
    stderr: "",
  });
  expect(readFileSync(join(cwd, "a.ms"), "utf8")).toBe("class a{ }");
  expect(await mosa(["fmt", "."], { cwd })).toEqual({
    code: 1,
    stdout: "a.ms\n",
    stderr: expect.stringContaining("c.ms:1:8"),
  });
  expect(readdirSync(cwd).map((name) => readFileSync(join(cwd, name), "utf8"))).toEqual([
    "class a {}\n",
    "class b {}\n",
    "class c{",
  ]);
  expect(statSync(join(cwd, "a.ms")).mode & 0o777).toBe(0o640);
  expect(await mosa(["fmt", "-"], { stdin: "class a{ }" })).toEqual({
    code: 0,
    stdout: "class a {}\n",
    stderr: "",
  });
});

test("why takes a reference with or without quotes, and names what a standard type implies", async () => {
  const cwd = scratch({
    "p/site.ms":
      "node default { file { '/srv': ensure => 'directory' } file { '/srv/a': content => $node.name } }",
  });
  const why = (...args: string[]) => mosa(["why", "p", ...args, "--node", "n", "--state", "state"], { cwd });
  expect(JSON.parse((await why("file[/srv/a]", "--json")).stdout)).toMatchObject({
    declaration: "file['/srv/a']",
    values: expect.arrayContaining([
      expect.objectContaining({
        name: "content",
        value: "'n'",
        from: [expect.objectContaining({ source: "node" })],
      }),
    ]),
    waitsFor: [{ declaration: "file['/srv']", relation: "after" }],
  });
  expect(await why("file['/srv/b']")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Did you mean file['/srv/a']?"),
  });
});

test("every standard type passes the checks that a policy's own would, and plain files need no heavy library", async () => {
  const library = standardLibrary();
  const types = [...library.values()].flatMap(
    (bytes) =>
      Buffer.from(bytes)
        .toString()
        .match(/(?<=^define \w+ )\w+(?=\()/gm) ?? [],
  );
  const policy = valueOf(
    await loadPolicy(policyOf(`class all { ${types.map((type) => `${type} { 'x': }`).join(" ")} }`, library)),
  );
  const diagnostics = new DiagnosticList();
  for (const definition of policy.definitions.reachable)
    if (definition.syntax.file.library) checkDefinition(definition, policy, diagnostics);
  expect(types).toContain("package");
  expect(diagnostics.all).toEqual([]);
  const { engines } = valueOf(await loadPolicy(policyOf("node default { file { '/a': } }", library)));
  for (const engine of ["liquid", "yaml", "re2"] as const)
    expect(() => engines.get(engine)).toThrow("not loaded");
});

test("a policy may use every kind of probe that a host answers", async () => {
  const probes = [...PROBES.keys()].map((kind) => `probe('${kind}', 'x', {})`);
  expect(
    await diagnosticsOf(policyOf(`node default { exec { 'x': unless => [${probes.join()}] } }`)),
  ).toEqual([]);
});

test("a number that prints otherwise than written gets a warning in a node's configuration too", async () => {
  const policy = scratch({ "site.ms": "node default {}", "node.yaml": "normal: { salt: 3006.20 }" });
  const flags = ["--config", join(policy, "node.yaml"), "--state", scratch()];
  expect(await mosa(["inspect", "resolved", policy, ...flags])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("node.yaml:1:17: normal.salt is a number, and prints as 3006.2."),
  });
});
