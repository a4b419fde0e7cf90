import type { Command } from "commander";
import { createLog } from "../../../shared/support/log.ts";
import { startPrivateRedis } from "../../../shared/store/private-redis/supervisor.ts";
import { startController } from "../../controller/controller.ts";
import { startWorkerThread } from "../../worker/thread.ts";
import {
  addControllerOptions,
  type ControllerOptions,
  controllerSettings,
} from "../services/controller-options.ts";
import { serve } from "../services/lifetime.ts";
import { addWorkerOptions, type WorkerOptions, workerSettings } from "../services/worker-options.ts";
import { examples, setting } from "../support/options.ts";

type Options = ControllerOptions & WorkerOptions & { readonly redis?: string };

export function define(command: Command): void {
  addWorkerOptions(addControllerOptions(command))
    .addOption(setting("--redis <url>", "use this Redis, and start none"))
    .addHelpText("after", examples("mosa server --data /var/lib/mosa-server"))
    .action(runServer);
}

function runServer(options: Options): Promise<void> {
  const log = createLog("controller", options.logLevel);
  return serve(log, async (register) => {
    const redisUrl = options.redis ?? (await register(startPrivateRedis(options.data, log))).url;
    const controller = await register(startController(controllerSettings(options, redisUrl), log));
    const worker = await register(startWorkerThread(workerSettings(options, redisUrl), options.logLevel));
    controller.metrics.include(() => worker.renderMetrics());
  });
}
