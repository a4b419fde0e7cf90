import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "./api.ts";

/** Actions that repeat side by side until they are stopped. */
export class Loops {
  /** What an action threw that no fault explains: a bug in the suite. */
  readonly errors: string[] = [];
  #stopping = new AbortController();
  #running: Promise<void>[] = [];

  repeat(pauseMs: number, action: () => unknown) {
    const { signal } = this.#stopping;
    const loop = async () => {
      while (!signal.aborted) {
        try {
          await action();
        } catch (error) {
          if (!isExpected(error as Error)) this.errors.push(String((error as Error).stack));
        }
        await sleep(pauseMs, undefined, { signal }).catch(() => {});
      }
    };
    this.#running.push(loop());
  }

  /** Waits for the actions under way. More can be started afterwards. */
  async stop() {
    this.#stopping.abort();
    await Promise.all(this.#running.splice(0));
    this.#stopping = new AbortController();
  }
}

/** A refusal, or a connection that failed. Neither acknowledges anything. */
function isExpected(error: Error) {
  return error instanceof Refusal || ["fetch failed", "terminated"].includes(error.message);
}
