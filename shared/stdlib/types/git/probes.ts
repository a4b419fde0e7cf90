import { existsSync } from "node:fs";
import { Accounts } from "../../../host/files/accounts.ts";
import { answerOf } from "../../../host/process/capture.ts";
import { prepareCommand } from "../../../host/process/command.ts";
import type { EnvironmentVariables } from "../../../host/process/environment.ts";

const COMMIT = /^[0-9a-f]{7,64}$/;
const SHOWN_DIGITS = 12;
const NO_SUCH_SETTING = 1;

interface CheckoutSubject {
  readonly path: string;
  readonly repository: string;
  readonly revision: string;
  readonly user: string | undefined;
  readonly env: EnvironmentVariables;
  /** Whether to look for changes to tracked files. */
  readonly status: boolean;
}

interface CheckoutState {
  readonly exists: boolean;
  readonly repository?: string;
  readonly revision?: string;
  readonly modified?: boolean;
}

type Git = (args: readonly string[], accepted?: readonly number[]) => Promise<string>;

/**
 * The subject says what the checkout should be. A field that agrees with it is given back in the same words,
 * since only the repository can tell whether a commit is what `main` means now.
 */
export async function observeCheckout(subject: CheckoutSubject): Promise<CheckoutState> {
  const { path, repository, revision } = subject;
  // A clone whose first checkout failed has no index.
  if (!existsSync(`${path}/.git/index`)) return { exists: false };
  const git = gitIn(subject);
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
    ...(subject.status && { modified: (await git(status)) !== "" }),
  };
}

function gitIn({ path: cwd, user, env: variables }: CheckoutSubject): Git {
  const accounts = new Accounts();
  return async (args, accepted) => {
    const request = { command: ["git", ...args], cwd, user, env: variables };
    const { argv, env } = await prepareCommand(request, accounts);
    return (await answerOf(argv, { cwd, env, accepted })).trim();
  };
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
