import { expect, test } from "vitest";
import { BUILTINS } from "../../shared/stdlib/registry.ts";
import { TYPE_REFERENCE } from "../manual/pages.ts";
import { writeTree } from "../support/files.ts";
import { blocks, page } from "../support/manual.ts";
import { Sandbox } from "./harness.ts";

const manual = page("exec.md");
const examples = blocks(manual + page("types/files.md"), "ms");

function sandboxWith(example: string) {
  const box = new Sandbox();
  writeTree(box.policy, { "site.ms": example.replaceAll("/srv/", `${box.root}/`) });
  return box;
}

test.each(examples.map((example, index) => [index + 1, example] as const))(
  "example %i converges in one run",
  async (_, example) => {
    const box = sandboxWith(example);
    expect(new Set((await box.apply()).map(({ state }) => state))).toContain("changed");
    expect(await box.apply()).toEqual([]);
  },
);

test("the first example's plan is as shown", async () => {
  const { stdout } = await sandboxWith(examples[0]).run("plan", ["--node", "web-1"]);
  expect(`$ mosa plan policy --node web-1\n${stdout.replaceAll("@", "/srv")}`).toBe(
    blocks(manual, "console")[0],
  );
});

test("every builtin is listed", () => {
  expect([...BUILTINS.keys()].filter((name) => !TYPE_REFERENCE.includes(`| \`${name} `))).toEqual([]);
});
