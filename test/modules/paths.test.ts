import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPolicyCheckout } from "../../services/cli/revisions/module-checkouts.ts";
import { openPolicy } from "../../shared/host/open-policy.ts";
import { valueOf } from "../language/support.ts";
import { commit } from "../review/repository.ts";
import { scratch, writeTree } from "../support/files.ts";
import { WEB, workspace } from "./workspace.ts";

const checkoutOf = async (policy: string) => readPolicyCheckout(valueOf(await openPolicy(policy)))!;
const isDirty = async (policy: string) => (await checkoutOf(policy)).commit.dirty;

test("a directory beside the policy is read as it is, and list --check insists on its pin", async () => {
  const { policy, web, run, succeed, files } = workspace();
  await succeed("module", "add", "web", "--path", "../web");
  commit(policy, "One");
  expect(await isDirty(policy)).toBe(false);
  commit(web, "Two", { "files/page": "two\n" });
  expect((await files())[".modules/web/files/page"]).toBe("two\n");
  expect(await isDirty(policy)).toBe(true);
  expect(await run("module", "list", "--check")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("changed"),
  });
  await succeed("module", "update");
  await succeed("module", "list", "--check");
  expect((await run("module", "list", "--check", "--policy", "..")).stderr).toContain("has no mosa.yaml");
});

test("a module in the policy's repository is dirty only until it is committed", async () => {
  const root = scratch({
    "policy/mosa.yaml": "modules: { web: { path: ../web } }\n",
    "policy/mosa.lock": `modules: { web: { path: ../web, hash: "sha256:${"0".repeat(64)}" } }\n`,
    "web/web.ms": "",
  });
  commit(root, "One");
  expect(await isDirty(join(root, "policy"))).toBe(false);
  writeTree(root, { "web/web.ms": "# edited" });
  expect(await isDirty(join(root, "policy"))).toBe(true);
});

test("a directory inside the policy needs no lock, is read once, and counts for the commit", async () => {
  const { policy, succeed, files } = workspace();
  writeTree(policy, { "mosa.yaml": "modules:\n  web: { path: modules/web }\n" });
  writeTree(join(policy, "modules/web"), { ...WEB, "tests/a.yaml": "" });
  commit(policy, "One");
  expect(Object.keys(await files())).toEqual([
    "mosa.yaml",
    "site.ms",
    ".modules/web/files/page",
    ".modules/web/web.ms",
  ]);
  expect(await isDirty(policy)).toBe(false);
  // The module is not in canonical form, which is its own concern.
  await succeed("fmt", "--check", ".");
  expect((await succeed("fmt", "modules/web")).stdout).toBe("modules/web/web.ms\n");
  await succeed("check", "--strict", "modules/web");
  writeTree(policy, { "modules/web/new": "" });
  expect(await checkoutOf(policy)).toMatchObject({ commit: { dirty: true }, untracked: ["modules/web/new"] });
});

test("a module's example is no part of it, and its links cannot leave it", async () => {
  const { web, succeed } = workspace();
  writeTree(web, { "example/site.ms": "node default { include 'web' }" });
  await succeed("module", "add", "web", "--path", "..", "--policy", "../web/example");
  await succeed("check", "../web/example");
  symlinkSync("../policy/site.ms", join(web, "link"));
  await expect(openPolicy(join(web, "example"))).rejects.toThrow(
    /^Module web: link is a link to .*, outside the module/,
  );
});

test("what is ignored is not read, and does not make a checkout dirty", async () => {
  const kept = ["files/build", "files/deep/out/a", "mosa.yaml", "site.ms"];
  const ignored = ["README.md", "files/a.md", "build/a.ms", "files/deep/build/b", "out/a", "docs/a/b.png"];
  const policy = scratch(Object.fromEntries([...kept, ...ignored].map((path) => [path, ""])));
  commit(policy, "One", { "mosa.yaml": "ignore: ['*.md', build/, /out, docs/**, '*.yaml', result]\n" });
  symlinkSync("/nowhere", join(policy, "result"));
  writeTree(policy, { "README.md": "edited", "build/new": "" });
  expect([...valueOf(await openPolicy(policy)).files.keys()]).toEqual(kept);
  expect(await checkoutOf(policy)).toMatchObject({ commit: { dirty: false }, untracked: [] });
  symlinkSync("README.md", join(policy, "link"));
  await expect(openPolicy(policy)).rejects.toThrow("link is a link to README.md, which is ignored");
});
