import { afterAll, beforeAll, expect, test } from "vitest";
import { blockNode } from "../support/blocked-run.ts";
import { Fleet } from "../support/fleet.ts";
import { statesOf } from "../support/steps.ts";
import { until } from "../support/until.ts";
import { Scenario } from "./scenario.ts";

// What an earlier rollout may still do to a node, by a catch-up or a rollback, once something newer has come between.

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["a", "b"] });
});
afterAll(() => fleet.stop());

const lock = () => fleet.api("PUT", "/v1/nodes/a/lock", { reason: "new disk" });
const unlock = () => fleet.api("DELETE", "/v1/nodes/a/lock");

/** A controller looks for a node's catch-up before it welcomes the agent. */
async function reconnect() {
  const agent = fleet.agents.get("a")!;
  await agent.stop("SIGKILL");
  await agent.start().printed(/"msg":"connected"/);
}

async function missRollout(scenario: Scenario, more?: string) {
  await lock();
  await scenario.prepare("missed", more);
}

test("a catch-up does not undo a newer rollout, neither queued behind its run nor after it", async () => {
  const scenario = new Scenario(fleet, "newer");
  const unblock = await blockNode(fleet, "a");
  await missRollout(scenario);
  await unlock();
  // A rollout that ends would drop the catch-up by itself, so this one halts.
  const id = await scenario.start(scenario.policy("newer"), { select: "name=a", health: "false" });
  await until("its run is queued", async () => (await fleet.api("GET", "/v1/nodes/a")).queue.length >= 2);
  await reconnect();
  unblock();
  expect((await scenario.settled(id)).state).toBe("halted");
  await reconnect();
  await fleet.run("a");
  expect(scenario.versions()).toEqual(["newer", "missed"]);
});

test("a catch-up leaves a reboot pending", async () => {
  const scenario = new Scenario(fleet, "reboot");
  // It only stands for a reboot, and would fail.
  await missRollout(
    scenario,
    "if $node.name == 'a' { exec { 'reboot': command => 'false', reboot => true } }",
  );
  await unlock();
  await reconnect();
  await until("it catches up", () => scenario.versions(["a"])[0] === "missed");
  const [{ id }] = (await fleet.api("GET", "/v1/runs?node=a")).items;
  expect(statesOf(await fleet.ended(id))).toMatchObject({ reboot: "skipped" });
});

test("a finished rollout cannot be rolled back while a later one has some of its nodes", async () => {
  const scenario = new Scenario(fleet, "claimed");
  await scenario.prepare("v1");
  const finished = await scenario.prepare("v2");
  const paused = await scenario.roll(scenario.policy("v3"), { manual: true });
  await expect(scenario.act(finished.id, "rollback")).rejects.toThrow(`Rollout ${paused.id} is paused`);
  expect(scenario.versions()).toEqual(["v3", "v2"]);
  await scenario.act(paused.id, "abort");
});

test("a catch-up does not follow its node into another environment", async () => {
  const scenario = new Scenario(fleet, "moved");
  await scenario.prepare("v1");
  await missRollout(scenario);
  await fleet.api("PUT", "/nodes/a/configuration", { name: "a", chef_environment: "other" });
  await unlock();
  await reconnect();
  await fleet.run("a");
  expect(scenario.versions()).toEqual(["v1", "missed"]);
});
