import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { type DueHandler, startDueWork } from "../../services/controller/background/due-work.ts";
import { PeriodicJobs } from "../../services/controller/background/periodic.ts";
import { HOUR } from "../../shared/protocol/duration.ts";
import { createLog } from "../../shared/support/log.ts";
import { databaseOn } from "../../shared/store/database.ts";
import { clearDue, DUE_KEY, markDue } from "../../shared/store/due-set.ts";
import { REVISIONS } from "../../shared/store/records/revisions.ts";
import { NOTICES } from "../../shared/store/records/rollouts.ts";
import { parseRedisUrl } from "../../shared/store/redis/address.ts";
import { RedisStore } from "../../shared/store/redis/redis-store.ts";
import { scratch } from "../support/files.ts";
import { startFleet } from "../support/fleet.ts";
import { startRedis, startRedisProcess } from "../support/redis.ts";
import { until } from "../support/until.ts";

const log = createLog("test", "error").child({}, { level: "silent" });

/** Two connections to one empty Redis, as two controllers would have. */
async function twoDatabases() {
  const redis = await startRedis(scratch());
  const stores = await Promise.all([0, 1].map(() => RedisStore.open(parseRedisUrl(redis.url))));
  const [one, other] = stores.map(databaseOn);
  onTestFinished(async () => {
    await Promise.all([one!.close(), other!.close()]);
    await redis.stop();
  });
  const dueAt = async (id: string) =>
    JSON.parse((await stores[0]!.redis.zscore(DUE_KEY, `queue:${id}`)) ?? "null");
  const mark = (id: string, at?: number) =>
    one!.store.update((transaction) => markDue(transaction, "queue", id, at));
  return { one: one!, other: other!, dueAt, mark };
}

describe("the set of due work", () => {
  test("an item goes to one claimant, once its earliest mark has come", async () => {
    const { one, other, mark } = await twoDatabases();
    await mark("later", one.store.now() + HOUR);
    await mark("a:b", one.store.now() + HOUR);
    await mark("a:b");
    await mark("a:b", one.store.now() + HOUR);
    const claimed = (await Promise.all([one.dueSet.claim(10), other.dueSet.claim(10)])).flat();
    expect(claimed).toMatchObject([{ kind: "queue", id: "a:b" }]);
  });

  test("a release sets the next time or removes the item, but undoes no mark or removal made meanwhile", async () => {
    const { one, dueAt, mark } = await twoDatabases();
    const later = one.store.now() + HOUR;
    const ids = ["again", "cleared", "done", "marked later", "marked now"];
    for (const id of ids) await mark(id);
    const items = await one.dueSet.claim(10);
    const claimedUntil = await dueAt("done");
    await one.store.update((transaction) => clearDue(transaction, "queue", "cleared"));
    await mark("marked later", later);
    await mark("marked now", 7);

    const next = [later, later, undefined, undefined, later];
    for (const [at, item] of items.entries()) await one.dueSet.release(item, next[at]);
    expect(await Promise.all(ids.map(dueAt))).toEqual([later, null, null, claimedUntil, 7]);
  });

  test("controllers share the items, and one that throws holds up no other and stays in the set", async () => {
    const { one, other, dueAt, mark } = await twoDatabases();
    const ids = Array.from({ length: 450 }, (_, index) => `node-${index}`);
    await Promise.all(["broken", ...ids].map((id) => mark(id)));
    const handled: string[] = [];
    const queue: DueHandler = async (id) => {
      if (id === "broken") throw new Error("a bug");
      return void handled.push(id);
    };
    const controllers = [one, other].map(({ dueSet }) => startDueWork(dueSet, { queue } as never, [], log));
    await until("all are handled", () => handled.length >= ids.length);
    await Promise.all(controllers.map((controller) => controller.stop()));
    expect(handled.sort()).toEqual(ids.sort());
    expect(await dueAt("broken")).toBeGreaterThan(0);
  });
});

test("a serial periodic job runs on one controller at a time, however long it takes", async () => {
  const { one, other } = await twoDatabases();
  const seen = { active: 0, most: 0, runs: 0 };
  const work = {
    queue: { name: "slow", attempts: 1, isSerial: true },
    concurrency: 1,
    intervalsMs: async () => new Map([["job", 10]]),
    run: async () => {
      seen.most = Math.max(seen.most, ++seen.active);
      const end = one.store.now() + 250;
      await until("the next is overdue", () => one.store.now() > end);
      seen.active--;
      seen.runs++;
    },
  };
  const controllers = [one, other].map(({ store, jobs }) => new PeriodicJobs(store, jobs, [work], log));
  for (const controller of controllers) await controller.start();
  await controllers[0]!.check("slow");
  await until("it has run three times", () => seen.runs >= 3);
  await Promise.all(controllers.map((controller) => controller.stop()));
  expect(seen.most).toBe(1);
});

test("a controller that starts finds the work of a store that has lost its set of due work and its jobs", async () => {
  const heard: string[] = [];
  let isUp = false;
  const webhook = createServer(async (request, response) => {
    const { event } = (await json(request)) as { event: string };
    if (isUp) heard.push(event);
    response.writeHead(isUp ? 200 : 503).end();
  });
  await new Promise<void>((resolve) => webhook.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void webhook.close());
  const url = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`;
  const fleet = await startFleet({
    agents: ["a", "locked"],
    controllerArgs: ["--webhook", url, "--patience", "2s"],
  });

  await fleet.api("PUT", "/v1/nodes/locked/lock", { reason: "repair" });
  const revision = await fleet.push("node default { }");
  const { id } = await fleet.api("POST", "/v1/rollouts", { revision });
  await until("it is done", async () => (await fleet.api("GET", `/v1/rollouts/${id}`)).state === "done");
  await Promise.all([fleet.agents.get("a")!.stop(), fleet.workers[0]!.stop()]);
  const run = await fleet.queue("a");
  const preview = await fleet.api("POST", "/v1/previews", { revision });

  await fleet.controller.stop("SIGKILL");
  const { redis } = fleet.store;
  await redis.del(await redis.keys("mosa:due*"), await redis.keys("mosa:queue:*"));
  isUp = true;
  fleet.workers[0]!.start();
  await fleet.controller.start().printed(/listening/);
  await fleet.api("DELETE", "/v1/nodes/locked/lock");

  expect((await fleet.ended(run)).state).toBe("unreachable");
  expect((await fleet.api("GET", `/v1/previews/${preview.id}?waitMs=20000`)).state).toBe("done");
  await until(
    "it catches up",
    async () => (await fleet.api("GET", "/v1/nodes/locked")).revision === revision,
  );
  await until("the notice is delivered", async () => (await fleet.store.ids(NOTICES)).length === 0);
  expect(heard).toEqual(["rollout.done"]);
});

test("controllers with different intervals agree on the shortest, and put the periodic jobs back if Redis loses them", async () => {
  const fleet = await startFleet({ workers: 0, controllerArgs: ["--collect-every", "1h"] });
  await fleet.addController(["--collect-every", "2h"]);
  const { redis } = fleet.store;
  const everyMs = async () => Number(await redis.hget("mosa:queue:retention:repeat:schedule-nodes", "every"));
  for (let loss = 0; loss < 6; loss++) {
    await redis.del("mosa:due", await redis.keys("mosa:queue:retention:*"));
    expect(await until("retention is scheduled again", everyMs)).toBe(HOUR);
  }
});

test("a notice that no controller posts is dropped after a day", async () => {
  const { store } = await startFleet({ workers: 0 });
  const notice = (at: number) => ({ rollout: { id: "r" }, at }) as never;
  await store.update((transaction) => {
    transaction.put(NOTICES, "old", notice(store.now() - 25 * HOUR)).put(NOTICES, "new", notice(store.now()));
    markDue(transaction, "webhook", "notices");
  });
  await until("only the new one is left", async () => (await store.ids(NOTICES)).join() === "new");
});

test("retention frees a Redis that is full", async () => {
  const redis = await startRedisProcess(scratch());
  const fleet = await startFleet({ redis, workers: 0, controllerArgs: ["--collect-every", "30ms"] });
  const noise = Buffer.from(crypto.getRandomValues(new Uint8Array(60_000)));
  const files = Object.fromEntries(
    Array.from({ length: 100 }, (_, index) => [
      `file-${index}`,
      Buffer.concat([noise, Buffer.from(`${index}`)]),
    ]),
  );
  const revision = await fleet.push({ "site.ms": "", ...files });
  const used = Number(/used_memory:(\d+)/.exec(await fleet.store.redis.info("memory"))![1]);
  await fleet.store.redis.config("SET", "maxmemory", used - 3_000_000);
  expect((await fleet.request("GET", "/readyz")).status).toBe(503);

  await until("the unused revision is deleted", async () => !(await fleet.store.get(REVISIONS, revision)));
  await until("writes are taken again", async () => (await fleet.request("GET", "/readyz")).status === 200);
});
