import { existsSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { Accounts } from "../../../host/files/accounts.ts";
import { removePath } from "../../../host/files/remove.ts";
import type { ThingState } from "../../../protocol/ledger.ts";
import { anyText } from "../../descriptors/readers.ts";
import type { Keeper } from "../../descriptors/thing.ts";
import { missingParents } from "../file/keeper.ts";
import { pathThing } from "../file/thing.ts";
import { localWork } from "./local-work.ts";
import { type Git, gitAs } from "./repository.ts";
import { REMOVED_CHECKOUT } from "./thing.ts";

const NONE = 1;
const BRANCH_PREFIX = "refs/heads/";

export const checkoutKeeper: Keeper = {
  async read({ name: directory }, wants): Promise<ThingState> {
    if (!existsSync(join(directory, ".git"))) return { exists: false };
    if (!wants("head") && !wants("origin")) return { exists: true };
    const git = await gitFor(directory);
    const ask = (...args: string[]): Promise<string> => git(directory, args, [0, NONE]);
    return {
      exists: true,
      head: (await ask("symbolic-ref", "--quiet", "HEAD")) || (await ask("rev-parse", "HEAD")),
      origin: await ask("config", "remote.origin.url"),
    };
  },

  byproducts: async (directory) => missingParents(join(directory, ".git")),

  save: async (_, before, declared) =>
    before.exists && declared.exists === false ? { aspect: "exists", reason: REMOVED_CHECKOUT } : undefined,

  async obstacle({ name: directory, target }) {
    const work = target.exists ? [] : await localWork(directory, await gitFor(directory));
    return work.length > 0 ? { neededBy: work.map(pathThing) } : undefined;
  },

  async restore(restorations, call) {
    for (const { name, target } of restorations)
      await (target.exists ? moveBack(name, target, call) : empty(name));
  },
};

/** Its data goes last and at once, so that a removal that is cut short is still that of a sound checkout. */
async function empty(directory: string): Promise<void> {
  for (const name of readdirSync(directory).filter((entry) => entry !== ".git"))
    await removePath(join(directory, name), { force: true });
  const aside = join(directory, ".git.mosa-removed");
  renameSync(join(directory, ".git"), aside);
  await removePath(aside, { force: true });
}

/** git refuses if that would lose an edit. */
async function moveBack(directory: string, target: ThingState, call: BuiltinCall): Promise<void> {
  const options = { cwd: directory, user: await ownerOf(directory) };
  const git = (...args: string[]): Promise<void> => mustRun(call, ["git", ...args], options);
  const [origin, head] = [anyText(target.origin), anyText(target.head)];
  if (origin === "") await git("remote", "remove", "origin");
  else if (origin !== undefined) await git("config", "--replace-all", "remote.origin.url", origin);
  if (head === undefined) return;
  const revision = head.startsWith(BRANCH_PREFIX) ? [head.slice(BRANCH_PREFIX.length)] : ["--detach", head];
  await git("checkout", "--quiet", "--no-overwrite-ignore", ...revision, "--");
  if (existsSync(join(directory, ".gitmodules"))) await git("submodule", "--quiet", "update", "--recursive");
}

/** As its owner, since a checkout's settings can run commands. */
async function gitFor(directory: string): Promise<Git> {
  const environment = { GIT_TERMINAL_PROMPT: "0", GIT_CEILING_DIRECTORIES: join(directory, "..") };
  return gitAs(await ownerOf(directory), environment);
}

async function ownerOf(directory: string): Promise<string> {
  const uid = String(statSync(join(directory, ".git")).uid);
  return (await new Accounts().users.find(uid))?.name ?? uid;
}
