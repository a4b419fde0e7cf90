import { chmodSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCheckout } from "../../services/cli/revisions/checkout.ts";
import { readPolicyFiles } from "../../shared/host/policy-directory.ts";
import { scratch, writeTree } from "../support/files.ts";
import { commit, git } from "./repository.ts";

const ODD_NAME = 'policy/fïles/a "b"\\\n*.conf';

const read = (directory: string) => readCheckout(directory, readPolicyFiles(directory));

function repository() {
  const root = scratch({ "README.md": "", ".gitignore": "*.key\nbuild/\n" });
  writeTree(root, {
    "policy/site.ms": "node default { }\n",
    "policy/a": "a\n",
    "policy/b": "b\n",
    [ODD_NAME]: "x\n",
  });
  symlinkSync("a", join(root, "policy/link"));
  symlinkSync("fïles", join(root, "policy/linked"));
  return { root, policy: join(root, "policy"), id: commit(root, "Open port 443\n\nFor the shop.") };
}

test("a clean policy in a subdirectory has its commit, author, subject and place", () => {
  const { root, policy, id } = repository();
  expect(read(policy)).toEqual({
    commit: { id, author: "Ada Lovelace", subject: "Open port 443", directory: "policy", dirty: false },
    untracked: [],
    ignored: [],
  });
  expect(read(root)?.commit).toMatchObject({ directory: ".", dirty: false });
});

test.each<[string, (policy: string) => unknown]>([
  ["a change elsewhere", (policy) => writeTree(policy, { "../README.md": "new", "../notes": "" })],
  ["a mode", (policy) => chmodSync(join(policy, "a"), 0o755)],
  ["a file that no push takes", (policy) => writeTree(policy, { ".env": "", "fïles/.a.swp": "" })],
])("%s leaves it clean", (_, change) => {
  const { policy } = repository();
  change(policy);
  expect(read(policy)).toMatchObject({ commit: { dirty: false }, untracked: [], ignored: [] });
});

test.each<[string, (policy: string) => unknown]>([
  ["an edit", (policy) => writeTree(policy, { a: "edited" })],
  ["a deletion", (policy) => rmSync(join(policy, "b"))],
  ["a staged file", (policy) => git(writeTree(policy, { c: "" }), "add", "c")],
  [
    "an edit that git is told to overlook",
    (policy) => git(writeTree(policy, { a: "edited" }), "update-index", "--assume-unchanged", "a"),
  ],
  [
    "a link that leads elsewhere",
    (policy) => {
      symlinkSync("b", join(policy, "new"));
      renameSync(join(policy, "new"), join(policy, "link"));
    },
  ],
])("%s makes it dirty", (_, change) => {
  const { policy } = repository();
  change(policy);
  expect(read(policy)).toMatchObject({ commit: { dirty: true }, untracked: [], ignored: [] });
});

test("untracked and ignored files are named, also behind a link and in a repository of their own", () => {
  const { policy } = repository();
  writeTree(policy, { "new/file": "", "tls.key": "", "build/out/app": "" });
  symlinkSync("new", join(policy, "shortcut"));
  commit(join(policy, "vendor"), "Theirs", { "theirs.ms": "" });
  expect(read(policy)).toMatchObject({
    commit: { dirty: true },
    untracked: ["new/file", "shortcut/file", "vendor/theirs.ms"],
    ignored: ["build/out/app", "tls.key"],
  });
});

test("a policy that is generated into an ignored directory is dirty", () => {
  const { root } = repository();
  const generated = writeTree(join(root, "build/policy"), { "site.ms": "" });
  expect(read(generated)).toMatchObject({ commit: { dirty: true }, ignored: ["site.ms"] });
});

test("a shallow, detached checkout with converted line ends is clean", () => {
  const { root } = repository();
  const id = commit(root, "Second", { "policy/a": "one\ntwo\n" });
  const clone = scratch();
  git(clone, "clone", "--depth=1", "--config=core.autocrlf=true", `file://${root}`, ".");
  git(clone, "checkout", "--detach");
  expect(Buffer.from(readPolicyFiles(join(clone, "policy")).get("a")!).toString()).toBe("one\r\ntwo\r\n");
  expect(read(join(clone, "policy"))?.commit).toMatchObject({ id, subject: "Second", dirty: false });
});

test("a linked worktree, a link to the policy and a SHA-256 repository are read", () => {
  const { root, policy, id } = repository();
  const elsewhere = scratch();
  git(root, "worktree", "add", "--detach", join(elsewhere, "tree"));
  symlinkSync(policy, join(elsewhere, "link"));
  for (const path of ["tree/policy", "link"])
    expect(read(join(elsewhere, path))?.commit).toMatchObject({ id, directory: "policy", dirty: false });

  const modern = scratch({ "site.ms": "" });
  git(modern, "init", "--object-format=sha256");
  const long = commit(modern, "First");
  expect(long).toHaveLength(64);
  expect(read(modern)?.commit).toMatchObject({ id: long, dirty: false });
});

test("a submodule counts: its files, its commit and its absence", () => {
  const { root, policy } = repository();
  const library = scratch();
  commit(library, "Library", { "library.ms": "" });
  git(root, "submodule", "add", library, "policy/library");
  commit(root, "Add the library");
  const inside = join(policy, "library");
  expect(read(policy)?.commit.dirty).toBe(false);

  writeTree(inside, { extra: "" });
  expect(read(policy)).toMatchObject({ commit: { dirty: true }, untracked: ["library/extra"] });
  commit(inside, "Ahead");
  expect(read(policy)).toMatchObject({ commit: { dirty: true }, untracked: [] });
  rmSync(inside, { recursive: true });
  mkdirSync(inside);
  expect(read(policy)?.commit.dirty).toBe(true);
});

test("there is none outside a repository, or before its first commit", () => {
  const directory = scratch({ "site.ms": "" });
  expect(read(directory)).toBeUndefined();
  git(directory, "init");
  expect(read(directory)).toBeUndefined();
});

test("an author and a subject become one short, printable line", () => {
  const directory = scratch();
  commit(directory, "First", { "site.ms": "" });
  const subject = `\u001b[2J\u202eone\ttwo\rthree\u2028${"😀".repeat(5000)}`;
  git(directory, "commit", "--allow-empty", "--author=Eve\u001b[31m <eve@example.com>", "-m", subject);
  expect(read(directory)?.commit).toMatchObject({
    author: "Eve�[31m",
    subject: `�[2J�one two three ${"😀".repeat(180)}…`,
  });
  git(directory, "commit", "--allow-empty", "--allow-empty-message", "-m", "");
  expect(read(directory)?.commit.subject).toBe("");
});

test("a policy whose files look like a repository has none of its programs run", () => {
  const original = scratch();
  const marker = join(original, "marker");
  commit(original, "First", { "site.ms": "committed", ".gitattributes": "* filter=mark" });
  const policy = join(scratch(), "policy");
  renameSync(join(original, ".git"), policy);
  const config = `[core]\nrepositoryformatversion = 0\nbare = false\nworktree = ${policy}\n[filter "mark"]\nclean = touch ${marker}\n`;
  writeTree(policy, { config, "site.ms": "edited", "info/attributes": "* filter=mark" });
  expect(() => read(policy)).toThrow("is a bare repository");
  expect(existsSync(marker)).toBe(false);
});
