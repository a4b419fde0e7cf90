import { hash } from "node:crypto";
import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { isPartOfPolicy, leadsToDirectory, type PathFilter } from "../../../shared/host/policy-directory.ts";
import type { Commit } from "../../../shared/protocol/api/revisions.ts";
import { printableCommit } from "../../../shared/protocol/commit.ts";
import type { Files } from "../../../shared/protocol/policy/policy.ts";
import { git, gitList, headOf } from "./git.ts";

// The files that are pushed are compared with the commit itself. `git status` would pass over ignored files and those
// marked assume-unchanged, and would count changes that no push takes along, such as to a mode.

/** How a policy's files stand to git. */
interface Comparison {
  readonly dirty: boolean;
  readonly untracked: readonly string[];
  readonly ignored: readonly string[];
}

export interface Checkout extends Omit<Comparison, "dirty"> {
  readonly commit: Commit;
}

/** The files that were read below a directory. */
interface WorkTree {
  readonly root: string;
  readonly files: Files;
  readonly includes: PathFilter;
}

interface TreeEntry {
  readonly kind: "file" | "link" | "submodule";
  readonly id: string;
  readonly path: string;
}

/** The commit that a policy's files were read from, if there is one. Only the paths that `includes` takes count. */
export function readCheckout(
  directory: string,
  files: Files,
  includes: PathFilter = isPartOfPolicy,
): Checkout | undefined {
  const id = headOf(directory);
  if (id === undefined) return undefined;
  const log = ["log", "-1", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%an%x00%s", id, "--"];
  const [author = "", subject = ""] = gitList(directory, log);
  const prefix = git(directory, ["rev-parse", "--show-prefix"]).replace(/\/?\n$/, "");
  const { dirty, ...strays } = compare({ root: realpathSync(directory), files, includes }, "", id);
  return { ...strays, commit: printableCommit({ id, author, subject, directory: prefix || ".", dirty }) };
}

/** Compares the files below `prefix`, which is empty or a submodule's path with a final slash, with a commit. */
function compare(tree: WorkTree, prefix: string, commit: string): Comparison {
  const { root, files, includes } = tree;
  const directory = join(root, prefix);
  const entries = treeOf(directory, prefix, commit).filter(({ kind, path }) =>
    includes(
      kind === "submodule" || (kind === "link" && leadsToDirectory(join(root, path))) ? `${path}/` : path,
    ),
  );
  const committed = new Set(entries.filter(({ kind }) => kind === "file").map(({ path }) => path));
  const delegated = new Set(entries.filter(({ kind }) => kind !== "file").map(({ path }) => path));
  const added = [...files.keys()].filter(
    (path) => path.startsWith(prefix) && !committed.has(path) && !isWithin(delegated, path),
  );
  const listed = (...flags: string[]): string[] => {
    if (added.length === 0) return [];
    const others = gitList(directory, ["ls-files", "-z", "--others", "--exclude-standard", ...flags]);
    const paths = new Set(others.map((path) => prefix + path.replace(/\/$/, "")));
    return added.filter((path) => isWithin(paths, path));
  };
  const parts: Comparison[] = [
    {
      dirty: added.length > 0 || hasChanged(root, prefix, entries, files),
      untracked: listed(),
      ignored: listed("--ignored"),
    },
    ...entries.filter(({ kind }) => kind === "submodule").map((entry) => compareSubmodule(tree, entry)),
  ];
  return {
    dirty: parts.some(({ dirty }) => dirty),
    untracked: parts.flatMap(({ untracked }) => untracked),
    ignored: parts.flatMap(({ ignored }) => ignored),
  };
}

function compareSubmodule(tree: WorkTree, { id, path }: TreeEntry): Comparison {
  const { root } = tree;
  const head = existsSync(join(root, path, ".git")) ? headOf(join(root, path)) : undefined;
  if (head === undefined) return { dirty: true, untracked: [], ignored: [] };
  const inside = compare(tree, `${path}/`, head);
  return { ...inside, dirty: inside.dirty || head !== id };
}

function treeOf(directory: string, prefix: string, commit: string): TreeEntry[] {
  return gitList(directory, ["ls-tree", "-r", "-z", commit]).map((line): TreeEntry => {
    const [, mode, id = "", path] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line) ?? [];
    return {
      kind: mode === "120000" ? "link" : mode === "160000" ? "submodule" : "file",
      id,
      path: prefix + path,
    };
  });
}

function hasChanged(root: string, prefix: string, entries: readonly TreeEntry[], files: Files): boolean {
  const differing: TreeEntry[] = [];
  for (const entry of entries) {
    const { kind, id, path } = entry;
    if (kind === "link" && !isLinkTo(id, join(root, path))) return true;
    if (kind !== "file") continue;
    const content = files.get(path);
    if (content === undefined) return true;
    if (!isBlob(id, content)) differing.push(entry);
  }
  if (differing.length === 0) return false;
  // A checkout may have converted them, for their line ends or for LFS. Git knows how to convert them back.
  const lines = differing.map(({ path }) => `${quoted(join(root, path))}\n`).join("");
  const ids = git(join(root, prefix), ["hash-object", "--stdin-paths"], lines).split("\n");
  return differing.some(({ id }, at) => id !== ids[at]);
}

/** As git reads a path from a line. */
function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

function isLinkTo(id: string, location: string): boolean {
  return (
    existsSync(location) &&
    lstatSync(location).isSymbolicLink() &&
    isBlob(id, readlinkSync(location, "buffer"))
  );
}

function isBlob(id: string, content: Uint8Array): boolean {
  const object = Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
  return hash(id.length === 40 ? "sha1" : "sha256", object, "hex") === id;
}

/** Whether a path is one of these, or lies below one. */
function isWithin(paths: ReadonlySet<string>, path: string): boolean {
  return paths.has(path) || (path.includes("/") && isWithin(paths, dirname(path)));
}
