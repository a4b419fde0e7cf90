import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CAPABILITIES } from "../../shared/stdlib/registry.ts";
import { enrolled, FakeAgent } from "../security/support.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

// No release has yet added a probe, so an older agent is played by one that states fewer.
const { sysctl: _, ...probes } = CAPABILITIES.probes;
const WITHOUT_SYSCTL = { capabilities: { ...CAPABILITIES, probes } };
const SITE = "node default {\n  sysctl { 'net.ipv4.ip_forward': value => 1 }\n}";
const OUTDATED = {
  code: "outdated-agent",
  message: expect.stringContaining("sysctl['net.ipv4.ip_forward']: it lacks the probe 'sysctl'"),
  suggestion: expect.stringContaining("install line"),
  place: { file: "site.ms", line: 2 },
};

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["current"], controllerArgs: ["--collect-every", "50ms"] });
});
afterAll(() => fleet.stop());

async function preview(select: string, site = SITE) {
  const { id } = await fleet.api("POST", "/v1/previews", {
    revision: await fleet.push(site),
    select,
    diff: true,
  });
  return until("the preview ends", async () => {
    const view = await fleet.api("GET", `/v1/previews/${id}?waitMs=5000`);
    return view.state === "done" && view;
  });
}

test("what an agent lacks is that node's error in a preview, which refuses a rollout until it is upgraded", async () => {
  const credential = await enrolled(fleet, "old");
  await FakeAgent.connect(fleet.url, credential, WITHOUT_SYSCTL);
  await FakeAgent.connect(fleet.url, await enrolled(fleet, "silent"));
  expect((await preview("name=*")).groups).toMatchObject([
    { outcome: "error", nodes: ["old"], diagnostics: [OUTDATED] },
    { outcome: "may-change", nodes: ["current", "silent"] },
  ]);
  const refused = await fleet.request("POST", "/v1/rollouts", { revision: await fleet.push(SITE) });
  expect(refused).toMatchObject({ status: 422, body: { error: [expect.stringContaining("too old")] } });

  await FakeAgent.connect(fleet.url, credential, { capabilities: CAPABILITIES });
  expect((await preview("name=old")).tally.error).toBe(0);
});

test("a run asks such an agent for nothing that it lacks, and replays alike after the upgrade", async () => {
  const credential = await enrolled(fleet, "behind");
  const agent = await FakeAgent.connect(fleet.url, credential, WITHOUT_SYSCTL);
  await fleet.assign(SITE, ["behind"]);
  const id = await fleet.queue("behind");
  const { key, probes } = await agent.next("observe");
  agent.send({ type: "observed", key, facts: {}, owed: [], observations: [] });
  expect([probes, (await agent.next("observe", "stage", "end")).type]).toEqual([[], "end"]);
  expect(await fleet.ended(id)).toMatchObject({ state: "failed", diagnostics: [OUTDATED] });

  await FakeAgent.connect(fleet.url, credential, { capabilities: CAPABILITIES });
  expect(await fleet.api("POST", `/v1/runs/${id}/replay`)).toMatchObject({ same: true, outcome: "rejected" });
  const file = join(fleet.directory, "recording.json");
  await fleet.mosa(["runs", "replay", id, "--export", file]);
  expect((await fleet.mosa(["plan", "--replay", file])).stderr).toContain("it lacks the probe 'sysctl'");
});

test("an escaped secret reaches today's agent, and is an error in the preview for the first release's", async () => {
  await fleet.api("PUT", "/v1/secrets/_default/db", { value: 'MARKED "\n' });
  await FakeAgent.connect(fleet.url, await enrolled(fleet, "first"));
  const path = join(fleet.directory, "app.json");
  const site = `node default { file { '${path}': content => to_json({ 'password' => secret('db') }) } }`;
  expect((await preview("name=first", site)).groups).toMatchObject([
    { outcome: "error", diagnostics: [{ code: "outdated-agent" }] },
  ]);
  expect(JSON.stringify(await preview("name=current", site))).toContain(
    "<secret db, version 1, escaped for json>",
  );
  await fleet.assign(site, ["current"]);
  expect(await fleet.ended(await fleet.queue("current"))).toMatchObject({ state: "changed" });
  expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({ password: 'MARKED "\n' });
});
