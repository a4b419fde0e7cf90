import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, openSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { hasListener } from "../../host/process/unix-socket.ts";
import { acquireLock } from "../../host/state/lock.ts";
import { SECOND } from "../../protocol/duration.ts";
import { messageOf, UserError } from "../../protocol/errors.ts";
import { HostBusyError } from "../../protocol/host.ts";
import type { Log } from "../../support/log.ts";
import { pause, repeat, type Stoppable } from "../../support/repeat.ts";
import { parseRedisUrl } from "../redis/address.ts";
import { connectRedis } from "../redis/connection.ts";
import { endOrphans } from "./orphans.ts";
import { obtainRedisProgram, type RedisProgram } from "./program.ts";

export interface PrivateRedis extends Stoppable {
  readonly url: string;
}

const SOCKET = "redis.sock";
const LOG_FILE = "redis.log";
const MAX_SOCKET_PATH_BYTES = 107;

// Paths are relative to its working directory.
const SETTINGS = {
  port: "0",
  unixsocket: SOCKET,
  unixsocketperm: "600",
  logfile: LOG_FILE,
  loglevel: "warning",
  save: "",
  appendonly: "yes",
  appendfsync: "always",
  "maxmemory-policy": "noeviction",
};

/** A durable Redis in `DATA/redis`, behind a Unix socket that its owner alone can open. It is restarted if it dies. */
export async function startPrivateRedis(dataDirectory: string, log: Log): Promise<PrivateRedis> {
  const directory = resolve(dataDirectory, "redis");
  const unlock = await lockDirectory(directory, dataDirectory);
  const program = await obtainRedisProgram((progress) => log.info(progress));
  const url = privateRedisUrl(dataDirectory);
  await endOrphans(directory);
  if (await hasListener(socketPath(directory))) {
    throw new UserError(
      `Cannot use the data directory ${dataDirectory}: a Redis of another container is using it. Stop that first.`,
    );
  }

  let child = launch(program, directory);
  process.once("exit", () => child.kill());
  await awaitReady(child, url, directory);
  const restarts = repeat("Restarting Redis", SECOND / 2, log, async () => {
    if (isRunning(child)) return;
    log.error("Redis has died, and is started again");
    await endOrphans(directory);
    child = launch(program, directory);
    await awaitReady(child, url, directory);
  });
  return {
    url,
    stop: async () => {
      await restarts.stop();
      child.kill();
      child.kill("SIGCONT");
      while (isRunning(child)) await pause(10);
      unlock();
    },
  };
}

/** Where a server's private Redis listens while that server runs. */
export function privateRedisUrl(dataDirectory: string): string {
  return `unix://${pathToFileURL(socketPath(resolve(dataDirectory, "redis"))).pathname}`;
}

function socketPath(directory: string): string {
  const fits = Buffer.byteLength(join(directory, SOCKET)) <= MAX_SOCKET_PATH_BYTES;
  return join(fits ? directory : `/proc/self/fd/${openSync(directory, "r")}`, SOCKET);
}

async function lockDirectory(directory: string, dataDirectory: string): Promise<() => void> {
  try {
    mkdirSync(join(directory, "locks"), { recursive: true, mode: 0o700 });
    return await acquireLock(
      join(directory, "locks"),
      readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim(),
    );
  } catch (error) {
    const cause = error instanceof HostBusyError ? "another server is using it." : messageOf(error);
    throw new UserError(`Cannot use the data directory ${dataDirectory}: ${cause}`);
  }
}

function launch({ path, env }: RedisProgram, directory: string): ChildProcess {
  const args = Object.entries(SETTINGS).flatMap(([name, value]) => [`--${name}`, value]);
  // In a process group of its own, so that Ctrl-C lets the server drain before Redis stops.
  const child = spawn(path, args, {
    cwd: directory,
    stdio: "ignore",
    detached: true,
    env: { ...process.env, ...env },
  });
  // A failure to start shows as an exit code.
  return child.on("error", () => {});
}

function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

async function awaitReady(child: ChildProcess, url: string, directory: string): Promise<void> {
  while (isRunning(child)) {
    const redis = await connectRedis(parseRedisUrl(url)).catch(() => undefined);
    if (redis) return redis.disconnect();
    await pause(20);
  }
  const logFile = join(directory, LOG_FILE);
  const lastLine = readFileSync(logFile, { encoding: "utf8", flag: "a+" }).trim().split("\n").at(-1);
  throw new UserError(
    `Redis (${child.spawnfile}) did not start${lastLine ? `. ${logFile} says: ${lastLine}` : "."}`,
  );
}
