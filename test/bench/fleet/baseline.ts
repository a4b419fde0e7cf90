import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import type { RedisAddress } from "../../../shared/store/redis/address.ts";

const JOBS = 20_000;

/** Empty jobs a second, from the first add to the last completion, with one worker. */
export async function emptyJobsPerSecond({ options }: RedisAddress) {
  const connection = new Redis({ ...options, maxRetriesPerRequest: null });
  const settings = { connection, prefix: "baseline" };
  const queue = new Queue("empty", { ...settings, defaultJobOptions: { removeOnComplete: true } });
  const worker = new Worker("empty", async () => {}, { ...settings, concurrency: 16 });
  await worker.waitUntilReady();
  let completed = 0;
  const done = new Promise<void>((resolve) =>
    worker.on("completed", () => ++completed === JOBS && resolve()),
  );

  const startedAt = performance.now();
  for (let added = 0; added < JOBS; added += 100) {
    await queue.addBulk(Array.from({ length: 100 }, () => ({ name: "empty", data: {} })));
  }
  await done;
  const seconds = (performance.now() - startedAt) / 1000;

  await worker.close();
  await queue.obliterate();
  await queue.close();
  connection.disconnect();
  return JOBS / seconds;
}
