import type { Command } from "commander";
import { createLog } from "../../../shared/support/log.ts";
import { startController } from "../../controller/controller.ts";
import {
  addControllerOptions,
  type ControllerOptions,
  controllerSettings,
} from "../services/controller-options.ts";
import { serve } from "../services/lifetime.ts";
import { examples, setting } from "../support/options.ts";

export function define(command: Command): void {
  addControllerOptions(command)
    .addOption(setting("--redis <url>", "the fleet's Redis").makeOptionMandatory())
    .addHelpText(
      "after",
      examples("mosa controller --data /var/lib/mosa-server --redis redis://127.0.0.1:6379"),
    )
    .action((options: ControllerOptions & { readonly redis: string }) => {
      const log = createLog("controller", options.logLevel);
      return serve(log, async (register) => {
        await register(startController(controllerSettings(options, options.redis), log));
      });
    });
}
