import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { SECOND } from "../../shared/protocol/duration.ts";
import { UserError } from "../../shared/protocol/errors.ts";
import type { LogLevel } from "../../shared/support/log.ts";
import type { Stoppable } from "../../shared/support/repeat.ts";
import type { WorkerSettings } from "./worker.ts";

export type ThreadRequest = "stop" | "metrics";

/** The thread's first message. A `UserError` comes as its text, since an error loses its class between threads. */
export interface ThreadStart {
  readonly failure?: string;
}

export interface WorkerThread extends Stoppable {
  renderMetrics(): Promise<string>;
}

/** A worker on a thread of its own, so that a heavy evaluation never delays the controller beside it. */
export async function startWorkerThread(settings: WorkerSettings, logLevel: LogLevel): Promise<WorkerThread> {
  const thread = new Worker(new URL("worker-thread.js", import.meta.url), {
    workerData: { settings, logLevel },
    // An evaluation makes much short-lived garbage, which a roomy young generation drops for free.
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  const exited = new Promise((resolve) => thread.once("exit", resolve));
  const [{ failure }] = (await once(thread, "message")) as [ThreadStart];
  if (failure !== undefined) throw new UserError(failure);
  const ask = (request: ThreadRequest): void => thread.postMessage(request);
  let metrics = "";
  thread.on("message", (text: string) => (metrics = text));
  return {
    // A thread that is deep in an evaluation must not hold up a scrape, so its last answer will do then.
    renderMetrics: async () => {
      ask("metrics");
      await once(thread, "message", { signal: AbortSignal.timeout(SECOND) }).catch(() => {});
      return metrics;
    },
    stop: async () => {
      ask("stop");
      await exited;
    },
  };
}
