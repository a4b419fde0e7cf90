import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { workspace } from "../modules/workspace.ts";
import { writeTree } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { addAgentsIn } from "./environments.ts";
import { commit } from "./repository.ts";

test("a revision holds its modules, and needs none of their sources again", async () => {
  const fleet = await Fleet.start();
  onTestFinished(() => fleet.stop());
  await Promise.all([addAgentsIn(fleet, "staging", ["s1"]), addAgentsIn(fleet, "prod", ["p1"])]);
  async function succeed(...args: string[]) {
    const finished = await fleet.mosa(args);
    expect(finished.code, finished.stdout + finished.stderr).toBe(0);
    return finished;
  }
  const json = async (...args: string[]) => JSON.parse((await succeed(...args, "--json")).stdout);

  const space = workspace({
    "web.ms": `class web { file { "${fleet.directory}/\${node.name}": source => page() } }
      function page() { return 'files/page' }`,
    "files/page": "one\n",
  });
  const { root, policy, web, cache } = space;
  writeTree(root, { "common/common.ms": "class common { }\n" });
  await space.add();
  await space.succeed("module", "add", "common", "--path", "../common");
  const id = commit(policy, "Use modules");
  const { revision } = await json("rollout", "start", policy, "--env", "staging", "--yes");
  expect(readFileSync(join(fleet.directory, "s1"), "utf8")).toBe("one\n");
  expect(await json("revision", "show", revision)).toMatchObject({ commit: { id, dirty: false } });
  expect((await succeed("revision", "show", revision)).stdout).toContain("  .modules/web/ (2 files)");

  commit(web, "Two", { "files/page": "two\n" });
  await space.succeed("module", "update", "web", "--ref", "main");
  writeTree(root, { "common/common.ms": "class common { } # edited\n" });
  const previewed = await succeed("preview", policy, "--env", "staging", "--diff", "--json");
  expect(previewed.stderr).toContain("The module common is pushed as it is now");
  const diff = await succeed("revision", "diff", revision, JSON.parse(previewed.stdout).revision);
  expect(diff.stdout).toMatch(/\.modules\/web\/files\/page\n.*\n-one\n\+two\n/);

  for (const directory of [web, cache, join(root, "common")]) rmSync(directory, { recursive: true });
  await succeed("promote", "--from", "staging", "--env", "prod", "--yes");
  expect(readFileSync(join(fleet.directory, "p1"), "utf8")).toBe("one\n");

  const exported = join(root, "export");
  await succeed("revision", "export", revision, exported);
  expect(await json("preview", exported, "--env", "staging")).toMatchObject({ revision });
  const [run] = await json("runs", "list", "--node", "s1");
  await succeed("runs", "replay", run.id, "--export", join(root, "run.json"));
  await succeed("plan", "--replay", join(root, "run.json"), exported);

  writeTree(exported, { ".modules/web/files/page": "edited\n" });
  expect((await fleet.mosa(["check", exported])).stderr).toContain("differs from what mosa.lock pins");
});
