import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "../support/fleet.ts";

let fleet: Fleet;
let policy: string;
beforeAll(async () => {
  fleet = await Fleet.start();
  policy = fleet.policy("node default {}");
  await fleet.api("POST", "/nodes/web-1/configuration", {});
});
afterAll(() => fleet.stop());

test.each([
  [["runs", "show", ""], "'' is no name or id"],
  [["rollout", "abort", ".."], "'..' is no name or id"],
  [["rollout", "start", "DIR", "--yes", "--detach", "--select", ""], "The selector is empty"],
  [["schedule", "create", "hourly", "--every", "1h", "--select", " "], "The selector is empty"],
  [["rollout", "start", "DIR", "--bake", "2d"], "--bake"],
  [["run", "web-1", "--timeout", "0s"], "--timeout"],
  [["preview", "DIR", "--env", "a b"], "--env"],
  [["schedule", "create", "a b", "--every", "1h"], "A schedule's name"],
])("mosa %j is refused in the user's terms", async (args, cause) => {
  const { code, stderr } = await fleet.mosa(args.map((word) => (word === "DIR" ? policy : word)));
  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
});
