import { afterAll, beforeAll, expect, test } from "vitest";
import { blockNode } from "../support/blocked-run.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({
    agents: ["a", "b"],
    controllerArgs: ["--keep-runs", "1", "--collect-every", "20ms"],
  });
  await fleet.assign("node default { }");
});
afterAll(() => fleet.stop());

const isKept = async ({ id }: { id: string }) =>
  (await fleet.request("GET", `/v1/runs/${id}`)).status === 200;

const collected = (run: { id: string }) =>
  until(`run ${run.id} is deleted`, async () => !(await isKept(run)));

test("a node's last converging run outlasts newer dry runs", async () => {
  const last = await fleet.run("a");
  const dryRuns = [];
  for (let count = 0; count < 2; count++) dryRuns.push(await fleet.queue("a", { dryRun: true }));
  await collected({ id: dryRuns[0] });
  expect(await isKept(last)).toBe(true);
});

test("runs that have not ended do not count as old", async () => {
  const earlier = await fleet.run("b");
  const unblock = await blockNode(fleet, "b");
  const queued = [await fleet.queue("b"), await fleet.queue("b"), await fleet.queue("b")];
  // Its end has retention look at the node.
  await fleet.api("POST", `/v1/runs/${queued[2]}/cancel`);
  await collected({ id: queued[2] });
  expect(await Promise.all([earlier, { id: queued[0] }, { id: queued[1] }].map(isKept))).toEqual([
    true,
    true,
    true,
  ]);
  unblock();
  expect((await fleet.ended(queued[1])).state).toBe("changed");
});

test("a preview keeps its revision for the rollout that may follow", async () => {
  const revision = await fleet.push("node default { exec { 'true': } }");
  const preview = await fleet.api("POST", "/v1/previews", { revision, select: "name=a" });
  const unused = await fleet.push("node default { exec { 'echo unused': } }");
  // A request for a missing revision is refused before its selector is looked at.
  await until("the unused revision is deleted", async () => {
    const { body } = await fleet.request("POST", "/v1/previews", { revision: unused, select: "name=none" });
    return body.error[0].includes("is not stored");
  });
  const { id } = await fleet.api("POST", "/v1/rollouts", { revision, preview: preview.id, select: "name=a" });
  expect((await fleet.api("GET", `/v1/rollouts/${id}?waitMs=60000`)).state).toBe("done");
});

test("nothing is deleted while a backup is being read", async () => {
  const backup = fleet.database.backups.dump();
  await backup.next();
  const runs = [];
  // Retention is due several times during these.
  for (let count = 0; count < 20; count++) runs.push(await fleet.run("a"));
  expect(await Promise.all(runs.map(isKept))).not.toContain(false);
  await backup.return(undefined);
  await collected(runs[0]);
});
