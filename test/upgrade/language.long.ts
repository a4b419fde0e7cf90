import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesIn, loadFixtures } from "../language/fixtures.ts";
import { ROOT, runProgram } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { type Build, type Release, RELEASES, TODAY } from "./releases.ts";

/** The files of fixtures that use what no release has. */
const UNRELEASED = [
  "constants.txt",
  "own-functions.txt",
  "data.txt",
  "maps.txt",
  "modules.txt",
  "spread.txt",
];

/** The fixtures that explain or format a policy, each with the declarations that it asks about. */
const fixtures = loadFixtures()
  .filter(({ file }) => !UNRELEASED.includes(file))
  .filter(({ sections }) => [...sections.keys()].some((name) => /^(why |resolved$|fmt$)/.test(name)))
  .map((fixture) => ({
    title: fixture.title,
    directory: () => scratch(filesIn(fixture, "")),
    asked: [...fixture.sections.keys()].flatMap((name) => /^why (.*)/.exec(name)?.[1] ?? []),
  }));

/** As the release had them, since today's use what it lacks. */
function examplesOf({ commit }: Release) {
  const git = (...args: string[]) => execFileSync("git", args, { cwd: ROOT });
  const names = String(git("ls-tree", "--name-only", `${commit}:docs/examples`))
    .trim()
    .split("\n");
  return names.map((name) => ({
    title: `the example ${name}`,
    directory() {
      const directory = scratch();
      execFileSync("tar", ["-xC", directory], { input: git("archive", `${commit}:docs/examples/${name}`) });
      return directory;
    },
    asked: [],
  }));
}

async function outputOf({ mosa }: Build, args: string[]) {
  const { code, stdout } = await runProgram(process.execPath, [mosa, ...args, "--json"]);
  return { code, json: stdout && JSON.parse(stdout, withoutLibrary) };
}

/** What a standard type is made of may change. */
function withoutLibrary(_: string, value: unknown) {
  return Array.isArray(value)
    ? value.filter((member) => !String(member?.place).startsWith("<library>"))
    : value;
}

for (const release of RELEASES) {
  test.each([...fixtures, ...examplesOf(release)])(
    `the language's commands answer as in ${release.name}: $title`,
    async ({ directory, asked }) => {
      const policy = directory();
      const facts = join(
        scratch({ facts: JSON.stringify((await outputOf(release, ["facts"])).json) }),
        "facts",
      );
      const node = ["--node", "web-1", "--facts", facts, "--state", scratch()];
      const commands = [
        ["check", policy],
        ["fmt", "--check", policy],
        ["inspect", "resolved", policy, ...node],
        ...asked.map((reference) => ["why", policy, reference, ...node]),
      ];
      for (const args of commands) {
        const [released, today] = await Promise.all([outputOf(release, args), outputOf(TODAY, args)]);
        expect(today, args.join(" ")).toMatchObject(released);
      }
    },
  );

  test(`this machine has the same facts as in ${release.name}`, async () => {
    const [released, today] = await Promise.all([outputOf(release, ["facts"]), outputOf(TODAY, ["facts"])]);
    const { time: _time, classes: _classes, ...stable } = released.json;
    expect(today.json).toMatchObject(stable);
  });
}
