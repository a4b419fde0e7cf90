import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { openPolicy } from "../../shared/host/open-policy.ts";
import { valueOf } from "../language/support.ts";
import { commit, git } from "../review/repository.ts";
import { mosa } from "../support/cli.ts";
import { type FileTree, scratch } from "../support/files.ts";

export const WEB = {
  "web.ms": "class web { exec { 'page': stdin => source('files/page') } }\n",
  "files/page": "one\n",
};

/** A policy, the repository `web` beside it with the tag v1, and a cache of their own. */
export function workspace(module: FileTree = WEB) {
  const root = scratch({ "policy/site.ms": "node default {\n  include 'web'\n}\n" });
  const [policy, web, cache] = ["policy", "web", "cache"].map((name) => join(root, name));
  const v1 = commit(web, "One", module);
  git(web, "tag", "--annotate", "--message", "One", "v1");
  const env = { XDG_CACHE_HOME: cache, GIT_CONFIG_GLOBAL: join(root, "gitconfig") };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const run = (...args: string[]) => mosa(args, { cwd: policy, env });
  async function succeed(...args: string[]) {
    const finished = await run(...args);
    expect(finished.code, finished.stderr).toBe(0);
    return finished;
  }
  return {
    root,
    policy,
    web,
    cache,
    v1,
    run,
    succeed,
    add: (...more: string[]) => succeed("module", "add", "web", "--git", "../web", "--ref", "v1", ...more),
    json: async (...args: string[]) => JSON.parse((await succeed(...args, "--json")).stdout),
    text: (path: string) => readFileSync(join(policy, path), "utf8"),
    open: () => openPolicy(policy),
    /** The text of all that a push would take along. */
    files: async () => {
      const { files } = valueOf(await openPolicy(policy));
      return Object.fromEntries([...files].map(([path, bytes]) => [path, String(bytes)]));
    },
  };
}
