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
  const prefix = readlinkSync(directory.pinned, "latin1").replace(/\/?$/, "/");
  // A mount with another parent is inside one of these, or is hidden under the directory's own mount.
  return readMounts()
    .filter(({ parentId, rawPath }) => parentId === directory.mountId && rawPath.startsWith(prefix))
    .map(pathOf);
}

export function readMountPoints(): ReadonlySet<string> {
  return new Set(readMounts().map(pathOf));
}

interface Mount {
  readonly parentId: string | undefined;
  /** One character to a byte, since a name need not be valid UTF-8. */
  readonly rawPath: string;
}

function readMounts(): Mount[] {
  return readFileSync("/proc/self/mountinfo", "latin1")
    .split("\n")
    .map((line) => {
      const [, parentId, , , escaped = ""] = line.split(" ");
      const rawPath = escaped.replace(/\\([0-7]{3})/g, (_, octal: string) =>
        String.fromCharCode(Number.parseInt(octal, 8)),
      );
      return { parentId, rawPath };
    });
}

function pathOf({ rawPath }: Mount): string {
  return Buffer.from(rawPath, "latin1").toString();
}
