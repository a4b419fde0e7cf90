import { afterAll, beforeAll, expect, test } from "vitest";
import { CONNECTIONS } from "../../shared/store/records/presence.ts";
import { CATCH_UPS } from "../../shared/store/records/rollouts.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { nodeStates, Stage } from "./stage.ts";

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["a", "b", "c"], controllerArgs: ["--patience", "1s"] });
});

afterAll(() => fleet.stop());

async function leave(node: string) {
  await fleet.agents.get(node)!.stop("SIGKILL");
  await until(`${node} is away`, async () => (await fleet.store.get(CONNECTIONS, node))?.closedAt);
}

function comeBack(node: string) {
  return fleet.agents
    .get(node)!
    .start()
    .printed(/"msg":"connected"/);
}

function reaches(stage: Stage, node: string, version: string) {
  return until(`${node} has ${version}`, () => stage.versions([node])[0] === version);
}

test("rolling back a node's first revision leaves it with none, and says that nothing is undone", async () => {
  const stage = new Stage(fleet, "first");
  const rollout = await stage.roll(stage.policy("v1"), { health: "false", autoRollback: true });
  expect(rollout).toMatchObject({
    state: "rolled_back",
    notUndone: [{ nodes: ["a"], note: expect.stringContaining("Nothing is undone") }],
  });
  expect(await stage.assigned("a")).toBeUndefined();
});

test("offline nodes are named unreachable, the rollout ends, and they catch up on return", async () => {
  const stage = new Stage(fleet, "offline");
  await leave("a");
  const { code, stdout } = await stage.cli(stage.policy("v1"), "--json");
  const rollout = JSON.parse(stdout);
  expect([code, rollout.state, nodeStates(rollout)]).toEqual([
    0,
    "done",
    ["unreachable", "changed", "changed"],
  ]);
  expect(rollout.nodes[1].wave).toBe(1);
  await comeBack("a");
  await reaches(stage, "a", "v1");
  await until("nothing more is owed", async () => (await fleet.store.all(CATCH_UPS)).size === 0);
});

test("with no node reached it halts, and nothing catches up until it is retried", async () => {
  const stage = new Stage(fleet, "nobody");
  await leave("a");
  const { id, state, reason } = await stage.roll(stage.policy("v1"), { select: "name=a" });
  expect([state, reason]).toEqual(["halted", expect.stringContaining("No node succeeded")]);
  await comeBack("a");
  await fleet.run("a");
  expect(stage.versions(["a"])).toEqual([null]);
  expect([(await stage.act(id, "retry")).state, stage.versions(["a"])]).toEqual(["done", ["v1"]]);
});

test("a rollback recalls what an absent node was owed, and reaches one that left in between", async () => {
  const stage = new Stage(fleet, "recall");
  await stage.prepare("v1");
  await leave("a");
  const { id } = await stage.prepare("v2");
  await leave("b");
  expect((await stage.act(id, "rollback")).state).toBe("rolled_back");
  expect(stage.versions()).toEqual(["v1", "v2", "v1"]);
  await Promise.all([comeBack("a"), comeBack("b")]);
  await reaches(stage, "b", "v1");
  expect([(await fleet.run("a")).state, stage.versions(["a"])]).toEqual(["unchanged", ["v1"]]);
});

test("a locked node is skipped, and catches up once it is unlocked", async () => {
  const stage = new Stage(fleet, "locked");
  await fleet.mosa(["node", "lock", "a", "--reason", "new disk"]);
  const { state, nodes } = await stage.roll(stage.policy("v1"));
  expect([state, nodes[0]]).toMatchObject([
    "done",
    { state: "cancelled", reason: expect.stringContaining("new disk") },
  ]);
  expect(stage.versions()).toEqual([null, "v1", "v1"]);
  await fleet.mosa(["node", "unlock", "a"]);
  await reaches(stage, "a", "v1");
});

test("a node that dies during its bake has not passed", async () => {
  const stage = new Stage(fleet, "dies");
  const id = await stage.start(stage.policy("v1"), { health: stage.note("health"), bakeMs: 3_600_000 });
  await until("it bakes", () => stage.log().length > 0);
  await leave("a");
  expect([(await stage.settled(id)).state, stage.versions()]).toEqual(["halted", ["v1", null, null]]);
  await comeBack("a");
});

test("a new node gets the last revision that went to its whole environment, and is rolled back with it", async () => {
  const stage = new Stage(fleet, "new");
  await stage.prepare("v1");
  const { id } = await stage.prepare("v2");
  await stage.roll(stage.policy("partial"), { select: "name=a" });
  await fleet.addAgent("d");
  await reaches(stage, "d", "v2");

  await stage.act(id, "rollback");
  expect(stage.versions(), "a has moved on since").toEqual(["partial", "v1", "v1", "v1"]);
  await fleet.addAgent("e");
  await reaches(stage, "e", "v1");
});

test("a node that joins during a rollout gets its revision only once that is done", async () => {
  const stage = new Stage(fleet, "during");
  await stage.prepare("v1");
  const { id } = await stage.roll(stage.policy("v2"), { manual: true, batch: "100%" });
  await fleet.addAgent("f");
  await reaches(stage, "f", "v1");
  await stage.act(id, "resume");
  await reaches(stage, "f", "v2");
});
