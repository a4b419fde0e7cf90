import { parentPort, workerData } from "node:worker_threads";
import { UserError } from "../../shared/protocol/errors.ts";
import { createLog, type LogLevel } from "../../shared/support/log.ts";
import { WorkerMetrics } from "./metrics.ts";
import type { ThreadRequest, ThreadStart } from "./thread.ts";
import { startWorker, type WorkerSettings } from "./worker.ts";

// The entry point of the thread that `startWorkerThread` starts.
const { settings, logLevel } = workerData as { settings: WorkerSettings; logLevel: LogLevel };
const metrics = new WorkerMetrics();
try {
  const worker = await startWorker(settings, createLog("worker", logLevel), metrics);
  parentPort?.on("message", (request: ThreadRequest) => {
    if (request === "stop") void worker.stop().then(() => process.exit());
    else void metrics.registry.metrics().then((text) => parentPort?.postMessage(text));
  });
  parentPort?.postMessage({} satisfies ThreadStart);
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  parentPort?.postMessage({ failure: error.message } satisfies ThreadStart);
}
