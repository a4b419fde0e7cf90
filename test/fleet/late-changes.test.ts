import { afterAll, beforeAll, expect, test } from "vitest";
import { PERMITS } from "../../shared/store/records/permits.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { blockNode } from "../support/blocked-run.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

// What changes after a run was queued, or read by a worker, still decides what becomes of it.

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["a"] });
});
afterAll(() => fleet.stop());

test("a lock cancels the runs that were queued before it, and lets the one under way end", async () => {
  const unblock = await blockNode(fleet, "a");
  await fleet.queue("a");
  const { queue } = await fleet.api("GET", "/v1/nodes/a");
  await fleet.api("PUT", "/v1/nodes/a/lock", { reason: "new disk" });
  unblock();
  const runs = await Promise.all(queue.map((id) => fleet.ended(id)));
  await fleet.api("DELETE", "/v1/nodes/a/lock");
  expect(runs).toMatchObject([
    { state: "changed" },
    { state: "cancelled", startedAt: null, reason: expect.stringContaining("new disk") },
  ]);
});

test("a rollout's run does not start without its permit, even if no controller has cancelled it", async () => {
  const unblock = await blockNode(fleet, "a");
  const rollout = await fleet.api("POST", "/v1/rollouts", { revision: await fleet.push("node default { }") });
  const id = await until("its run is queued", async () => (await fleet.api("GET", "/v1/nodes/a")).queue[1]);
  // All that a controller would leave if it died between withdrawing the permit and cancelling the run.
  const [permit] = (await fleet.store.all(PERMITS)).keys();
  await fleet.store.commit(new Transaction().delete(PERMITS, permit));
  unblock();
  expect(await fleet.ended(id)).toMatchObject({ state: "cancelled", startedAt: null });
  await fleet.api("GET", `/v1/rollouts/${rollout.id}?waitMs=60000`);
});

test("a worker's evaluation is refused if the run was cancelled after the worker read it", async () => {
  const { liveRuns } = fleet.database;
  await fleet.assign("node default { }");
  await fleet.workers[0]!.stop();
  const id = await fleet.queue("a");
  await until(
    "it waits for a worker",
    async () => (await fleet.api("GET", `/v1/runs/${id}`)).state === "evaluating",
  );
  const read = await liveRuns.read(id);
  await fleet.api("POST", `/v1/runs/${id}/cancel`);

  const late = new Transaction();
  liveRuns.saveProposal(late, read, { evaluation: { kind: "rejected", reason: "late" } });
  expect(await fleet.store.commit(late)).toBe(false);
  expect((await fleet.ended(id)).state).toBe("cancelled");
});
