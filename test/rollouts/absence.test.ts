import { afterAll, beforeAll, expect, test } from "vitest";
import { CONNECTIONS } from "../../shared/store/records/presence.ts";
import { CATCH_UPS } from "../../shared/store/records/rollouts.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { nodeStates, Scenario } from "./scenario.ts";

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

function reaches(scenario: Scenario, node: string, version: string) {
  return until(`${node} has ${version}`, () => scenario.versions([node])[0] === version);
}

test("rolling back a node's first revision leaves it with none, and says that nothing is undone", async () => {
  const scenario = new Scenario(fleet, "first");
  const rollout = await scenario.roll(scenario.policy("v1"), { health: "false", autoRollback: true });
  expect(rollout).toMatchObject({
    state: "rolled_back",
    notUndone: [{ nodes: ["a"], note: expect.stringContaining("Nothing is undone") }],
  });
  expect(await scenario.assigned("a")).toBeUndefined();
});

test("absent nodes are marked unreachable, the rollout ends, and they catch up on return", async () => {
  const scenario = new Scenario(fleet, "offline");
  await leave("a");
  const { code, stdout } = await scenario.cli(scenario.policy("v1"), "--json");
  const rollout = JSON.parse(stdout);
  expect([code, rollout.state, nodeStates(rollout)]).toEqual([
    0,
    "done",
    ["unreachable", "changed", "changed"],
  ]);
  expect(rollout.nodes[1].wave).toBe(1);
  await comeBack("a");
  await reaches(scenario, "a", "v1");
  await until("no catch-up is left", async () => (await fleet.store.all(CATCH_UPS)).size === 0);
});

test("with no node reached it halts, and nothing catches up until it is retried", async () => {
  const scenario = new Scenario(fleet, "nobody");
  await leave("a");
  const { id, state, reason } = await scenario.roll(scenario.policy("v1"), { select: "name=a" });
  expect([state, reason]).toEqual(["halted", expect.stringContaining("No node succeeded")]);
  await comeBack("a");
  await fleet.run("a");
  expect(scenario.versions(["a"])).toEqual([null]);
  expect([(await scenario.act(id, "retry")).state, scenario.versions(["a"])]).toEqual(["done", ["v1"]]);
});

test("a rollback cancels an absent node's catch-up, and reaches one that left in between", async () => {
  const scenario = new Scenario(fleet, "recall");
  await scenario.prepare("v1");
  await leave("a");
  const { id } = await scenario.prepare("v2");
  await leave("b");
  expect((await scenario.act(id, "rollback")).state).toBe("rolled_back");
  expect(scenario.versions()).toEqual(["v1", "v2", "v1"]);
  await Promise.all([comeBack("a"), comeBack("b")]);
  await reaches(scenario, "b", "v1");
  expect([(await fleet.run("a")).state, scenario.versions(["a"])]).toEqual(["unchanged", ["v1"]]);
});

test("a locked node is skipped, and catches up once it is unlocked", async () => {
  const scenario = new Scenario(fleet, "locked");
  await fleet.mosa(["node", "lock", "a", "--reason", "new disk"]);
  const { state, nodes } = await scenario.roll(scenario.policy("v1"));
  expect([state, nodes[0]]).toMatchObject([
    "done",
    { state: "cancelled", reason: expect.stringContaining("new disk") },
  ]);
  expect(scenario.versions()).toEqual([null, "v1", "v1"]);
  await fleet.mosa(["node", "unlock", "a"]);
  await reaches(scenario, "a", "v1");
});

test("a node that dies during its bake has not passed", async () => {
  const scenario = new Scenario(fleet, "dies");
  const id = await scenario.start(scenario.policy("v1"), {
    health: scenario.note("health"),
    bakeMs: 3_600_000,
  });
  await until("it bakes", () => scenario.log().length > 0);
  await leave("a");
  expect([(await scenario.settled(id)).state, scenario.versions()]).toEqual(["halted", ["v1", null, null]]);
  await comeBack("a");
});

test("a new node gets the last revision that went to its whole environment, and is rolled back with it", async () => {
  const scenario = new Scenario(fleet, "new");
  await scenario.prepare("v1");
  const { id } = await scenario.prepare("v2");
  await scenario.roll(scenario.policy("partial"), { select: "name=a" });
  await fleet.addAgent("d");
  await reaches(scenario, "d", "v2");

  await scenario.act(id, "rollback");
  expect(scenario.versions(), "a has moved on since").toEqual(["partial", "v1", "v1", "v1"]);
  await fleet.addAgent("e");
  await reaches(scenario, "e", "v1");
});

test("a node that joins during a rollout gets its revision only once that is done", async () => {
  const scenario = new Scenario(fleet, "during");
  await scenario.prepare("v1");
  const { id } = await scenario.roll(scenario.policy("v2"), { manual: true, batch: "100%" });
  await fleet.addAgent("f");
  await reaches(scenario, "f", "v1");
  await scenario.act(id, "resume");
  await reaches(scenario, "f", "v2");
});
