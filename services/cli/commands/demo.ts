import { constants } from "node:os";
import type { Command } from "commander";
import { HOUR } from "../../../shared/protocol/duration.ts";
import { pause } from "../../../shared/support/repeat.ts";
import { obtainRedisProgram } from "../../../shared/store/private-redis/program.ts";
import { startFleet } from "../demo/fleet.ts";
import { printInstructions } from "../demo/instructions.ts";
import { Sandbox } from "../demo/sandbox.ts";
import { Tour } from "../demo/tour.ts";
import { examples } from "../support/options.ts";
import { printProgress } from "../support/output.ts";
import { hasTerminal } from "../support/prompt.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
type StopSignal = (typeof STOP_SIGNALS)[number];

export function define(command: Command): void {
  command
    .option("--stay", "keep the fleet up until Ctrl-C (default: on a terminal)")
    .option("--no-stay", "end after the last step")
    .addHelpText("after", examples("mosa demo"))
    .action(demo);
}

async function demo({ stay = hasTerminal() && process.stdout.isTTY }: { stay?: boolean }): Promise<void> {
  const redis = await obtainRedisProgram(printProgress);
  const stopping = abortOnStopSignal();
  const sandbox = new Sandbox(stopping);
  try {
    printProgress(`Starting Redis, a controller, a worker and five agents in ${sandbox.directory}`);
    const fleet = await startFleet(sandbox, redis);
    await new Tour(sandbox, fleet).run();
    if (!stay) return;
    printInstructions(sandbox, fleet);
    while (!stopping.aborted) await pause(HOUR, stopping);
  } catch (error) {
    if (!stopping.aborted) throw error;
    process.exitCode = 128 + constants.signals[stopping.reason as StopSignal];
  } finally {
    await sandbox.close();
    // After SIGHUP there is no terminal to print to.
    if (stopping.reason !== "SIGHUP") printProgress("\nThe demo's processes and files are gone.");
  }
}

function abortOnStopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const name of STOP_SIGNALS) process.on(name, () => stopping.abort(name));
  return stopping.signal;
}
