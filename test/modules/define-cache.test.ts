import { expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { inputsOf, planOf, programOf } from "../language/support.ts";

// A file whose name is not plain declares another, in a statement of the library that every root shares. That
// statement's own cache is used once the policy's statement has had too many variants.
const declaring = (name: string) => `class ${name} { file { '//a': source => 'f', mode => $facts.mode } }`;

test("the define cache does not give one root's file to another", async () => {
  const files = {
    "mosa.yaml": "modules: { a: { path: ../a } }",
    "site.ms": `node default { include $node.name } ${declaring("policy")}`,
    f: "policy",
    ".modules/a/a.ms": declaring("module"),
    ".modules/a/f": "module",
  };
  const program = await programOf(files, standardLibrary());
  for (let mode = 0o600; mode < 0o614; mode++) {
    for (const node of ["policy", "module"]) {
      const plan = planOf(program, inputsOf(node, { facts: { mode: mode.toString(8) } }));
      expect(JSON.stringify(plan)).toContain(sha256(node));
    }
  }
});
