import { chmodSync, existsSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commit, git } from "../review/repository.ts";
import { writeTree } from "../support/files.ts";
import { WEB, workspace } from "./workspace.ts";

const PAGE = ".modules/web/files/page";

test("a module is added, used, updated and removed", async () => {
  const { policy, web, v1, add, succeed, json, text, files } = workspace();
  writeTree(policy, { "mosa.yaml": "name: site   # ours\n" });
  await add();
  expect(text("mosa.yaml")).toBe("name: site   # ours\nmodules:\n  web: { git: ../web, ref: v1 }\n");
  // Stored locks hold such hashes, so this one must never change.
  const hash = "sha256:bb19cde19017c626d15a00ea1820b533544a550e37436f70e8b94c8ebeefa56a";
  expect(await json("module", "list", "--check")).toEqual([
    { name: "web", source: { git: "../web", ref: "v1" }, commit: v1, hash, state: "pinned" },
  ]);
  expect((await succeed("check", ".")).stdout).toBe("Checked 1 manifest and 1 module: no errors.\n");

  const v2 = commit(web, "Two", { "files/page": "two\n" });
  git(web, "tag", "v2");
  expect((await files())[PAGE]).toBe("one\n");
  expect(await json("module", "update", "web", "--ref", "v2")).toMatchObject([{ commit: v2, changed: true }]);
  expect((await files())[PAGE]).toBe("two\n");

  await succeed("module", "remove", "web");
  expect(text("mosa.yaml")).toBe("name: site   # ours\nmodules:\n");
  expect(existsSync(join(policy, "mosa.lock"))).toBe(false);
});

test("the cache needs no repository, is checked, and is filled from the pinned commit", async () => {
  const { web, cache, succeed, text, files } = workspace();
  await succeed("module", "add", "web", "--git", `file://${web}`);
  expect(text("mosa.yaml")).toContain("ref: main");
  commit(web, "Two", { "files/page": "two\n" });
  renameSync(web, `${web}-away`);
  expect((await files())[PAGE]).toBe("one\n");

  const entry = join(cache, "mosa/modules", readdirSync(join(cache, "mosa/modules"))[0]);
  writeTree(entry, { "extra.ms": "" });
  await expect(files()).rejects.toThrow(`${entry} differs from what mosa.lock pins`);
  rmSync(entry, { recursive: true });
  await expect(files()).rejects.toThrow(
    /^Module web: Cannot fetch file:.* does not appear to be a git repository/,
  );

  renameSync(`${web}-away`, web);
  const [first, second] = await Promise.all([files(), files()]);
  expect([first[PAGE], second[PAGE]]).toEqual(["one\n", "one\n"]);
});

test("a server that hands out only refs still gives the pinned commit", async () => {
  const { root, web, cache, succeed, files } = workspace();
  await succeed("module", "add", "web", "--git", `file://${web}`);
  commit(web, "Two", { "files/page": "two\n" });
  rmSync(cache, { recursive: true });
  git(web, "tag", "--delete", "v1");
  writeTree(root, { gitconfig: "[protocol]\nversion = 0\n" });
  expect((await files())[PAGE]).toBe("one\n");
});

test("a tag that has been moved is followed only on request", async () => {
  const { web, cache, add, run, succeed, text, files } = workspace();
  await add();
  const lock = text("mosa.lock");
  writeTree(web, { "files/page": "other\n" });
  git(web, "commit", "--all", "--amend", "--no-edit");
  git(web, "tag", "--force", "v1");
  expect(await run("module", "update")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("The tag v1 has been moved from"),
  });
  expect(text("mosa.lock")).toBe(lock);

  git(web, "reflog", "expire", "--expire=now", "--all");
  git(web, "gc", "--prune=now");
  rmSync(cache, { recursive: true });
  await expect(files()).rejects.toThrow(/has no commit \w+\. The tag v1 has been moved/);
  await succeed("module", "update", "--force");
  expect((await files())[PAGE]).toBe("other\n");
});

test("a lock that is missing, for another source or forged is an error", async () => {
  const { policy, web, v1, add, text, open } = workspace();
  await add();
  const lock = text("mosa.lock");
  const refusal = async () =>
    (await open()).diagnostics.map(({ code, message }) => `${code}: ${message}`).join();
  writeTree(policy, { "mosa.lock": lock.replace(v1, commit(web, "Two", { "files/page": "two\n" })) });
  await expect(open()).rejects.toThrow(/has the content sha256:\w+, but mosa.lock pins/);
  writeTree(policy, { "mosa.lock": lock.replace("ref: v1", "ref: v0") });
  expect(await refusal()).toBe(
    "invalid-lock: mosa.lock pins the module web for another source: { git: ../web, ref: v0 }.",
  );
  writeTree(policy, { "mosa.lock": lock.replace(v1, "--upload-pack=x") });
  expect(await refusal()).toBe("invalid-lock: mosa.lock has no whole commit for 'web'.");
  rmSync(join(policy, "mosa.lock"));
  expect(await refusal()).toBe("invalid-lock: There is no mosa.lock that pins the module web.");
});

test("git merges pins of different modules, and update --missing resolves a conflict", async () => {
  const { policy, web, add, succeed, json, open, v1 } = workspace();
  await add();
  await succeed("module", "add", "api", "--git", "../web");
  await succeed("module", "add", "db", "--git", "../web");
  commit(policy, "Base");
  const v2 = commit(web, "Two", { "files/page": "two\n" });
  const onBranch = async (name: string, ...args: string[]) => {
    git(policy, "switch", "--create", name, "main");
    await succeed("module", "update", ...args);
    commit(policy, name);
  };
  await onBranch("a", "api");
  await onBranch("b", "db");
  git(policy, "merge", "a");
  await onBranch("c", "db", "--ref", v1);
  commit(web, "Three");
  expect(() => git(policy, "merge", "b")).toThrow("git");
  expect((await open()).diagnostics).toMatchObject([{ message: "mosa.lock has a merge conflict." }]);
  await succeed("module", "update", "--missing");
  expect(await json("module", "list", "--check")).toMatchObject([
    { commit: v2 },
    { commit: v1 },
    { commit: v1 },
  ]);
});

test("a module is its directory as committed, without its tests and what it ignores", async () => {
  const { root, web, succeed, files } = workspace({
    ...WEB,
    ".gitattributes": "* text eol=crlf filter=mark\n",
    "all/web/mosa.yaml": "ignore: [examples/]\n",
    "all/web/mosa.lock": "",
    "all/web/a.ms": "# a\n",
    "all/web/examples/site.ms": "node default { }",
    "all/web/tests/a.yaml": "",
  });
  symlinkSync("a.ms", join(web, "all/web/link"));
  symlinkSync("/etc/passwd", join(web, "all/web/examples/link"));
  const id = commit(web, "Links");
  const mark = join(root, "mark");
  writeTree(root, {
    "hooks/reference-transaction": `#!/bin/sh\ntouch ${mark}\n`,
    gitconfig: `[core]\nhooksPath = ${root}/hooks\n[filter "mark"]\nsmudge = touch ${mark}\n`,
  });
  chmodSync(join(root, "hooks/reference-transaction"), 0o755);
  await succeed("module", "add", "web", "--git", web, "--ref", id, "--dir", "all/web/");
  expect(Object.entries(await files()).filter(([path]) => path.startsWith("."))).toEqual([
    [".modules/web/a.ms", "# a\n"],
    [".modules/web/link", "# a\n"],
    [".modules/web/mosa.yaml", "ignore: [examples/]\n"],
  ]);
  expect(existsSync(mark)).toBe(false);
});

test.each<[string, (web: string) => unknown, string[]?]>([
  ["outside the module", (web) => symlinkSync(join(web, "../policy/site.ms"), join(web, "link"))],
  ["is a git submodule", (web) => commit(join(web, "inner"), "Inner", { a: "" })],
  [
    "is kept in Git LFS",
    (web) => writeFileSync(join(web, "big"), "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
  ],
  ["is ambiguous", (web) => git(web, "tag", "main", "HEAD"), ["--ref", "main"]],
  ["write its whole id", () => {}, ["--ref", "0123abc"]],
  ["has no directory 'other'", () => {}, ["--dir", "other"]],
  ["holds no manifest", () => {}, ["--dir", "files"]],
])("add says that a module %s, and writes nothing", async (reason, prepare, flags = []) => {
  const { policy, web, run } = workspace();
  prepare(web);
  commit(web, "Two");
  const { code, stderr } = await run("module", "add", "web", "--git", "../web", ...flags);
  expect([code, stderr]).toEqual([1, expect.stringContaining(reason)]);
  expect(readdirSync(policy)).toEqual(["site.ms"]);
});
