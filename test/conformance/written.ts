import { lstatSync } from "node:fs";
import type { Server } from "../types/server.ts";

/** What Mosa, the test and a running system write, whatever is declared. */
const ALWAYS_WRITTEN = ["/policy", "/var/lib/mosa", "/var/log", "/var/lib/systemd"];

/** The backups, caches and databases of the system's tools, whose bytes never return. */
const BOOKKEEPING = ["/etc/*-", "/var/cache/*", "/var/lib/*"];

/** Each path that was ever written on a host, or deleted from it, with what would show another change. */
export async function writtenPaths(server: Server) {
  // The overlay marks deleted paths with links to one device, whose change time moves with every deletion.
  const listing = await server.sh(`cd /run/written; find . -ignore_readdir_race -mindepth 1 \\
    -type d -printf '/%P\\0directory %m %U %G\\0' -o -type c -printf '/%P\\0deleted\\0' \\
    -o -printf '/%P\\0%y %m %U %G %i %C@\\0'`);
  const fields = listing.split("\0");
  return new Map(
    fields.flatMap((path, at) => (at % 2 === 0 && path ? [[path, fields[at + 1]] as const] : [])),
  );
}

type Written = Awaited<ReturnType<typeof writtenPaths>>;

/** The paths that differ, but for the allowed ones. */
export function strayChanges(before: Written, after: Written, allowed: string[]) {
  const patterns = [...ALWAYS_WRITTEN, ...allowed].map((path) =>
    path.replace(/[.+?^$()[\]{}|\\]/g, "\\$&").replaceAll("*", "[^/]*"),
  );
  const isAllowed = new RegExp(`^(${patterns.join("|")})(/|$)`);
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => !isAllowed.test(path) && (before.get(path) ?? directoryOfMachine(path)) !== after.get(path),
  );
}

/** Each file at or below these paths, with its type, mode, owner and content. */
export async function filesAt(server: Server, paths: string[], except: string[]) {
  const skipped = [...BOOKKEEPING, ...except].map((path) => `-path '${path}' -prune -o`).join(" ");
  const listing = await server.sh(`find ${paths.join(" ")} ${skipped} -printf '%p %y %m %U:%G %l' \\
    \\( -type f -exec cksum {} \\; -o -printf '\\n' \\) 2> /dev/null || true`);
  return listing.split("\n").toSorted();
}

/** The overlay copies a directory as soon as something in it is written. That copy is no change. */
function directoryOfMachine(path: string) {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory()
    ? `directory ${(stats.mode & 0o7777).toString(8)} ${stats.uid} ${stats.gid}`
    : undefined;
}
