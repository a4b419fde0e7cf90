import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../protocol/errors.ts";
import type { Log } from "./log.ts";

export interface Stoppable {
  stop(): Promise<void>;
}

/** Sleeps, and returns early if the signal aborts. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await sleep(milliseconds, undefined, { signal }).catch(() => {});
}

/** Waits for some work, but no longer than the limit. */
export async function atMost(limitMs: number, work: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, pause(limitMs, timer.signal)]).finally(() => timer.abort());
}

/** Calls `work` until stopped, with a delay between calls. A repeated failure is logged only once. */
export function repeat(
  name: string,
  delayMs: number,
  log: Log,
  work: (stopping: AbortSignal) => Promise<void>,
): Stoppable {
  const stopping = new AbortController();
  const loop = async (): Promise<void> => {
    let lastFailure: string | undefined;
    while (!stopping.signal.aborted) {
      try {
        await work(stopping.signal);
        lastFailure = undefined;
      } catch (error) {
        if (messageOf(error) !== lastFailure) log.warn(`${name} failed: ${messageOf(error)}`);
        lastFailure = messageOf(error);
      }
      await pause(delayMs, stopping.signal);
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
