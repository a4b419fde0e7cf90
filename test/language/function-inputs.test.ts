import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, runProgram } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const FUNCTIONS = join(ROOT, "shared/pipeline/resolver/functions");

/** A descriptor's fields, and whether they must pass the type checker. */
const CASES: [string, boolean][] = [
  [`reads: ["facts"], evaluate: (_, { facts }) => facts.all()`, true],
  [`reads: [], evaluate: (_, { facts }) => facts.all()`, false],
  [`reads: ["files"], evaluate: (_, { facts }) => facts.all()`, false],
  [`reads: [], evaluate: (_, { facts }: Pick<Inputs, "facts">) => facts.all()`, false],
  [`reads: ["files"], check: (call, _, { files }) => files.bytes("a", call), evaluate: () => 1`, true],
  [`reads: ["facts"], check: (_call, _, { facts }) => facts.all(), evaluate: () => 1`, false],
];

test("a function that reaches for an input that it has not declared does not compile", async () => {
  const imports = [
    `import { defineFunction } from ${JSON.stringify(join(FUNCTIONS, "descriptor.ts"))};`,
    `import type { Inputs } from ${JSON.stringify(join(FUNCTIONS, "inputs.ts"))};`,
  ].join(" ");
  const cwd = scratch({
    "cases.ts":
      imports + CASES.map(([fields]) => `defineFunction({ parameters: [], ${fields} });\n`).join(""),
    "tsconfig.json": JSON.stringify({
      extends: join(ROOT, "tsconfig.json"),
      compilerOptions: { typeRoots: [join(ROOT, "node_modules/@types")] },
      include: ["cases.ts"],
    }),
  });
  const { stdout } = await runProgram(join(ROOT, "node_modules/.bin/tsc"), ["--pretty", "false"], { cwd });
  expect(stdout.match(/^\S+\(\d+/gm), stdout).toEqual(
    CASES.flatMap(([, compiles], index) => (compiles ? [] : [`cases.ts(${index + 1}`])),
  );
});
