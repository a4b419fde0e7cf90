import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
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

export function isPartOfPolicy(path: string): boolean {
  return !IGNORED.test(path);
}

/** Reads the files below a directory. Links are followed as long as they stay inside it. */
export function readPolicyFiles(directory: string): Files {
  const root = reading(`the policy directory ${directory}`, () => realpathSync(directory));
  if (!statSync(root).isDirectory()) {
    throw new UserError(`${directory} is not a directory. A policy is a directory of .ms files.`);
  }
  const reader = new PolicyReader(root);
  reader.readDirectory(root, "", [root]);
  return reader.files;
}

class PolicyReader {
  readonly files = new Map<string, Uint8Array>();
  readonly #meter = new PolicyMeter();
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  /** `ancestors` holds the real paths of this directory and of those that led to it. */
  readDirectory(directory: string, prefix: string, ancestors: readonly string[]): void {
    const entries = reading(prefix || directory, () => readdirSync(directory, { withFileTypes: true }));
    for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = prefix + entry.name;
      if (!isPartOfPolicy(path)) continue;
      const location = join(directory, entry.name);
      this.#readEntry(entry.isSymbolicLink() ? this.#follow(location, path) : location, path, ancestors);
    }
  }

  #readEntry(location: string, path: string, ancestors: readonly string[]): void {
    const status = reading(path, () => statSync(location));
    // Directories count too, or links between empty ones could multiply without end.
    const overLimit = this.#meter.add(path, status.isFile() ? status.size : 0);
    if (overLimit !== undefined) throw new UserError(overLimit);
    if (status.isFile()) {
      const content = reading(path, () => readFileSync(location));
      this.files.set(path, content);
    } else if (!status.isDirectory()) {
      throw new UserError(`${path} in the policy is neither a file nor a directory.`);
    } else if (ancestors.includes(location)) {
      throw new UserError(`${path} in the policy is a link to a directory that holds it.`);
    } else this.readDirectory(location, `${path}/`, [...ancestors, location]);
  }

  #follow(link: string, path: string): string {
    const target = reading(`what ${path} links to`, () => realpathSync(link));
    // A path that leaves the root starts with a dot too.
    if (isPartOfPolicy(relative(this.#root, target))) return target;
    throw new UserError(`${path} is a link to ${target}, outside the policy. Copy it in instead.`);
  }
}

function reading<T>(what: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UserError(`Cannot read ${what}: ${REASONS.get(codeOf(error)) ?? messageOf(error)}.`);
  }
}
