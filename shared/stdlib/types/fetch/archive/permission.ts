import { posix } from "node:path";
import type { BuiltinCall } from "../../../../host/executor/builtin-call.ts";
import { NothingChangedError } from "../../../../host/files/errors.ts";
import type { Placement } from "./placement.ts";
import type { RawPath } from "./raw-path.ts";
import type { ArchiveOwner } from "./staging.ts";
import type { Tree } from "./tree.ts";

const STICKY = 0o1000;

/** Root puts the files in place, but only where their owner could have. */
export async function requirePermission(
  owner: ArchiveOwner,
  placements: readonly Placement[],
  tree: Tree,
  call: BuiltinCall,
): Promise<void> {
  const writable = new Set<RawPath>();
  for (const { action, entry } of placements) {
    if (action === "skip") continue;
    const parent = posix.dirname(entry.path);
    if (action === "write" && !writable.has(parent)) {
      const { stats, pinned } = tree.directory(parent);
      const isOwn = stats.uid === owner.uid;
      if (!isOwn && (await call.run(["test", "-w", "."], { cwd: pinned, user: owner.name })) !== 0)
        throw new NothingChangedError(`${owner.name} cannot write to ${tree.nameOf(parent)}`);
      const isGuarded = !isOwn && (stats.mode & STICKY) !== 0 && entry.origin === "found";
      if (isGuarded && tree.find(entry.path)?.stats.uid !== owner.uid)
        throw new NothingChangedError(`${owner.name} cannot replace ${tree.nameOf(entry.path)}`);
      if (isOwn || (stats.mode & STICKY) === 0) writable.add(parent);
    }
    writable.add(entry.path);
  }
}
