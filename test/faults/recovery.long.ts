import { existsSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EVALUATION_QUEUE } from "../../shared/store/queues.ts";
import { QUEUE_PREFIX } from "../../shared/store/redis/bullmq-jobs.ts";
import { scratch } from "../support/files.ts";
import { startFleet } from "../support/fleet.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";

// These measure, with default settings, how soon work goes on. The promise is 15 seconds.

async function timed(what: string, recovery: () => Promise<{ state: string }>) {
  const startedAt = performance.now();
  const { state } = await recovery();
  const seconds = (performance.now() - startedAt) / 1000;
  console.log(`${what}: ${seconds.toFixed(1)} s`);
  expect(state).toBe("changed");
  expect(seconds).toBeLessThan(15);
}

test("an evaluation that a killed worker held goes on", async () => {
  const fleet = await startFleet({ agents: ["a"], workers: 1 });
  await fleet.assign("node default { exec { 'true': } }");
  await fleet.run("a");
  const holder = fleet.workers[0]!;
  const active = `${QUEUE_PREFIX}:${EVALUATION_QUEUE.name}:active`;
  // Enough work to keep a worker on it for a moment.
  await fleet.assign("node default { $n = [for $i in range(0, 300000): sha256(\"$i\")]  exec { 'true': } }");
  const id = await fleet.queue("a");
  await until("a worker holds the job", () => fleet.store.redis.llen(active));
  await holder.stop("SIGKILL");
  expect(await fleet.store.redis.llen(active)).toBe(1);
  await timed("from the kill of a worker to the run's end", () => (fleet.addWorker(), fleet.ended(id)));
});

test("a run that a killed controller was driving goes on at the other one", async () => {
  const directory = scratch();
  const fleet = await startFleet();
  const other = await fleet.addController();
  const agent = await fleet.addAgent("a", ["--server", `${fleet.url},${other.url}`]);
  await fleet.assign(`node default {
    exec { 'first': command => 'touch ${directory}/begun; ${awaiting(`${directory}/go`)}' }
    exec { 'true': depends => exec['first'] }
  }`);
  const id = await fleet.queue("a");
  await until("the first stage runs", () => existsSync(`${directory}/begun`));
  const isAtFirst = agent.output.includes(`"url":"${fleet.url}","msg":"connected"`);
  await (isAtFirst ? fleet.controller : other.service).stop("SIGKILL");
  if (isAtFirst) fleet.url = other.url;
  writeFileSync(`${directory}/go`, "");
  await timed("from the kill of a controller to the run's end", () => fleet.ended(id));
});
