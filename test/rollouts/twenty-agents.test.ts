import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { nodeStates, Scenario } from "./scenario.ts";

const NODES = Array.from({ length: 20 }, (_, index) => `node-${String(index).padStart(2, "0")}`);

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.start({ agents: NODES });
}, 240_000);

afterAll(() => fleet.stop());

function canaryThenRest(canary: string, rest: string) {
  return [canary, ...Array(NODES.length - 1).fill(rest)];
}

test("a revision that fails its health check touches only the canary, and --auto-rollback restores it", async () => {
  const scenario = new Scenario(fleet, "rollback");
  const { revision } = await scenario.prepare("good");
  const file = scenario.path("$MOSA_NODE");
  const health = `${scenario.note(`$(cat ${file})`)}; grep good ${file}`;
  const { code, stdout } = await scenario.cli(
    scenario.policy("broken"),
    "--health",
    health,
    "--auto-rollback",
    "--json",
  );

  const rollout = JSON.parse(stdout);
  expect([code, rollout.state, nodeStates(rollout)]).toEqual([
    1,
    "rolled_back",
    canaryThenRest("changed", "pending"),
  ]);
  expect(scenario.log()).toEqual(["broken node-00"]);
  expect([scenario.versions(), await scenario.assigned("node-00")]).toEqual([
    canaryThenRest("good", "good"),
    revision,
  ]);
  const { items: runs } = await fleet.api("GET", `/v1/runs?rollout=${rollout.id}`);
  expect(runs.map(({ node }: never) => node)).toEqual(["node-00", "node-00", "node-00"]);
});

test("a scheduled run during a halted rollout moves no other node to the new revision", async () => {
  const scenario = new Scenario(fleet, "schedule");
  const { revision: good } = await scenario.prepare("good");
  const halted = await scenario.roll(scenario.policy("broken"), { health: "false" });
  expect(halted.state).toBe("halted");

  await fleet.api("POST", "/v1/schedules", { name: "often", everyMs: 2000 });
  const revisions = await until("every node has had a scheduled run", async () => {
    const { items } = await fleet.api("GET", "/v1/runs?limit=1000&state=unchanged");
    const found = NODES.map(
      (name) => items.find(({ node, schedule }: never) => schedule && node === name)?.revision,
    );
    return found.every(Boolean) && found;
  });
  await fleet.request("DELETE", "/v1/schedules/often");
  expect(revisions).toEqual(canaryThenRest(halted.revision, good));
  expect(scenario.versions()).toEqual(canaryThenRest("broken", "good"));
});

test("two controllers, one frozen and one killed on the way, run each node once and keep to the waves", async () => {
  const scenario = new Scenario(fleet, "failover");
  const { service: second } = await fleet.addController();
  const step = `exec { 'work': command => "echo \${node.name} >> ${scenario.path("log")}" }`;
  const id = await scenario.start(scenario.policy("v1", step), { batch: 3 });
  const progressed = (nodes: number) =>
    until(`${nodes} nodes have run`, () => scenario.log().length >= nodes);

  await progressed(2);
  second.signal("SIGSTOP");
  await progressed(8);
  second.signal("SIGCONT");
  await progressed(12);
  await fleet.controller.stop("SIGKILL");
  await fleet.controller.start().printed(/listening/);

  const rollout = await scenario.settled(id);
  expect([rollout.state, scenario.log().sort()]).toEqual(["done", NODES]);
  const { items: runs } = await fleet.api("GET", `/v1/runs?rollout=${id}`);
  const underWayAt = (at: string) =>
    runs.filter(({ startedAt, endedAt }: never) => startedAt <= at && at < endedAt);
  expect(Math.max(...runs.map(({ startedAt }: never) => underWayAt(startedAt).length))).toBeLessThanOrEqual(
    3,
  );
}, 240_000);
