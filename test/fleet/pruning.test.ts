import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startFleet } from "../support/fleet.ts";
import { file, KEEPS, PrunedSite, reasons } from "./pruned-site.ts";

test("what a policy drops is listed until it is pruned or forgotten", async () => {
  const fleet = await startFleet();
  const site = await PrunedSite.start(fleet, "web");
  writeFileSync(site.at("old"), "from before\n");
  await site.run(file("a") + file("b") + file("old"), KEEPS);

  const listed = ["a: not-pruned", "b: not-pruned", "old: not-pruned"];
  expect(reasons(await site.run("", KEEPS))).toEqual(listed);
  expect(reasons(await site.status())).toEqual(listed);
  await fleet.api("POST", `/v1/nodes/${site.node}/forget`, { things: [site.at("b")] });

  const run = await site.run("");
  expect(run).toMatchObject({ state: "changed", verification: "passed", leftBehind: [] });
  expect([site.list(), site.read("old")]).toEqual([["b", "old"], "from before\n"]);
  expect(await site.status()).toMatchObject({ state: "converged", leftBehindCount: 0 });
  expect(await fleet.api("POST", `/v1/runs/${run.id}/replay`)).toMatchObject({ same: true, steps: 2 });
});
