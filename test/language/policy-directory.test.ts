import { execFileSync } from "node:child_process";
import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPolicyFiles } from "../../shared/host/policy-directory.ts";
import { scratch } from "../support/files.ts";

test("every file is read, and links that stay inside are followed", () => {
  const root = scratch({ "p/site.ms": "", "p/files/a": "a" });
  symlinkSync("files", join(root, "p/same"));
  symlinkSync("p", join(root, "link"));
  expect([...readPolicyFiles(join(root, "link")).keys()]).toEqual(["files/a", "same/a", "site.ms"]);
});

test("dot-files are content, but not at the root, and never those of version control or editors", () => {
  const content = ["files/.bashrc", "files/.gitconfig", "files/.ssh/config"];
  const clutter = [".env", ".git/x.ms", "module/.git/config", "submodule/.git", "files/.motd.swp"];
  const root = scratch(Object.fromEntries([...content, ...clutter].map((path) => [path, ""])));
  symlinkSync("emacs@host.1", join(root, "files/.#motd"));
  expect([...readPolicyFiles(root).keys()]).toEqual(content);
});

test.each([
  [".git", "outside the policy"],
  [".git/config", "outside the policy"],
  ["../p-private/key", "outside the policy"],
  ["../p-private", "outside the policy"],
  ["..", "outside the policy"],
  [".", "a directory that holds it"],
  ["nowhere", "does not exist"],
  ["link", "loop"],
])("a link to %s is refused", (target, reason) => {
  const root = scratch({ "p/site.ms": "", "p/.git/config": "", "p-private/key": "" });
  symlinkSync(target, join(root, "p/link"));
  expect(() => readPolicyFiles(join(root, "p"))).toThrow(reason);
});

test("a pipe is refused, and not waited on", () => {
  const root = scratch();
  execFileSync("mkfifo", [join(root, "pipe")]);
  expect(() => readPolicyFiles(root)).toThrow("neither a file nor a directory");
});

test("an oversized file is refused before it is read", () => {
  const root = scratch({ image: "" });
  truncateSync(join(root, "image"), 2 ** 33);
  expect(() => readPolicyFiles(root)).toThrow("With image the policy is over 256 MiB");
});
