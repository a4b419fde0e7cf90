import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { collectNode } from "../../services/controller/retention/nodes.ts";
import { RUNS } from "../../shared/store/redis/run-keys.ts";
import { enrolled, FakeAgent } from "../security/support.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ controllerArgs: ["--collect-every", "1h"] });
});
afterAll(() => fleet.stop());

test("a name that is created again does not inherit the deleted node's runs", async () => {
  const liveOnce = async () => {
    await fleet.api("POST", "/nodes/phoenix/configuration", {});
    await fleet.assign("node default {}", ["phoenix"]);
    return fleet.queue("phoenix");
  };
  const former = await liveOnce();
  await fleet.api("DELETE", "/nodes/phoenix");
  const present = await liveOnce();
  expect((await fleet.api("GET", "/v1/runs?node=phoenix")).items).toMatchObject([{ id: present }]);

  await collectNode(fleet.database, "phoenix", { keepRuns: 20, endedBefore: Infinity, held: new Set() });
  expect(await fleet.store.getMany(RUNS, [former, present])).toMatchObject([undefined, { id: present }]);
});

test("cancelling a run ends its guards, so the next run need not wait for them", async () => {
  await fleet.addAgent("patient");
  const mark = join(fleet.directory, "guard-began");
  await fleet.assign(`node default { exec { 'true': unless => 'touch ${mark}; sleep 600' } }`, ["patient"]);
  const hanging = await fleet.queue("patient");
  await until("the guard runs", () => existsSync(mark));
  await fleet.api("POST", `/v1/runs/${hanging}/cancel`);
  await fleet.assign("node default {}", ["patient"]);
  expect(await fleet.run("patient", { timeoutMs: 20_000 })).toMatchObject({ state: "unchanged" });
});

test("a guard of the last plan that never answers cannot hold up every later run", async () => {
  const agent = await FakeAgent.connect(fleet.url, await enrolled(fleet, "stuck"));
  await fleet.assign("node default { exec { 'work': unless => 'hangs' } }", ["stuck"]);
  const planning = await fleet.queue("stuck", { dryRun: true });
  await agent.observe();
  await fleet.ended(planning);

  await fleet.assign("node default {}", ["stuck"]);
  const stalled = await fleet.queue("stuck");
  await agent.next("observe");
  await fleet.api("POST", `/v1/runs/${stalled}/cancel`);
  await fleet.queue("stuck");
  expect((await agent.next("observe")).probes).toEqual([]);
});
