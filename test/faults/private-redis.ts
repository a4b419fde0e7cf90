import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../shared/protocol/hash.ts";
import type { PrivateRedisRecord } from "./history.ts";

/** Watches and signals the Redis that `mosa server` starts in a data directory. */
export class PrivateRedis {
  readonly #processes = new Map<string, number[]>();
  readonly #adminTokens = new Set<string>();

  constructor(readonly data: string) {}

  /** Leaves out the children that Redis forks to rewrite its file. */
  pids() {
    const found = redisProcessesIn(join(this.data, "redis"));
    return found.filter(({ parent }) => !found.some(({ pid }) => pid === parent)).map(({ pid }) => pid);
  }

  signal(signal: NodeJS.Signals) {
    for (const pid of this.pids()) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has just ended.
      }
    }
  }

  sample() {
    const first = this.pids();
    // One may end and the next begin while /proc is read, so only those that a second reading finds count.
    const pids = first.length > 1 ? this.pids().filter((pid) => first.includes(pid)) : first;
    if (pids.length > 0) this.#processes.set(pids.join(), pids);
    this.#adminTokens.add(sha256(readFileSync(join(this.data, "admin.token"))));
  }

  record(leftBehind: number[] = []): PrivateRedisRecord {
    return { processes: [...this.#processes.values()], adminTokens: [...this.#adminTokens], leftBehind };
  }
}

function redisProcessesIn(directory: string) {
  return readdirSync("/proc").flatMap((entry) => {
    try {
      if (!/^\d+$/.test(entry) || readlinkSync(`/proc/${entry}/cwd`) !== directory) return [];
      const match = /\((?:redis|valkey)-server\) \S (\d+)/.exec(readFileSync(`/proc/${entry}/stat`, "utf8"));
      return match ? [{ pid: Number(entry), parent: Number(match[1]) }] : [];
    } catch {
      // Another user's process, or one that has just ended.
      return [];
    }
  });
}
