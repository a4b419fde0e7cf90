import { accessSync, constants, lstatSync, mkdirSync, readFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { acquireLock } from "../../host/state/lock.ts";
import { UserError } from "../../protocol/errors.ts";
import { HostBusyError } from "../../protocol/host.ts";
import { pause } from "../../support/repeat.ts";

/** This user's cache. Without a writable home, it is in the temporary directory. */
export function cacheDirectory(): string {
  try {
    const directory = resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "mosa");
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    accessSync(directory, constants.W_OK);
    return directory;
  } catch {
    return temporaryCache();
  }
}

function temporaryCache(): string {
  const user = process.getuid?.();
  const directory = resolve(tmpdir(), `mosa-cache-${user}`);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  // Anyone could have made it first, and programs are run from it.
  const { uid, mode } = lstatSync(directory);
  if (uid === user && (mode & 0o077) === 0) return directory;
  throw new UserError(`${directory} is not this user's alone. Name another cache with XDG_CACHE_HOME.`);
}

/** Runs `work` while holding the cache's lock, which it waits for. */
export async function withCacheLock(work: () => Promise<void>): Promise<void> {
  const locks = join(cacheDirectory(), "locks");
  mkdirSync(locks, { recursive: true });
  const release = await awaitLock(locks);
  await work().finally(release);
}

async function awaitLock(locks: string): Promise<() => void> {
  const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  for (;;) {
    try {
      return await acquireLock(locks, boot);
    } catch (error) {
      if (!(error instanceof HostBusyError)) throw error;
      await pause(200);
    }
  }
}
