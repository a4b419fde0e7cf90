import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isFinal, type Run } from "../../../shared/protocol/run.ts";
import { decodeBytes, type Entry, type Header, readArchive } from "../../../shared/store/backup/archive.ts";
import { FORMAT, migrate } from "../../../shared/store/format.ts";
import { CONFIGURATIONS, NODES } from "../../../shared/store/records/nodes.ts";
import { runIndexEntry, runIndexKey, RUNS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import { KEY_PREFIX } from "../../../shared/store/table.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import { suspendRollouts } from "../rollouts/acting.ts";
import { advance } from "../runs/machine.ts";

export interface Restored {
  readonly createdAt: string;
  readonly nodes: number;
  /** Of the data directory. */
  readonly files: readonly string[];
}

/** Reads the whole backup and finds what would be in its way, before anything is written. */
export function checkBackup(path: string, dataDirectory: string): Promise<Header> {
  return readArchive(path, (entry) => {
    if (!("file" in entry)) return;
    const target = join(dataDirectory, entry.file);
    if (existsSync(target) && !readFileSync(target).equals(decodeBytes(entry.content))) {
      throw new UserError(`${target} belongs to another fleet. Restore into a new data directory.`);
    }
  });
}

/** Loads a checked backup into a Redis that no controller is using. */
export async function restore(store: Store, path: string, dataDirectory: string): Promise<Restored> {
  await clearTheWay(store);
  await store.commit(new Transaction().put(FORMAT, "restoring", store.now()));
  const files: string[] = [];
  const { dataFormat, createdAt } = await readArchive(path, async (entry) => {
    if ("file" in entry) files.push(writeDataFile(dataDirectory, entry));
    else await store.redis.call(entry.write, entry.key, ...entry.args.map(decodeBytes));
  });
  await store.commit(new Transaction().put(FORMAT, "data", dataFormat));
  await migrate(store);
  await settleRuns(store);
  await suspendRollouts(store);
  await store.commit(new Transaction().delete(FORMAT, "restoring"));
  return { createdAt, nodes: await store.redis.hlen(CONFIGURATIONS.key), files };
}

/** Only what an unfinished restore left is ever deleted. */
async function clearTheWay(store: Store): Promise<void> {
  const wasInterrupted = (await store.get(FORMAT, "restoring")) !== undefined;
  for await (const keys of store.redis.scanStream({ match: `${KEY_PREFIX}*`, count: 1000 }) as AsyncIterable<
    string[]
  >) {
    if (keys.length > 0 && !wasInterrupted) {
      throw new UserError(
        "This Redis holds a fleet already. Restore into an empty one, or a new data directory.",
      );
    }
    await Promise.all(keys.filter((key) => key !== FORMAT.key).map((key) => store.redis.unlink(key)));
  }
}

function writeDataFile(dataDirectory: string, { file, content }: Extract<Entry, { file: string }>): string {
  const path = join(dataDirectory, file);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, decodeBytes(content), { mode: 0o600, flush: true });
  return file;
}

/** Runs that were under way have long since had another fate, so none of them goes on. */
async function settleRuns(store: Store): Promise<void> {
  let transaction = new Transaction();
  let count = 0;
  for (const run of (await store.all(RUNS)).values()) {
    if (!isFinal(run.state)) transaction.put(RUNS, run.id, abandon(run, store.now()));
    for (const index of [runIndexKey(), runIndexKey(run.node)])
      transaction.command("ZADD", index, 0, runIndexEntry(run));
    if (++count % 1000 !== 0) continue;
    await store.commit(transaction);
    transaction = new Transaction();
  }
  await store.each(NODES, (node, name) => {
    if (node.line.length > 0) transaction.put(NODES, name, { ...node, line: [] });
  });
  await store.commit(transaction);
}

function abandon(run: Run, now: number): Run {
  return advance(run, { kind: "abandoned", reason: "The fleet was restored from a backup." }, now);
}
