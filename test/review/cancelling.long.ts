import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { storeNodes } from "../previews/stored-fleet.ts";
import { createToken } from "../security/support.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";

const COSTLY = `node default {
  $rows = [for $a in range(400) : length([for $b in range(1000) : $a * $b + $facts.index])]
  exec { "echo \${length($rows)}": }
}`;

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["a"] });
  await storeNodes(fleet.database, "large", 200);
});
afterAll(() => fleet.stop());

const ended = (id: string) => fleet.api("GET", `/v1/previews/${id}?waitMs=60000`);
const start = async (body: object) => (await fleet.api("POST", "/v1/previews", body)).id;

/** In clock ticks, which other load on the machine does not add to. */
function workersTime() {
  const fields = readFileSync(`/proc/${fleet.workers[0].pid}/stat`, "utf8").split(" ");
  return Number(fields[13]) + Number(fields[14]);
}

test("a cancelled preview stops costing its worker time, in the middle of a batch", async () => {
  const [revision, cheap] = [
    await fleet.push(COSTLY, "large"),
    await fleet.push("node default { }", "large"),
  ];
  const costOf = async (select: string) => {
    const before = workersTime();
    expect((await ended(await start({ revision, select }))).tally.error).toBe(0);
    return workersTime() - before;
  };
  await costOf("name=large-0");
  const tenNodes = await costOf("name=large-?");

  const idle = workersTime();
  const id = await start({ revision });
  await until("the worker is at it", () => workersTime() > idle + tenNodes / 5);
  expect((await fleet.mosa(["previews", "cancel", id])).stdout).toBe(`Preview ${id} is cancelled.\n`);
  const cancelled = workersTime();
  // This has to wait until the worker has dropped one of the two batches in hand, of 50 nodes each.
  await ended(await start({ revision: cheap }));
  expect(workersTime() - cancelled).toBeLessThan(2 * tenNodes);
  expect(await ended(id)).toMatchObject({ state: "failed", cancelledBy: "admin" });
  expect((await fleet.request("POST", "/v1/rollouts", { revision, preview: id })).status).toBe(409);
  expect((await fleet.mosa(["previews", "list"])).stdout).toMatch(new RegExp(`${id} +cancelled`));
});

test("one's own preview can be cancelled, and another's by an operator", async () => {
  const revision = await fleet.push(COSTLY, "large");
  const [own, other, operator] = await Promise.all(
    ["viewer", "previewer", "operator"].map((role) => createToken(fleet, { role })),
  );
  const cancel = async (id: string, token: string) =>
    (await fleet.request("POST", `/v1/previews/${id}/cancel`, {}, { token })).status;
  for (const token of [own, operator]) {
    const { id } = (await fleet.request("POST", "/v1/previews", { revision }, { token: own })).body;
    expect([await cancel(id, other), await cancel(id, token), await cancel(id, token)]).toEqual([
      403, 200, 409,
    ]);
  }
});

test("Ctrl-C cancels a live preview, and ends the guard that its node is running", async () => {
  const directory = scratch();
  const guard = `echo $$ > ${directory}/pid; ${awaiting(`${directory}/never`)}`;
  const policy = fleet.policy(`node default { exec { 'true': unless => '${guard}' } }`);
  const command = fleet.spawn(["preview", policy, "--live"], fleet.env);
  const pid = await until("the guard runs", () => readFileSync(join(directory, "pid"), "utf8").trim());
  expect(await command.stop("SIGINT")).toBe(130);

  const [run] = (await fleet.api("GET", "/v1/runs?node=a")).items;
  expect(await fleet.ended(run.id)).toMatchObject({
    state: "cancelled",
    reason: "Its preview was cancelled by admin.",
  });
  await until("the guard has ended", () => !existsSync(`/proc/${pid}`), 20_000);
  expect((await fleet.api("GET", "/v1/audit?limit=1")).items).toMatchObject([{ action: "preview.cancel" }]);
});

test("a rollout whose command is ended during its preview cancels that, and never starts", async () => {
  await fleet.workers[0].stop();
  const command = fleet.spawn(["rollout", "start", fleet.policy("node default { }"), "--yes"], fleet.env);
  await until(
    "its preview waits",
    async () => (await fleet.api("GET", "/v1/previews")).items[0].state === "evaluating",
  );
  expect(await command.stop("SIGTERM")).toBe(143);
  expect((await fleet.api("GET", "/v1/previews")).items[0].cancelledBy).toBe("admin");
  expect((await fleet.api("GET", "/v1/rollouts")).items).toEqual([]);
});
