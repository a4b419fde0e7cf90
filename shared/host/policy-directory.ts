import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { join, relative } from "node:path";
import { codeOf, messageOf, UserError } from "../protocol/errors.ts";
import type { Files } from "../protocol/policy/policy.ts";
import { PolicyMeter } from "../protocol/policy/policy-limits.ts";

const REASONS: ReadonlyMap<string | undefined, string> = new Map([
  ["ENOENT", "it does not exist"],
  ["ENOTDIR", "it does not exist"],
  ["EACCES", "permission denied"],
  ["ELOOP", "its links form a loop"],
]);

/**
 * Paths that are no part of a policy: the dot-files at its root, which belong to tools and may hold credentials, and
 * at any depth the files of version control, editors and file managers.
 */
const IGNORED = /^\.|\/\.(?:git|hg|svn|DS_Store|#[^/]*|[^/]*\.sw[a-p])(?:\/|$)/;

/** Says which paths from a root to read. That of a directory ends in a slash. */
export type PathFilter = (path: string) => boolean;

/** What errors call the directory that is read. */
type RootKind = "policy" | "module";

export function isPartOfPolicy(path: string): boolean {
  return !IGNORED.test(path);
}

/** The real path of a policy's directory. */
export function policyRoot(directory: string): string {
  const root = reading(`the policy directory ${directory}`, () => realpathSync(directory));
  if (!statSync(root).isDirectory()) {
    throw new UserError(`${directory} is not a directory. A policy is a directory of .ms files.`);
  }
  return root;
}

/** Reads the files below a directory, whatever its settings say. Links are followed as long as they stay among them. */
export function readPolicyFiles(
  directory: string,
  includes: PathFilter = isPartOfPolicy,
  kind: RootKind = "policy",
): Files {
  const root = policyRoot(directory);
  const reader = new PolicyReader(root, includes, kind);
  reader.readDirectory(root, "", [root]);
  return reader.files;
}

/** One file at a root, by the same rules. */
export function readPolicyFile(
  root: string,
  name: string,
  kind: RootKind = "policy",
): Uint8Array | undefined {
  const location = join(root, name);
  const status = reading(name, () => lstatSync(location, { throwIfNoEntry: false }));
  if (status === undefined) return undefined;
  const reader = new PolicyReader(root, isPartOfPolicy, kind);
  reader.readEntry(location, name, status, [root]);
  return reader.files.get(name);
}

class PolicyReader {
  readonly files = new Map<string, Uint8Array>();
  readonly #meter = new PolicyMeter();
  readonly #root: string;
  readonly #includes: PathFilter;
  readonly #kind: RootKind;

  constructor(root: string, includes: PathFilter, kind: RootKind) {
    this.#root = root;
    this.#includes = includes;
    this.#kind = kind;
  }

  /** `ancestors` holds the real paths of this directory and of those that led to it. */
  readDirectory(directory: string, prefix: string, ancestors: readonly string[]): void {
    const entries = reading(prefix || directory, () => readdirSync(directory, { withFileTypes: true }));
    for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = prefix + entry.name;
      const location = join(directory, entry.name);
      const isDirectory = entry.isSymbolicLink() ? leadsToDirectory(location) : entry.isDirectory();
      if (this.#includes(isDirectory ? `${path}/` : path)) this.readEntry(location, path, entry, ancestors);
    }
  }

  readEntry(
    entryLocation: string,
    path: string,
    entry: Pick<Stats, "isSymbolicLink">,
    ancestors: readonly string[],
  ): void {
    const location = entry.isSymbolicLink() ? this.#follow(entryLocation, path) : entryLocation;
    const status = reading(path, () => statSync(location));
    // Directories count too, or links between empty ones could multiply without end.
    const overLimit = this.#meter.add(path, status.isFile() ? status.size : 0);
    if (overLimit !== undefined) throw new UserError(overLimit);
    if (status.isFile()) {
      const content = reading(path, () => readFileSync(location));
      this.files.set(path, content);
    } else if (!status.isDirectory()) {
      throw new UserError(`${path} in the ${this.#kind} is neither a file nor a directory.`);
    } else if (ancestors.includes(location)) {
      throw new UserError(`${path} in the ${this.#kind} is a link to a directory that holds it.`);
    } else this.readDirectory(location, `${path}/`, [...ancestors, location]);
  }

  #follow(link: string, path: string): string {
    const target = reading(`what ${path} links to`, () => realpathSync(link));
    const inside = relative(this.#root, target);
    // A path that leaves the root starts with a dot too.
    if (!isPartOfPolicy(inside))
      throw new UserError(`${path} is a link to ${target}, outside the ${this.#kind}. Copy it in instead.`);
    if (inside === "" || this.#includes(leadsToDirectory(target) ? `${inside}/` : inside)) return target;
    throw new UserError(`${path} is a link to ${inside}, which is ignored or part of a module.`);
  }
}

export function leadsToDirectory(location: string): boolean {
  return existsSync(location) && statSync(location).isDirectory();
}

function reading<T>(what: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UserError(`Cannot read ${what}: ${REASONS.get(codeOf(error)) ?? messageOf(error)}.`);
  }
}
