import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { COMMAND_GROUPS } from "../../services/cli/command-table.ts";
import { mosa } from "../support/cli.ts";
import { scratch, writeTree } from "../support/files.ts";

function descendantsOf(command: Command, path: string): { command: Command; path: string }[] {
  return [
    { command, path },
    ...command.commands.flatMap((each) => descendantsOf(each, `${path} ${each.name()}`)),
  ];
}

function helpOf(command: Command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

test.each(Object.values(COMMAND_GROUPS).flatMap(Object.keys))(
  "%s and its subcommands have help with an example, whose flags exist",
  async (name) => {
    const top = new Command(name);
    (await import(`../../services/cli/commands/${name}.ts`)).define(top);
    for (const { command, path } of descendantsOf(top, `mosa ${name}`)) {
      const examples = helpOf(command).split(/\nExamples?:\n/)[1] ?? "";
      expect(examples).toContain(path);
      const known = descendantsOf(command, path).flatMap((each) =>
        each.command.options.map(({ long }) => long),
      );
      const uses = examples.replace(/'[^'\n]*'/g, "").match(new RegExp(`${path}[^|&\\n]*`, "g"))!;
      expect(known, path).toEqual(expect.arrayContaining(uses.join(" ").match(/(?<= )--[\w-]+/g) ?? []));
    }
  },
);

test("init starts a policy that is well formed and applies", async () => {
  const cwd = scratch();
  const greeting = join(cwd, "greeting");
  writeTree(cwd, { "node.json": JSON.stringify({ normal: { hello: { path: greeting } } }) });
  expect((await mosa(["init", "my policy"], { cwd })).stdout).toContain("mosa apply 'my policy'");
  for (const args of [
    ["check", "--strict"],
    ["fmt", "--check"],
    ["test", "--strict"],
    ["apply", "--state", "state", "--config", "node.json"],
  ])
    expect(await mosa([...args, "my policy"], { cwd })).toMatchObject({ code: 0 });
  expect(readFileSync(greeting, "utf8")).toMatch(/^Hello from \S+, which runs \w+\.\n$/);
});

test.each(["old.ms", "templates/hello.txt"])("init leaves a directory with %s alone", async (file) => {
  const cwd = scratch({ [file]: "mine" });
  const { code, stderr } = await mosa(["init"], { cwd });
  expect([code, stderr]).toEqual([1, `error: Cannot start a policy in .: it has ${file} already.\n`]);
  expect([existsSync(join(cwd, "site.ms")), readFileSync(join(cwd, file), "utf8")]).toEqual([false, "mine"]);
});
