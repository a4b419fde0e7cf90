import type { Command } from "commander";
import { parseRedisUrl } from "../../../shared/store/redis/address.ts";
import type { WorkerSettings } from "../../worker/worker.ts";
import { asCount, setting } from "../support/options.ts";

export interface WorkerOptions {
  readonly concurrency: number;
}

export function addWorkerOptions(command: Command): Command {
  return command.addOption(
    setting("--concurrency <count>", "evaluations under way at once").argParser(asCount).default(16),
  );
}

export function workerSettings(options: WorkerOptions, redisUrl: string): WorkerSettings {
  return Object.freeze({ redis: parseRedisUrl(redisUrl), concurrency: options.concurrency });
}
