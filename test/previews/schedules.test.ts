import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isDue, tickMs } from "../../services/controller/schedules/timing.ts";
import { HOUR, MINUTE } from "../../shared/protocol/duration.ts";
import { NODES } from "../../shared/store/records/nodes.ts";
import { SCHEDULES } from "../../shared/store/records/schedules.ts";
import { Fleet } from "../support/fleet.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";

describe("scheduled times", () => {
  const names = Array.from({ length: 3000 }, (_, index) => `web-${index}`);
  const START = 1_800_000_000_000;

  test("each node has one in an interval, and every tick has about its share", () => {
    const schedule = { name: "often", everyMs: 5 * MINUTE };
    const tick = tickMs(schedule);
    const ticks = Array.from({ length: schedule.everyMs / tick }, (_, index) => {
      const servedTo = START + index * tick;
      return names.filter((name) => isDue({ ...schedule, servedTo }, name, servedTo + tick));
    });
    expect(ticks.flat().sort()).toEqual(names.toSorted());
    const share = names.length / ticks.length;
    expect(Math.max(...ticks.map((due) => due.length))).toBeLessThan(share * 1.6);
    expect(Math.min(...ticks.map((due) => due.length))).toBeGreaterThan(share * 0.4);
  });

  test("after a long outage the fleet does not run all at once", () => {
    const schedule = { name: "hourly", everyMs: HOUR, servedTo: START };
    const due = names.filter((name) => isDue(schedule, name, START + 5 * HOUR));
    expect(due.length / names.length).toBeCloseTo(0.1, 1);
  });
});

describe("on a fleet", () => {
  let fleet: Fleet;
  const fileOf = (node: string) => join(fleet.directory, node);
  const site = (content: string) =>
    `node default { file { "${fileOf("${node.name}")}": content => '${content}', } }`;
  const runsOf = async (node: string, schedule: string) =>
    (await fleet.api("GET", `/v1/runs?node=${node}`)).items.filter((run) => run.schedule === schedule);
  const schedulers = () => fleet.store.redis.zrange("mosa:queue:schedules:repeat", "0", "-1");

  beforeAll(async () => {
    fleet = await Fleet.start({ agents: ["a", "b", "c"] });
    await fleet.assign(site("wanted"));
  });
  afterAll(() => fleet.stop());

  test("a dry-run schedule reports drift on its nodes, and changes nothing", async () => {
    writeFileSync(fileOf("a"), "drifted");
    writeFileSync(fileOf("b"), "wanted");
    const created = await fleet.mosa(
      "schedule create drift --every 1s --dry-run --select name!=c".split(" "),
    );
    expect(created.stdout).toContain(
      "reports the drift of the nodes of _default that match name!=c every 1s",
    );
    await until("both are checked", async () =>
      (await fleet.api("GET", "/v1/schedules/drift/nodes")).items.every((node) => node.condition),
    );
    const { stdout } = await fleet.mosa(["schedule", "show", "drift"]);
    expect(stdout).toMatch(/\na +drifted.*\nb +converged.*\n\n2 nodes: 1 drifted, 1 converged\./);
    expect(readFileSync(fileOf("a"), "utf8")).toBe("drifted");
    expect(await runsOf("c", "drift")).toEqual([]);

    await fleet.mosa(["schedule", "pause", "drift"]);
    await until("its scheduler is gone", async () => (await schedulers()).length === 0);
    expect((await fleet.mosa(["schedule", "list"])).stdout).toMatch(/drift +dry-run +1s .* paused/);
    await fleet.mosa(["schedule", "resume", "drift"]);
    await until("its scheduler is back", async () => (await schedulers()).length === 1);
    await fleet.mosa(["schedule", "delete", "drift"]);
    await until("its scheduler is gone", async () => (await schedulers()).length === 0);
    expect(await fleet.store.get(SCHEDULES, "drift")).toBeUndefined();
  });

  test("a schedule converges to the assigned revision, not to one that was only pushed", async () => {
    await fleet.push(site("pushed"));
    await fleet.api("POST", "/v1/schedules", { name: "often", everyMs: 1000 });
    await until("all have converged", () =>
      ["a", "b", "c"].every((node) => readFileSync(fileOf(node), "utf8") === "wanted"),
    );
  });

  test("its job scheduler is rebuilt when the queue is lost", async () => {
    await fleet.controller.stop("SIGKILL");
    await fleet.store.redis.del(await fleet.store.redis.keys("mosa:queue:schedules:*"));
    const lostAt = new Date(fleet.store.now()).toISOString();
    await fleet.controller.start().printed(/listening/);
    for (const node of ["a", "b", "c"]) {
      await until(`${node} runs again`, async () => (await runsOf(node, "often"))[0].queuedAt > lostAt);
    }
  });

  test("runs pile up behind no slow, absent or locked node", async () => {
    const gate = join(fleet.directory, "gate");
    const queue = async (node: string) => (await fleet.store.get(NODES, node))!.queue;
    await fleet.assign(`node default { exec { '${awaiting(gate)}': } }`, ["a"]);
    await Promise.all([fleet.addAgent("d"), fleet.agents.get("b")!.stop()]);
    await fleet.assign(site("wanted"), ["d"]);
    await fleet.store.update(async (transaction) => {
      const row = await fleet.store.read(NODES, "c");
      transaction.replace(row, { ...row.value!, lock: { reason: "repair", by: "admin", at: 0 } });
    });
    await until("b is away", async () => !(await fleet.api("GET", "/v1/nodes/b")).connected);
    await until("a is stuck", async () => (await runsOf("a", "often"))[0].state === "applying");
    await until("d has a run", async () => (await runsOf("d", "often")).length > 0);

    const counts = () =>
      Promise.all(["a", "b", "c"].map(async (node) => (await runsOf(node, "often")).length));
    const [before, runs] = [await counts(), (await runsOf("d", "often")).length];
    await until("d has two more runs", async () => (await runsOf("d", "often")).length >= runs + 2);
    expect(await counts()).toEqual(before);
    expect(await queue("a")).toHaveLength(1);
    const { items } = await fleet.api("GET", "/v1/schedules/often/nodes");
    expect(items.slice(0, 3).map((node) => node.skipped)).toEqual(["busy", "not connected", "locked"]);
    writeFileSync(gate, "");
  });

  test.each([
    [{ name: "often", everyMs: 1000 }, 409, "already"],
    [{ name: "x", everyMs: 1000, select: "tag=none" }, 400, "matches no node"],
    [{ name: "x", everyMs: 10 }, 400, "everyMs"],
    [{ name: "a:b", everyMs: 1000 }, 400, "name"],
  ])("%j is refused", async (body, status, message) => {
    expect(await fleet.request("POST", "/v1/schedules", body)).toMatchObject({
      status,
      body: { error: [expect.stringContaining(message)] },
    });
  });
});
