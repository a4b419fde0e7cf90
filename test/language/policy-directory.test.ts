import { execFileSync } from "node:child_process";
import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPolicyFiles } from "../../shared/host/policy-directory.ts";
import { scratch } from "../support/files.ts";

test("every file is read, dot-files aside, and links that stay inside are followed", () => {
  const root = scratch({ "p/site.ms": "", "p/files/a": "a", "p/.git/x.ms": "", "p/files/.swap": "" });
  symlinkSync("files", join(root, "p/same"));
  symlinkSync("p", join(root, "link"));
  expect([...readPolicyFiles(join(root, "link")).keys()]).toEqual(["files/a", "same/a", "site.ms"]);
});

test.each([
  ["../p-private/key", "outside the policy"],
  ["../p-private", "outside the policy"],
  ["..", "outside the policy"],
  [".", "a directory that holds it"],
  ["nowhere", "does not exist"],
  ["link", "loop"],
])("a link to %s is refused", (target, reason) => {
  const root = scratch({ "p/site.ms": "", "p-private/key": "" });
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
