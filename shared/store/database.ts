import { messageOf, UserError } from "../protocol/errors.ts";
import type { Log } from "../support/log.ts";
import { Backups } from "./backup/backups.ts";
import type { ContentStore } from "./content.ts";
import { DueSet } from "./due-set.ts";
import { FORMAT, migrate } from "./format.ts";
import { Inventory } from "./inventory.ts";
import type { Jobs } from "./jobs.ts";
import type { LiveRuns } from "./live-runs.ts";
import { AuditLog } from "./records/audit.ts";
import { PreviewFindings } from "./records/previews.ts";
import type { RedisAddress } from "./redis/address.ts";
import { BullmqJobs } from "./redis/bullmq-jobs.ts";
import { RedisContent } from "./redis/redis-content.ts";
import { RedisLiveRuns } from "./redis/redis-live-runs.ts";
import { RedisRunHistory } from "./redis/redis-run-history.ts";
import { RedisStore } from "./redis/redis-store.ts";
import { checkSuitability } from "./redis/suitability.ts";
import { RetentionState } from "./retention.ts";
import { RolloutStore } from "./rollout-store.ts";
import type { RunHistory } from "./run-history.ts";
import type { Store } from "./store.ts";

/** All that is in Redis, over one connection. A service opens it, and hands each feature the parts that it uses. */
export interface Database {
  readonly store: Store;
  readonly content: ContentStore;
  readonly liveRuns: LiveRuns;
  readonly runHistory: RunHistory;
  readonly inventory: Inventory;
  readonly rolloutStore: RolloutStore;
  readonly previewFindings: PreviewFindings;
  readonly auditLog: AuditLog;
  readonly retentionState: RetentionState;
  readonly backups: Backups;
  readonly dueSet: DueSet;
  readonly jobs: Jobs;
  close(): Promise<void>;
}

/** For a service that is starting: checks that Redis is fit for use, and migrates its data to this release's format. */
export async function openDatabase(address: RedisAddress, log: Log): Promise<Database> {
  const store = await RedisStore.open(address);
  try {
    await checkSuitability(store, log);
    if ((await store.get(FORMAT, "restoring")) !== undefined) {
      throw new UserError("A restore into this Redis did not finish. Run 'mosa restore' again.");
    }
    await migrate(store);
  } catch (error) {
    store.close();
    throw error instanceof UserError
      ? error
      : new UserError(`Cannot use Redis at ${address.label}: ${messageOf(error)}`);
  }
  logOutages(store, log);
  return databaseOn(store);
}

/** For a command that works on the data directly. It checks and migrates nothing. */
export async function connectDatabase(address: RedisAddress, commandTimeoutMs?: number): Promise<Database> {
  return databaseOn(await RedisStore.open(address, commandTimeoutMs));
}

export function databaseOn(store: RedisStore): Database {
  const content = new RedisContent(store);
  const jobs = new BullmqJobs(store);
  return {
    store,
    content,
    liveRuns: new RedisLiveRuns(store),
    runHistory: new RedisRunHistory(store),
    inventory: new Inventory(store, content),
    rolloutStore: new RolloutStore(store),
    previewFindings: new PreviewFindings(store),
    auditLog: new AuditLog(store),
    retentionState: new RetentionState(store),
    backups: new Backups(store),
    dueSet: new DueSet(store),
    jobs,
    close: async () => {
      await jobs.close();
      store.close();
    },
  };
}

function logOutages({ redis, address }: RedisStore, log: Log): void {
  let isLost = false;
  redis.on("reconnecting", () => {
    if (!isLost) log.warn({ redis: address.label }, "lost Redis, and keeps trying");
    isLost = true;
  });
  redis.on("ready", () => {
    log.info({ redis: address.label }, "Redis is back");
    isLost = false;
  });
}
