import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { LogLevel } from "../../shared/service/log.ts";
import type { Stoppable } from "../../shared/service/repeat.ts";
import type { WorkerSettings } from "./worker.ts";

/** A worker on a thread of its own, so that a heavy evaluation never delays the controller beside it. */
export async function startWorkerThread(settings: WorkerSettings, logLevel: LogLevel): Promise<Stoppable> {
  const thread = new Worker(new URL("worker-thread.js", import.meta.url), {
    workerData: { settings, logLevel },
  });
  const exited = new Promise((resolve) => thread.once("exit", resolve));
  await once(thread, "message");
  return {
    stop: async () => {
      thread.postMessage("stop");
      await exited;
    },
  };
}
