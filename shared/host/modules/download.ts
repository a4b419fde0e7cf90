import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { quoted } from "../../pipeline/diagnostics/wording.ts";
import type { GitSource } from "../../pipeline/settings/modules.ts";
import { SETTINGS_FILE } from "../../pipeline/settings/settings.ts";
import { messageOf, UserError } from "../../protocol/errors.ts";
import { PolicyMeter } from "../../protocol/policy/policy-limits.ts";
import type { Files } from "../../protocol/policy/policy.ts";
import { modulePaths, moduleSettings, readModuleDirectory } from "./content.ts";
import { ModuleRepository, type RepositoryEntry } from "./repository.ts";

const LFS_POINTER = Buffer.from("version https://git-lfs.github.com/spec/v1\noid sha256:");

export async function withRepository<T>(
  address: string,
  policyRoot: string,
  work: (repository: ModuleRepository) => Promise<T>,
): Promise<T> {
  return withScratchDirectory((directory) => work(new ModuleRepository(address, policyRoot, directory)));
}

/** A module's files at a commit. They are laid out on disk and read from there, by the rules for any directory. */
export async function download(
  repository: ModuleRepository,
  source: GitSource,
  commit: string,
): Promise<Files> {
  if (!(await repository.fetch(commit, source.ref))) throw await lostCommit(repository, source, commit);
  const all = await repository.entries(commit, source.dir);
  return withScratchDirectory(async (root) => {
    const settings = all.filter(({ kind, path }) => kind === "file" && path === SETTINGS_FILE);
    const [bytes] = (await repository.read(checked(settings))).values();
    const isOwn = modulePaths(root, await moduleSettings(bytes));
    const entries = all.filter(({ kind, path }) => isOwn(kind === "submodule" ? `${path}/` : path));
    layOut(root, await repository.read(checked(entries)));
    return (await readModuleDirectory(root)).files;
  });
}

async function lostCommit(
  repository: ModuleRepository,
  { git, ref }: GitSource,
  commit: string,
): Promise<Error> {
  const lost = `${git} has no commit ${commit}.`;
  const now = await repository.resolve(ref).catch(() => undefined);
  if (now === undefined || now.commit === commit) return new UserError(lost);
  const moved = `The ${now.isTag ? "tag" : "branch"} ${ref} has been moved to ${now.commit.slice(0, 12)}.`;
  return new UserError(`${lost} ${moved} Review that, and take it with 'mosa module update'.`);
}

function checked(entries: readonly RepositoryEntry[]): readonly RepositoryEntry[] {
  const meter = new PolicyMeter();
  for (const { kind, path, size } of entries) {
    if (path.split("/").some((part) => ["", ".", ".."].includes(part)))
      throw new UserError(`${quoted(path)} is no plain path inside the module.`);
    if (kind === "submodule") throw unfetched(`${path} is a git submodule`);
    const exceeded = meter.add(path, size);
    if (exceeded !== undefined) throw new UserError(exceeded);
  }
  return entries;
}

/** Links come last, so that nothing is written through one. */
function layOut(root: string, contents: ReadonlyMap<RepositoryEntry, Buffer>): void {
  for (const [{ path }, content] of contents)
    if (LFS_POINTER.equals(content.subarray(0, LFS_POINTER.length)))
      throw unfetched(`${path} is kept in Git LFS`);
  try {
    for (const [{ kind, path }, content] of contents) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      if (kind === "file") writeFileSync(join(root, path), content, { flag: "wx" });
    }
    for (const [{ kind, path }, content] of contents)
      if (kind === "link") symlinkSync(content, join(root, path));
  } catch (error) {
    throw new UserError(`Cannot unpack it: ${messageOf(error)}.`);
  }
}

function unfetched(what: string): UserError {
  return new UserError(
    `${what}, which Mosa does not fetch. Name it under ignore in the module's ${SETTINGS_FILE}, or use a checkout by its path.`,
  );
}

async function withScratchDirectory<T>(work: (directory: string) => Promise<T>): Promise<T> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "mosa-module-")));
  try {
    return await work(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
