import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { type FileTree, writeTree } from "../support/files.ts";
import { PrunedBox } from "./box.ts";

function tarball(box: PrunedBox, name: string, files: FileTree) {
  const source = writeTree(join(box.home, name), files);
  execFileSync("tar", ["-cf", `${source}.tar`, "-C", source, ...Object.keys(files)]);
  return `${source}.tar`;
}

test("a download goes, or gives way to the file that it replaced", async () => {
  const box = new PrunedBox({ old: "first" });
  const start = box.tree();
  const file = tarball(box, "app", { a: "1" });
  await box.converge(`download { ['@/old', '@/d/new']:
    url => 'file://${file}', sha256 => '${sha256(readFileSync(file))}', mode => '0600', parents => true }`);
  await box.converge("");
  expect(box.tree()).toEqual(start);
});

describe("an archive", () => {
  test("goes with its directories, also after another version and an edit by the policy", async () => {
    const box = new PrunedBox();
    await box.converge(
      `archive { '@/opt/app': path => '${tarball(box, "one", { "bin/a": "1", old: "" })}' }`,
    );
    await box.converge(
      `archive { '@/opt/app': path => '${tarball(box, "two", { "bin/a": "22", conf: "" })}' }`,
    );
    await box.converge(
      `archive { '@/opt/app': path => '${box.home}/two.tar' } file { '@/opt/app/conf': content => 'x' }`,
    );
    await box.converge("");
    expect([box.list(), await box.leftBehind()]).toEqual([[], []]);
  });

  test("gives back the files that it replaced, and only when it goes", async () => {
    const box = new PrunedBox({ "app/conf": "first" });
    const start = box.tree();
    await box.converge(`archive { '@/app': path => '${tarball(box, "one", { conf: "1", a: "" })}' }`);
    await box.converge(`archive { '@/app': path => '${tarball(box, "two", { conf: "22", a: "" })}' }`);
    expect(box.read("app/conf")).toBe("22");
    await box.converge("");
    expect(box.tree()).toEqual(start);
  });

  test("leaves what a program has written, and a file that is still declared", async () => {
    const box = new PrunedBox();
    const file = "file { '@/app/c': content => '3' }";
    await box.converge(`archive { '@/app': path => '${tarball(box, "one", { a: "1", b: "2", c: "3" })}' }`);
    writeTree(box.path("app"), { a: "edited", data: "theirs" });
    await box.converge(file);
    expect(box.list("app")).toEqual(["a", "c", "data"]);
    await box.converge("");
    expect([box.list("app"), await box.leftBehind()]).toEqual([["a", "data"], ["directory @/app: needed"]]);
  });
});

describe("a checkout", () => {
  const git = (directory: string, ...args: string[]) =>
    execFileSync(
      "git",
      ["-C", directory, "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args],
      {
        encoding: "utf8",
        stdio: "pipe",
      },
    ).trim();

  function withRepository() {
    const box = new PrunedBox();
    const repository = writeTree(join(box.home, "repository"), { a: "1", ".gitignore": "uploads\n" });
    git(repository, "init", "--initial-branch=main");
    git(repository, "add", ".");
    git(repository, "commit", "-m", "first");
    git(repository, "checkout", "--detach");
    git(repository, "commit", "--allow-empty", "-m", "released");
    git(repository, "tag", "v1");
    git(repository, "checkout", "main");
    const declare = (revision: string) =>
      `git { '@/srv/app': repository => '${repository}', revision => '${revision}' }`;
    return { box, repository, declare, app: box.path("srv/app") };
  }

  test("goes with the files that the policy put in it", async () => {
    const { box, declare } = withRepository();
    await box.converge(
      `${declare("main")} file { ['@/srv/app/.env', '@/srv/app/a']: content => 'x', after => git[] }`,
    );
    await box.converge("");
    expect([box.list(), await box.leftBehind()]).toEqual([[], []]);
  });

  test.each<[string, (app: string) => unknown]>([
    ["an edit", (app) => writeFileSync(join(app, "a"), "2")],
    ["an ignored file", (app) => writeTree(app, { "uploads/photo": "" })],
    ["a commit", (app) => git(app, "commit", "--allow-empty", "-m", "local")],
    ["a stash", (app) => git(writeTree(app, { a: "2" }), "stash")],
    ["a hook", (app) => writeTree(app, { ".git/hooks/post-merge": "make" })],
    ["a hidden edit", (app) => git(writeTree(app, { a: "2" }), "update-index", "--skip-worktree", "a")],
  ])("stays for %s", async (_, work) => {
    const { box, declare, app } = withRepository();
    await box.converge(declare("main"));
    work(app);
    expect(await box.changes("")).toEqual([]);
    expect(await box.leftBehind()).toContainEqual(expect.stringContaining("checkout in @/srv/app"));
  });

  test("that was there before returns to its branch", async () => {
    const { box, repository, declare, app } = withRepository();
    git(box.root, "clone", repository, app);
    await box.converge(declare("v1"));
    await box.converge("");
    expect(git(app, "symbolic-ref", "HEAD")).toBe("refs/heads/main");
  });
});
