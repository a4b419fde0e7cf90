import { parentPort, workerData } from "node:worker_threads";
import { createLog, type LogLevel } from "../../shared/service/log.ts";
import { startWorker, type WorkerSettings } from "./worker.ts";

// The entry point of the thread that `startWorkerThread` starts.
const { settings, logLevel } = workerData as { settings: WorkerSettings; logLevel: LogLevel };
const worker = await startWorker(settings, createLog("worker", logLevel));
parentPort?.once("message", () => void worker.stop().then(() => process.exit()));
parentPort?.postMessage("started");
