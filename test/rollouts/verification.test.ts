import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "../support/fleet.ts";
import { nodeStates, Scenario } from "./scenario.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["a", "b"] });
});
afterAll(() => fleet.stop());

const stateOf = async (node: string) => (await fleet.api("GET", `/v1/nodes/${node}`)).state;

async function lastRun(node: string) {
  const { items } = await fleet.api("GET", `/v1/runs?node=${node}&limit=1`);
  return fleet.api("GET", `/v1/runs/${items[0].id}`);
}

test("a node is converged once the whole of it was seen as declared", async () => {
  await new Scenario(fleet, "passed").prepare("1");
  expect(await lastRun("a")).toMatchObject({ state: "changed", verification: "passed", drift: [] });
  expect(await stateOf("a")).toBe("converged");
  expect(await fleet.run("a")).toMatchObject({ state: "unchanged", verification: null });
});

test("a change that a later step undoes is named, leaves the node drifted, and halts at the canary", async () => {
  const scenario = new Scenario(fleet, "undone");
  const path = `"${scenario.directory}/\${node.name}"`;
  const rollout = await scenario.roll(
    scenario.policy("1", `exec { 'undo': command => ['rm', ${path}], depends => file[${path}] }`),
  );
  expect([rollout.state, nodeStates(rollout)]).toEqual(["halted", ["failed", "pending"]]);
  expect(rollout.nodes[0].reason).toContain(`file['${scenario.path("a")}'] is not as declared`);
  const run = await lastRun("a");
  expect(run).toMatchObject({ verification: "drifted", drift: [{ origin: { place: "site.ms:2:3" } }] });
  expect(await stateOf("a")).toBe("drifted");
  expect((await fleet.mosa(["runs", "show", run.id])).stdout).toContain(`≠ file['${scenario.path("a")}']`);
});

test("an exec that never settles does not stop a rollout, but its nodes are not converged", async () => {
  await new Scenario(fleet, "warned").prepare("1", "exec { 'true': unless => 'false' }");
  expect(await lastRun("b")).toMatchObject({
    steps: [{}, { state: "changed", warning: expect.stringContaining("its unless command still fails") }],
    drift: [{ name: "true", verify: "warn" }],
  });
  expect(await stateOf("b")).toBe("drifted");
});
