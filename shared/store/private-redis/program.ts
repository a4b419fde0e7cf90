import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { machine } from "node:os";
import { delimiter, join } from "node:path";
import { findProgram } from "../../host/process/environment.ts";
import { answerOf } from "../../host/process/capture.ts";
import { messageOf, UserError } from "../../protocol/errors.ts";
import { sha256 } from "../../protocol/hash.ts";
import { cacheDirectory, withCacheLock } from "./cache.ts";
import { findPackageManager, type Unpack } from "./package-managers.ts";

export interface RedisProgram {
  readonly path: string;
  /** Variables that it needs in order to start. */
  readonly env: Readonly<Record<string, string>>;
}

type OnProgress = (progress: string) => void;

const NAMES = ["redis-server", "valkey-server"];
const NOT_INSTALLED = "Neither redis-server nor valkey-server is installed";

/** The installed Redis or Valkey, or else the distribution's package, unpacked into this user's cache. */
export async function obtainRedisProgram(onProgress: OnProgress): Promise<RedisProgram> {
  const installed = NAMES.map((name) => findProgram(name)).find(Boolean);
  if (installed !== undefined) return { path: installed, env: {} };

  const manager = findPackageManager();
  if (manager === undefined) throw new UserError(`${NOT_INSTALLED}. Install Redis 7 or later, or Valkey.`);
  const advice = `Install it with:\n  ${process.getuid?.() === 0 ? "" : "sudo "}${manager.install}`;
  if (manager.unpack === undefined) throw new UserError(`${NOT_INSTALLED}. ${advice}`);
  try {
    return await cachedProgram(manager.unpack, onProgress);
  } catch (error) {
    throw new UserError(`${NOT_INSTALLED}, and fetching the package failed: ${messageOf(error)}\n${advice}`);
  }
}

async function cachedProgram(unpack: Unpack, onProgress: OnProgress): Promise<RedisProgram> {
  const root = join(cacheDirectory(), `redis-${systemKey()}`);
  await withCacheLock(async () => {
    if (existsSync(root)) return;
    onProgress(`${NOT_INSTALLED}. Downloading the distribution's package, and unpacking it into ${root}.`);
    await unpackAtomically(root, unpack);
  });
  return programIn(root);
}

/** A home directory may outlast a release of the system, or be shared by different machines. */
function systemKey(): string {
  const release = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  return sha256(process.arch + release).slice(0, 12);
}

/** Creates `root` by a rename, and only after checking that the unpacked program starts. */
async function unpackAtomically(root: string, unpack: Unpack): Promise<void> {
  const work = mkdtempSync(`${root}.`);
  try {
    const draft = join(work, "root");
    mkdirSync(draft);
    await unpack(work, draft);
    const { path, env } = programIn(draft);
    await answerOf([path, "--version"], { env });
    if (!existsSync(root)) renameSync(draft, root);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

function programIn(root: string): RedisProgram {
  const path = NAMES.map((name) => join(root, "usr/bin", name)).find((each) => existsSync(each));
  if (path === undefined) throw new UserError(`${root} holds no server.`);
  const triplet = `${machine()}-linux-gnu`;
  const libraries = ["usr/lib64", "lib64", `usr/lib/${triplet}`, `lib/${triplet}`];
  return { path, env: { LD_LIBRARY_PATH: libraries.map((each) => join(root, each)).join(delimiter) } };
}
