import { constants } from "node:os";
import type { Option } from "commander";
import { type Log, LOG_LEVELS } from "../../../shared/support/log.ts";
import type { Stoppable } from "../../../shared/support/repeat.ts";
import { setting } from "../support/options.ts";

export function logLevelOption(): Option {
  return setting("--log-level <level>", "the lowest level that is logged")
    .choices(LOG_LEVELS)
    .default("info");
}

/** Waits for a component to start, and registers it for shutdown. Components stop in reverse order. */
export type Register = <T extends Stoppable>(component: T | Promise<T>) => Promise<T>;

/** Runs a service until SIGTERM or SIGINT, then drains it. A second signal ends it at once. */
export async function serve(
  log: Log,
  start: (register: Register) => Promise<{ finished: Promise<void> } | void>,
): Promise<void> {
  const components: Stoppable[] = [];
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
      const component = await starting;
      components.unshift(component);
      return component;
    });
    await Promise.race([signalled, running?.finished ?? signalled]);
  } finally {
    for (const component of components) await component.stop();
    // A start that failed half way may have left connections that would keep the process alive.
    setTimeout(() => process.exit(), 100).unref();
  }
}
