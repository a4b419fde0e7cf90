import type { Command } from "commander";
import { createLog, type LogLevel } from "../../../shared/support/log.ts";
import { type Address, openMetricsPort } from "../../../shared/support/metrics/port.ts";
import { addProcessMetrics } from "../../../shared/support/metrics/registry.ts";
import { WorkerMetrics } from "../../worker/metrics.ts";
import { startWorker } from "../../worker/worker.ts";
import { metricsListenOption } from "../services/address-options.ts";
import { logLevelOption, serve } from "../services/lifetime.ts";
import { addWorkerOptions, type WorkerOptions, workerSettings } from "../services/worker-options.ts";
import { examples, setting } from "../support/options.ts";

interface Options extends WorkerOptions {
  readonly redis: string;
  readonly metricsListen?: Address;
  readonly logLevel: LogLevel;
}

export function define(command: Command): void {
  addWorkerOptions(command)
    .addOption(setting("--redis <url>", "the fleet's Redis").makeOptionMandatory())
    .addOption(metricsListenOption())
    .addOption(logLevelOption())
    .addHelpText("after", examples("mosa worker --redis redis://127.0.0.1:6379"))
    .action(runWorker);
}

function runWorker(options: Options): Promise<void> {
  const log = createLog("worker", options.logLevel);
  const metrics = new WorkerMetrics();
  addProcessMetrics(metrics.registry, "worker");
  return serve(log, async (register) => {
    if (options.metricsListen)
      await register(openMetricsPort(options.metricsListen, () => metrics.registry.metrics(), log));
    await register(startWorker(workerSettings(options, options.redis), log, metrics));
  });
}
