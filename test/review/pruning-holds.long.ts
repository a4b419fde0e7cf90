import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { file, PrunedSite } from "../fleet/pruned-site.ts";
import { mosa } from "../support/cli.ts";
import { Fleet, startFleet } from "../support/fleet.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ controllerArgs: ["--patience", "1s"] });
});
afterAll(() => fleet.stop());

const ROLE = file("a") + file("b") + file("c");

test("an edit that would strip a node fails its run, until an operator allows it", async () => {
  const site = await PrunedSite.start(fleet, "edited");
  await site.apply(`${file("base")} if $node.run_list == [] { ${ROLE} }\n}\nclass other {`);
  await site.mosa("node", "run-list", "add", site.node, "other");

  const held = await fleet.run(site.node);
  expect([held.state, site.list()]).toEqual(["failed", ["a", "b", "base", "c"]]);
  expect(held.reason).toMatch(/take back 3 of the 4 things.*mosa run edited-1 --allow-mass-removal/);
  expect(await fleet.api("POST", `/v1/runs/${held.id}/replay`)).toMatchObject({ same: true });
  expect((await fleet.run(site.node, { dryRun: true })).state).toBe("changed");

  expect((await site.mosa("run", site.node, "--allow-mass-removal")).code).toBe(0);
  expect(site.list()).toEqual(["base"]);
});

test("a node that no preview has seen is not stripped as it catches up, but one that was allowed to be is", async () => {
  const site = await PrunedSite.start(fleet, "late", 3);
  await site.apply(ROLE + file("base"));
  await Promise.all([site.disconnect("late-2"), site.disconnect("late-3")]);
  await fleet.api("DELETE", "/nodes/late-3");
  rmSync(join(fleet.directory, "state", "late-3", "credential"));
  await site.apply(file("base"), undefined, { allowMassRemoval: true });

  await site.connect("late-2");
  await until("it has caught up", () => site.list("late-2").join() === "base");
  await site.connect("late-3");
  await fleet.api("PUT", "/nodes/late-3/configuration", { name: "late-3", chef_environment: "late" });
  await site.disconnect("late-3");
  await site.connect("late-3");
  const { state } = await until("it has run", async () => (await site.status("late-3")).lastRun);
  expect([state, site.list("late-3")]).toEqual(["failed", ["a", "b", "base", "c"]]);
});

test("after a restore, what later rollouts added goes only by a rollout whose preview showed it", async () => {
  const own = await startFleet();
  const site = await PrunedSite.start(own, "restored");
  await site.apply(ROLE);
  const [backup, data] = [join(own.directory, "backup"), join(own.directory, "restored")];
  await site.mosa("backup", backup);
  await site.apply(ROLE + file("later"));
  await own.controller.stop("SIGKILL");
  expect((await mosa(["restore", backup, "--data", data])).code).toBe(0);
  await startServer(data, Number(new URL(own.url).port));
  await until("it is back", async () => (await site.status()).connected);

  expect((await site.preview(ROLE)).outdated).toEqual([site.node]);
  const blind = await site.rollOut(ROLE);
  expect([blind.state, blind.reason]).toEqual(["halted", expect.stringContaining("restored from a backup")]);
  expect([(await own.run(site.node)).state, site.list()]).toEqual(["failed", ["a", "b", "c", "later"]]);

  expect(await site.preview(ROLE)).toMatchObject({ outdated: [], tally: { changed: 1 } });
  await site.apply(ROLE);
  expect(site.list()).toEqual(["a", "b", "c"]);
});
