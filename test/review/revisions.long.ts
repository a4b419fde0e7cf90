import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "../support/fleet.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start();
});
afterAll(() => fleet.stop());

test("the same content is one revision in each environment", async () => {
  const revision = await fleet.push("node default { }", "staging");
  expect(await fleet.push("node default { }", "staging")).toBe(revision);
  expect(await fleet.push("node default { }", "prod")).not.toBe(revision);
});
