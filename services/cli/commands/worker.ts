import type { Command } from "commander";
import { createLog, type LogLevel } from "../../../shared/service/log.ts";
import { startWorker } from "../../worker/worker.ts";
import { logLevelOption, serve } from "../services/lifetime.ts";
import { addWorkerOptions, type WorkerOptions, workerSettings } from "../services/worker-options.ts";
import { examples, setting } from "../support/options.ts";

export function define(command: Command): void {
  addWorkerOptions(command)
    .addOption(setting("--redis <url>", "the fleet's Redis").makeOptionMandatory())
    .addOption(logLevelOption())
    .addHelpText("after", examples("mosa worker --redis redis://127.0.0.1:6379"))
    .action((options: WorkerOptions & { readonly redis: string; readonly logLevel: LogLevel }) => {
      const log = createLog("worker", options.logLevel);
      return serve(log, async (keep) => {
        await keep(startWorker(workerSettings(options, options.redis), log));
      });
    });
}
