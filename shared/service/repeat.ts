import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../protocol/errors.ts";
import type { Log } from "./log.ts";

export interface Stoppable {
  stop(): Promise<void>;
}

/** Waits, but no longer than until the signal aborts. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await sleep(milliseconds, undefined, { signal }).catch(() => {});
}

/** Waits for some work, but no longer than the limit. */
export async function atMost(limitMs: number, work: Promise<unknown>): Promise<void> {
  const impatience = new AbortController();
  await Promise.race([work, pause(limitMs, impatience.signal)]).finally(() => impatience.abort());
}

/** Runs a chore until stopped, resting in between. A failure is logged once, not on every round. */
export function repeat(
  name: string,
  restMs: number,
  log: Log,
  chore: (stopping: AbortSignal) => Promise<void>,
): Stoppable {
  const stopping = new AbortController();
  const loop = async (): Promise<void> => {
    let lastFailure: string | undefined;
    while (!stopping.signal.aborted) {
      try {
        await chore(stopping.signal);
        lastFailure = undefined;
      } catch (error) {
        if (messageOf(error) !== lastFailure) log.warn(`${name} failed: ${messageOf(error)}`);
        lastFailure = messageOf(error);
      }
      await pause(restMs, stopping.signal);
    }
  };
  const stopped = loop();
  return {
    stop: () => {
      stopping.abort();
      return stopped;
    },
  };
}
