import { existsSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import { isJsonObject, type Json } from "../../protocol/json.ts";
import type { Observation } from "../../protocol/probe.ts";
import { Accounts } from "../files/accounts.ts";
import { absolutePath } from "../probes/files.ts";
import type { Environment } from "../process/environment.ts";
import { prepareInvocation } from "../process/invocation.ts";
import { asName } from "./arguments.ts";
import { answerOf } from "./programs.ts";

const COMMIT = /^[0-9a-f]{7,64}$/;
const SHOWN_DIGITS = 12;
const NO_SUCH_SETTING = 1;

type Git = (args: readonly string[], accepted?: readonly number[]) => Promise<string>;

/**
 * The subject says what the checkout should be. A field that agrees with it is given back in the same words,
 * since only the repository can tell whether a commit is what `main` means now.
 */
export async function observeCheckout(subject: Json): Promise<Observation> {
  if (!isJsonObject(subject)) throw new UserError("expected a map with path, repository and revision");
  const path = absolutePath(subject.path);
  const repository = asName(subject.repository, "a repository");
  const revision = asName(subject.revision, "a revision");
  // A clone whose first checkout failed has no index.
  if (!existsSync(`${path}/.git/index`)) return { exists: false };
  const git = gitIn(path, subject.user, subject.env);
  const origin = await git(["config", "remote.origin.url"], [0, NO_SUCH_SETTING]);
  const head = await git(["rev-parse", "HEAD"]);
  // Another origin may be gone for good, and is about to be replaced.
  const current = COMMIT.test(revision)
    ? head.startsWith(revision)
    : origin === repository && (await commitsNamed(revision, git)).includes(head);
  const status = ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"];
  return {
    exists: true,
    repository: origin === repository ? origin : withoutCredentials(origin),
    revision: current ? revision : head.slice(0, SHOWN_DIGITS),
    ...(subject.status === true && { modified: (await git(status)) !== "" }),
  };
}

function gitIn(cwd: string, owner: Json | undefined, variables: Json | undefined): Git {
  const user = typeof owner === "string" ? owner : undefined;
  const accounts = new Accounts();
  return async (args, accepted) => {
    const request = { command: ["git", ...args], cwd, user, env: environmentOf(variables) };
    const { argv, env } = await prepareInvocation(request, accounts);
    return (await answerOf(argv, { cwd, env, accepted })).trim();
  };
}

function environmentOf(variables: Json = {}): Environment {
  if (!isJsonObject(variables)) throw new UserError("env is a map");
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) =>
      typeof value === "object" ? [] : [[name, String(value)]],
    ),
  );
}

/** What the repository means by a branch or a tag. An annotated tag gives its own id too. */
async function commitsNamed(revision: string, git: Git): Promise<string[]> {
  const references = [
    revision,
    `refs/heads/${revision}`,
    `refs/tags/${revision}`,
    `refs/tags/${revision}^{}`,
  ];
  return (await git(["ls-remote", "origin", revision, `${revision}^{}`])).split("\n").flatMap((line) => {
    const [commit = "", reference = ""] = line.split("\t");
    return references.includes(reference) ? [commit] : [];
  });
}

function withoutCredentials(url: string): string {
  return url.replace(/:\/\/[^/]*@/, "://…@");
}
