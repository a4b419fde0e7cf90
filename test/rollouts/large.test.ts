import { afterAll, beforeAll, expect, test } from "vitest";
import { collectRollouts, heldByRollouts } from "../../services/controller/retention/rollouts.ts";
import { LIMITS } from "../../shared/protocol/limits.ts";
import { blankConfiguration } from "../../shared/protocol/nodes/configuration.ts";
import { CONFIGURATIONS } from "../../shared/store/records/nodes.ts";
import { PERMITS } from "../../shared/store/records/permits.ts";
import { membersOf, ROLLOUTS } from "../../shared/store/records/rollouts.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { Fleet } from "../support/fleet.ts";
import { Crowd, numbered } from "./crowd.ts";
import { Stage } from "./stage.ts";

let fleet: Fleet;
let crowd: Crowd;

beforeAll(async () => {
  fleet = await Fleet.start();
  crowd = await Crowd.add(fleet, ["lb", ...numbered(130)]);
});

afterAll(() => fleet.stop());

test("one node runs the hooks of a wave that is larger than its queue", async () => {
  const stage = new Stage(fleet, "hooks");
  const hooks = ["--before", "drain", "--hooks-on", "name=lb", "--exclude", "lb"];
  const { stdout, stderr } = await crowd.serveUntil(
    stage.cli(stage.policy("v1"), "--batch", "100%", ...hooks),
  );
  expect(stdout).toContain("is done: 130 changed");
  expect(stderr, "a large rollout has no line for each node").not.toContain("node-00001");
  expect(crowd.longestQueue).toBeLessThan(LIMITS.queuedRunsPerNode);
  expect(await fleet.store.redis.hlen(PERMITS.key)).toBe(0);
});

test("hooks reach into another environment only when their selector names it", async () => {
  const { store } = fleet;
  const stage = new Stage(fleet, "environments");
  await store.commit(
    new Transaction().put(CONFIGURATIONS, "trial", {
      ...blankConfiguration("trial"),
      chef_environment: "staging",
    }),
  );
  const start = (hooksOn: string) => stage.start(stage.policy("v1"), { before: "drain", hooksOn }, "staging");
  await expect(start("name=lb")).rejects.toThrow("'name=lb,env=staging' matches no node");
  expect((await store.get(ROLLOUTS, await start("name=lb,env=_default")))?.hookNodes).toEqual(["lb"]);
  await stage.act((await fleet.api("GET", "/v1/rollouts?environment=staging")).items[0].id, "abort");
});

test("of rollouts that start at once on the same nodes, only one is accepted", async () => {
  const stage = new Stage(fleet, "race");
  const starts = await Promise.allSettled(
    ["v1", "v2", "v3"].map((version) => stage.start(stage.policy(version))),
  );
  const ids = starts.flatMap((start) => (start.status === "fulfilled" ? [start.value] : []));
  expect(ids).toHaveLength(1);
  expect((await stage.act(ids[0]!, "abort")).counts.pending).toBe(131);
});

test("the last 200 finished rollouts are kept, with the revisions that they could roll back to", async () => {
  const { store } = fleet;
  const stage = new Stage(fleet, "retention");
  const earlier = await fleet.assign(stage.policy("v1"), ["lb"]);
  const old = await stage.act(await stage.start(stage.policy("v2"), { select: "name=node-00000" }), "abort");
  const live = await stage.view(await stage.start(stage.policy("v3"), { select: "name=lb" }));

  const model = (await store.get(ROLLOUTS, old.id))!;
  const transaction = new Transaction();
  for (const id of numbered(200))
    transaction.put(ROLLOUTS, id, { ...model, id, revision: "newer", updatedAt: store.now() + 1 });
  await store.commit(transaction);
  await collectRollouts(store, fleet.database.rolloutStore);

  expect([await store.redis.hlen(ROLLOUTS.key), await store.redis.exists(membersOf(old.id).key)]).toEqual([
    201, 0,
  ]);
  expect(await heldByRollouts(store)).toEqual({
    revisions: new Set(["newer", live.revision, earlier]),
    rollouts: new Set([live.id]),
  });
});
