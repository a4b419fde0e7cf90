import { UserError } from "../../protocol/errors.ts";
import { isFinal, type Run } from "../../protocol/run.ts";
import { FORMAT, migrate } from "../format.ts";
import { NODES } from "../records/nodes.ts";
import type { RedisStore } from "../redis/redis-store.ts";
import { indexRun, RUNS } from "../redis/run-keys.ts";
import { KEY_PREFIX } from "../table.ts";
import { Transaction } from "../transaction.ts";
import { type BackupEntry, type BackupHeader, decodeBytes, readArchive } from "./archive.ts";
import { dumpStore } from "./dump.ts";

/** The parts of a restore that are not the store's to decide. */
export interface RestoreSteps {
  writeFile(path: string, content: Buffer): void;
  /** Returns the final state of a run that had not ended when the backup was taken. */
  endRun(run: Run): Run;
  /** Called once all is loaded, before any service may use it. */
  finish(): Promise<void>;
}

const RECORDS_PER_WRITE = 1000;

export class Backups {
  constructor(private readonly store: RedisStore) {}

  /** A consistent copy of the fleet's data, taken while the fleet works. */
  dump(): AsyncGenerator<BackupEntry> {
    return dumpStore(this.store);
  }

  /** Loads a backup into an empty Redis that no controller is using. If it is cut short, it must be repeated. */
  async restore(path: string, steps: RestoreSteps): Promise<BackupHeader> {
    const { store } = this;
    await this.#requireEmpty();
    await store.commit(new Transaction().put(FORMAT, "restoring", store.now()));
    const header = await readArchive(path, async (entry) => {
      if ("file" in entry) steps.writeFile(entry.file, decodeBytes(entry.content));
      else await store.redis.call(entry.write, entry.key, ...entry.args.map(decodeBytes));
    });
    await store.commit(new Transaction().put(FORMAT, "data", header.dataFormat));
    await migrate(store);
    await this.#settleRunsAndNodes(steps);
    await steps.finish();
    await store.commit(new Transaction().delete(FORMAT, "restoring"));
    return header;
  }

  /** Deletes what an unfinished restore left, and refuses any other data. */
  async #requireEmpty(): Promise<void> {
    const { redis } = this.store;
    const wasInterrupted = (await this.store.get(FORMAT, "restoring")) !== undefined;
    const batches: AsyncIterable<string[]> = redis.scanStream({ match: `${KEY_PREFIX}*`, count: 1000 });
    for await (const keys of batches) {
      if (keys.length > 0 && !wasInterrupted) {
        throw new UserError(
          "This Redis holds a fleet already. Restore into an empty one, or a new data directory.",
        );
      }
      await Promise.all(keys.filter((key) => key !== FORMAT.key).map((key) => redis.unlink(key)));
    }
  }

  async #settleRunsAndNodes(steps: RestoreSteps): Promise<void> {
    const { store } = this;
    let transaction = new Transaction();
    let count = 0;
    const commitIfFull = async (): Promise<void> => {
      if (++count % RECORDS_PER_WRITE !== 0) return;
      await store.commit(transaction);
      transaction = new Transaction();
    };
    for (const run of (await store.all(RUNS)).values()) {
      if (!isFinal(run.state)) transaction.put(RUNS, run.id, steps.endRun(run));
      indexRun(transaction, run);
      await commitIfFull();
    }
    for (const [name, node] of await store.all(NODES)) {
      const snapshot = node.snapshot && ({ ...node.snapshot, isOutdated: true } as const);
      transaction.put(NODES, name, { ...node, snapshot, queue: [], restored: {} });
      await commitIfFull();
    }
    await store.commit(transaction);
  }
}
