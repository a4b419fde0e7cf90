import { spawn } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, UserError } from "../../protocol/errors.ts";
import { pause, type Stoppable } from "../../service/repeat.ts";
import { connectRedis, parseRedisUrl } from "../connection.ts";
import type { RedisProgram } from "./program.ts";

export interface PrivateRedis extends Stoppable {
  readonly url: string;
}

/** A durable Redis in `DATA/redis`, reached only through a Unix socket that its owner alone can open. */
export async function startPrivateRedis(program: RedisProgram, dataDirectory: string): Promise<PrivateRedis> {
  const directory = resolve(dataDirectory, "redis");
  const socket = join(directory, "redis.sock");
  const logFile = join(directory, "redis.log");
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UserError(`Cannot use the data directory ${dataDirectory}: ${messageOf(error)}`);
  }
  const settings = {
    port: "0",
    unixsocket: socket,
    unixsocketperm: "600",
    dir: directory,
    logfile: logFile,
    save: "",
    appendonly: "yes",
    appendfsync: "always",
    "maxmemory-policy": "noeviction",
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  // In a process group of its own, so that Ctrl-C lets the server drain before Redis stops.
  const child = spawn(program.path, args, {
    stdio: "ignore",
    detached: true,
    env: { ...process.env, ...program.env },
  });
  const exited = new Promise<void>((done) => child.once("exit", () => done()));
  process.once("exit", () => child.kill());

  const url = `unix://${pathToFileURL(socket).pathname}`;
  while (!(await answers(url))) {
    if (child.exitCode !== null) {
      throw new UserError(`Redis did not start: ${readFileSync(logFile, "utf8").trim().split("\n").at(-1)}`);
    }
    await pause(20);
  }
  return {
    url,
    stop: () => {
      child.kill();
      return exited;
    },
  };
}

async function answers(url: string): Promise<boolean> {
  const redis = await connectRedis(parseRedisUrl(url)).catch(() => undefined);
  redis?.disconnect();
  return redis !== undefined;
}
