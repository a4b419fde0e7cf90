import type { EnvironmentVariables } from "../../../host/process/environment.ts";
import { type Git, gitAs, gitDirectoryOf, headOf } from "./repository.ts";
import { staleSubmodules } from "./submodules.ts";

const DIGITS = /^[0-9a-f]{7,64}$/i;
const FULL_ID_DIGITS = 40;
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
  /** Whether to look at submodules. */
  readonly submodules: boolean;
}

interface CheckoutState {
  readonly exists: boolean;
  readonly repository?: string;
  readonly revision?: string;
  readonly modified?: boolean;
  readonly submodules?: string[];
}

/**
 * The subject says what the checkout should be. A field that agrees with it is given back in the same words,
 * since only the repository can tell whether a commit is what `main` means now.
 */
export async function observeCheckout(subject: CheckoutSubject): Promise<CheckoutState> {
  const { path, repository, revision } = subject;
  const gitDirectory = gitDirectoryOf(path);
  if (gitDirectory === undefined) return { exists: false, ...(subject.submodules && { submodules: [] }) };
  const git = gitAs(subject.user, subject.env);
  const origin = await git(path, ["config", "remote.origin.url"], [0, NO_SUCH_SETTING]);
  // `git config` does not say that it refuses another user's checkout.
  if (origin === "") await git(path, ["rev-parse", "--git-dir"]);
  const head = await headOf(path, gitDirectory, git);
  const isPinned = DIGITS.test(revision) && head.startsWith(revision.toLowerCase());
  // Another origin may be gone for good, and is about to be replaced.
  const isCurrent = isPinned || (origin === repository && (await commitOf(subject, git)) === head);
  const status = ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"];
  return {
    exists: true,
    repository: origin === repository ? origin : withoutCredentials(origin),
    revision: isCurrent ? revision : head.slice(0, SHOWN_DIGITS),
    ...(subject.status && { modified: (await git(path, status)) !== "" }),
    ...(subject.submodules && { submodules: await staleSubmodules(path, git) }),
  };
}

/** What the revision means now, given that it is not the id of the commit that is checked out. */
async function commitOf({ path, revision }: CheckoutSubject, git: Git): Promise<string | undefined> {
  if (!DIGITS.test(revision)) return commitNamed(revision, path, git);
  // Digits may name a tag or a branch too, or be the id of a tag. A plan to change commits needs no repository.
  const named =
    revision.length < FULL_ID_DIGITS
      ? await commitNamed(revision, path, git).catch(() => undefined)
      : undefined;
  const local = ["rev-parse", "--quiet", "--verify", `${revision}^{commit}`];
  return named ?? ((await git(path, local, [0, 1])) || undefined);
}

/** What the repository means by a name, by the rules that `git fetch` follows. */
async function commitNamed(name: string, checkout: string, git: Git): Promise<string | undefined> {
  const listing = await git(checkout, ["ls-remote", "origin", name, `${name}^{}`]);
  const commits = new Map(
    listing.split("\n").map((line) => {
      const [commit = "", reference = ""] = line.split("\t");
      return [reference, commit];
    }),
  );
  const reference = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"]
    .map((prefix) => prefix + name)
    .find((candidate) => commits.has(candidate));
  // An annotated tag is listed twice: with its own id, and with its commit's.
  return reference && (commits.get(`${reference}^{}`) ?? commits.get(reference));
}

function withoutCredentials(url: string): string {
  return url.replace(/:\/\/[^/]*@/, "://…@");
}
