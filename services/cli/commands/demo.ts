import { constants } from "node:os";
import type { Command } from "commander";
import { HOUR } from "../../../shared/protocol/duration.ts";
import { pause } from "../../../shared/service/repeat.ts";
import { obtainRedisProgram } from "../../../shared/store/private-redis/program.ts";
import { startFleet } from "../demo/fleet.ts";
import { invite } from "../demo/invitation.ts";
import { Sandbox } from "../demo/sandbox.ts";
import { Tour } from "../demo/tour.ts";
import { examples } from "../support/options.ts";
import { printProgress } from "../support/output.ts";
import { hasTerminal } from "../support/prompt.ts";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
type EndingSignal = (typeof ENDING_SIGNALS)[number];

export function define(command: Command): void {
  command
    .option("--stay", "keep the fleet up until Ctrl-C (default: on a terminal)")
    .option("--no-stay", "end after the last step")
    .addHelpText("after", examples("mosa demo"))
    .action(demo);
}

async function demo({ stay = hasTerminal() && process.stdout.isTTY }: { stay?: boolean }): Promise<void> {
  const redis = await obtainRedisProgram(printProgress);
  const ending = endingSignal();
  const sandbox = new Sandbox(ending);
  try {
    printProgress(`Starting Redis, a controller, a worker and five agents in ${sandbox.directory}`);
    const fleet = await startFleet(sandbox, redis);
    await new Tour(sandbox, fleet).give();
    if (!stay) return;
    invite(sandbox, fleet);
    while (!ending.aborted) await pause(HOUR, ending);
  } catch (error) {
    if (!ending.aborted) throw error;
    process.exitCode = 128 + constants.signals[ending.reason as EndingSignal];
  } finally {
    await sandbox.close();
    // After a hang-up there is no terminal to tell.
    if (ending.reason !== "SIGHUP") printProgress("\nThe demo's processes and files are gone.");
  }
}

function endingSignal(): AbortSignal {
  const ending = new AbortController();
  for (const name of ENDING_SIGNALS) process.on(name, () => ending.abort(name));
  return ending.signal;
}
