import { constants } from "node:os";
import type { Option } from "commander";
import { type Log, LOG_LEVELS } from "../../../shared/service/log.ts";
import type { Stoppable } from "../../../shared/service/repeat.ts";
import { setting } from "../support/options.ts";

export function logLevelOption(): Option {
  return setting("--log-level <level>", "the least that is logged").choices(LOG_LEVELS).default("info");
}

/** Starts a part, which will be stopped before those that were started earlier. */
export type Keep = <T extends Stoppable>(part: T | Promise<T>) => Promise<T>;

/** Runs a service until SIGTERM or SIGINT, then drains it. A second signal ends it at once. */
export async function serve(
  log: Log,
  start: (keep: Keep) => Promise<{ finished: Promise<void> } | void>,
): Promise<void> {
  const parts: Stoppable[] = [];
  const signalled = new Promise<void>((resolve) => {
    let isDraining = false;
    for (const signal of ["SIGTERM", "SIGINT"] as const) {
      process.on(signal, () => {
        if (isDraining) process.exit(128 + constants.signals[signal]);
        isDraining = true;
        log.info({ signal }, "draining");
        resolve();
      });
    }
  });
  try {
    const running = await start(async (starting) => {
      const part = await starting;
      parts.unshift(part);
      return part;
    });
    await Promise.race([signalled, running?.finished ?? signalled]);
  } finally {
    for (const part of parts) await part.stop();
    // A start that failed half way may have left connections that would keep the process alive.
    setTimeout(() => process.exit(), 100).unref();
  }
}
