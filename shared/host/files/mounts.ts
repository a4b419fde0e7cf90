import { readFileSync, readlinkSync } from "node:fs";
import type { Handle } from "./handle.ts";

/** Whether something is mounted on an entry of a directory. A subvolume counts, which only its device number tells. */
export function isMountPoint(directory: Handle, entry: Handle): boolean {
  return (
    entry.mountId !== directory.mountId ||
    (entry.stats.isDirectory() && entry.stats.dev !== directory.stats.dev)
  );
}

/** The files and directories below a directory that have something mounted on them. */
export function mountPointsBelow(directory: Handle): string[] {
  // One character to a byte, since a name need not be valid UTF-8.
  const prefix = readlinkSync(directory.pinned, "latin1").replace(/\/?$/, "/");
  return readFileSync("/proc/self/mountinfo", "latin1")
    .split("\n")
    .flatMap((line) => {
      const [, parentId, , , escaped = ""] = line.split(" ");
      const path = escaped.replace(/\\([0-7]{3})/g, (_, octal: string) =>
        String.fromCharCode(Number.parseInt(octal, 8)),
      );
      // A mount with another parent is inside one of these, or is hidden under the directory's own mount.
      const isBelow = parentId === directory.mountId && path.startsWith(prefix);
      return isBelow ? [Buffer.from(path, "latin1").toString()] : [];
    });
}
