import type { Command } from "commander";
import { MINUTE } from "../../../shared/protocol/duration.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { createLog } from "../../../shared/support/log.ts";
import { connectDatabase } from "../../../shared/store/database.ts";
import { startPrivateRedis } from "../../../shared/store/private-redis/supervisor.ts";
import { parseRedisUrl } from "../../../shared/store/redis/address.ts";
import { checkBackup, restore, type Restored } from "../../controller/backup/restore.ts";
import { examples, jsonOption, setting } from "../support/options.ts";
import { plainLine, printJson, printResult, printWarning } from "../support/output.ts";

interface Options {
  readonly data: string;
  readonly redis?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("<file>", "what 'mosa backup' wrote")
    .addOption(setting("--data <dir>", "the new server's data directory").makeOptionMandatory())
    .addOption(setting("--redis <url>", "an empty Redis to load, instead of the directory's private one"))
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa restore fleet.mosa.gz --data /var/lib/mosa-server"))
    .action(async (file: string, options: Options) => {
      await checkBackup(file, options.data);
      printRestored(
        await (options.redis === undefined
          ? restoreToPrivateRedis(file, options)
          : restoreTo(options.redis, file, options)),
        options,
      );
    });
}

async function restoreToPrivateRedis(file: string, options: Options): Promise<Restored> {
  const redis = await startPrivateRedis(options.data, createLog("restore", "info"));
  return restoreTo(redis.url, file, options).finally(() => redis.stop());
}

async function restoreTo(url: string, file: string, { data }: Options): Promise<Restored> {
  const database = await connectDatabase(parseRedisUrl(url), MINUTE);
  return restore(database, file, data).finally(() => database.close());
}

function printRestored(restored: Restored, { data, json }: Options): void {
  if (restored.files.length === 0)
    printWarning(`The backup holds no keys. Copy the old server's into ${data}.`);
  if (json) return printJson(restored);
  printResult(`Restored ${counted(restored.nodes, "node")} as of ${plainLine(restored.createdAt)}.`);
  printResult("Start the server at its old address, and the agents reconnect by themselves.");
}
