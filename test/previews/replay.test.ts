import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { plannedOf } from "../../shared/protocol/run.ts";
import { putPart } from "../../shared/store/records/parts.ts";
import { RUNS } from "../../shared/store/redis/run-keys.ts";
import { mosa, ROOT } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";

describe("on a fleet", () => {
  const SECRET = "correct-horse-battery";
  let fleet: Fleet;
  let run;

  const site = (extra = "") => `node 'web-1' {
  $peers = join([for $peer in nodes('name=web-*', ['os.id']): $peer.name], ' ')
  file { '${fleet.directory}/peers': content => $peers, }
  file { '${fleet.directory}/password': content => secret('password'), }
  ${extra}
}
`;

  async function exported(id: string) {
    const file = join(fleet.directory, `${id}.json`);
    expect(await fleet.mosa(["runs", "replay", id, "--export", file])).toMatchObject({ code: 0 });
    return file;
  }

  beforeAll(async () => {
    fleet = await Fleet.start({ agents: ["web-1"] });
    await fleet.mosa(["secret", "set", "password"], { stdin: SECRET });
    await fleet.assign(site());
    run = await fleet.run("web-1");
    expect(run).toMatchObject({ state: "changed", tally: { changed: 2 } });
  });
  afterAll(() => fleet.stop());

  test("a run replays to the same plan after its node, its peers and its policy have moved on", async () => {
    await fleet.addAgent("web-2");
    await fleet.assign(site("exec { 'true': }"));
    expect((await fleet.run("web-1")).state).toBe("changed");
    expect(await fleet.mosa(["runs", "replay", run.id])).toMatchObject({
      code: 0,
      stdout: `The same plan as run ${run.id} on web-1.\n`,
    });
  });

  test("an export holds no secret, and gives the run's plan with no server", async () => {
    const file = await exported(run.id);
    const text = readFileSync(file, "utf8");
    const policy = JSON.parse(text).files.map(({ base64 }) => Buffer.from(base64, "base64").toString());
    expect(text + policy.join("")).not.toContain(SECRET);
    expect(statSync(file).mode & 0o777).toBe(0o600);

    const { stdout, stderr } = await mosa(["plan", "--replay", file, "--json"]);
    expect(stderr).toContain("The same plan");
    expect(JSON.parse(stdout)).toEqual(await fleet.api("GET", `/v1/runs/${run.id}/plan`));
  });

  test("a run that failed in evaluation replays to the same errors, and an edit can be tried on it", async () => {
    await fleet.assign(site("exec { $facts.nonesuch: }"));
    const failed = await fleet.run("web-1");
    const replayed = await fleet.api("POST", `/v1/runs/${failed.id}/replay`);
    expect(replayed).toMatchObject({ same: true, outcome: "rejected", diagnostics: failed.diagnostics });

    const file = await exported(failed.id);
    expect(await mosa(["plan", "--replay", file])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/The same errors.*site\.ms:5/s),
    });
    const mended = await mosa(["plan", "--replay", file, fleet.policy(site("exec { 'echo mended': }"))]);
    expect(mended).toMatchObject({ code: 0, stdout: expect.stringContaining("echo mended") });
    expect(mended.stderr).toContain("The run failed in evaluation, and now there is a plan.");
  });

  test("a plan that differs is reported, and fails the command", async () => {
    const { stages } = await fleet.api("GET", `/v1/runs/${run.id}/plan`);
    await fleet.store.update(async (transaction) => {
      const real = (await fleet.store.get(RUNS, run.id))!;
      const plan = putPart(fleet.database.content, transaction, "web-1", {
        node: "web-1",
        stages: [],
        gates: [],
      });
      transaction.put(RUNS, "altered", { ...real, id: "altered", evaluation: { ...plannedOf(real)!, plan } });
    });
    const { code, stdout } = await fleet.mosa(["runs", "replay", "altered"]);
    expect(stdout).toContain(`New step: ${stages[0].steps[0].name}`);
    expect(code).toBe(1);
  });

  test("a run that was never evaluated cannot be replayed", async () => {
    await fleet.agents.get("web-2")!.stop();
    const id = await fleet.queue("web-2");
    for (const [method, route] of [
      ["POST", "replay"],
      ["GET", "recording"],
    ] as const) {
      const { status, body } = await fleet.request(method, `/v1/runs/${id}/${route}`);
      expect([status, body.error[0]]).toEqual([400, expect.stringContaining("has not been evaluated")]);
    }
  });
});

describe("the first version of the format", () => {
  const SAMPLE = join(ROOT, "test/previews/recording-v1.json");
  const sample = () => JSON.parse(readFileSync(SAMPLE, "utf8"));
  const manifest = () => Buffer.from(sample().files[0].base64, "base64").toString();

  test("still gives the plan that it recorded", async () => {
    const { code, stdout, stderr } = await mosa(["plan", "--replay", SAMPLE, "--detailed-exitcode"]);
    expect(stderr).toContain("The same plan");
    expect(stdout).toContain("Plan for web-1: 2 to change");
    expect(code).toBe(2);
  });

  test("an edited policy is compared with it, and what was never observed may change", async () => {
    const edited = manifest().replace("=> $peers,", "=> 'none', } file { '/etc/unseen': content => '',");
    const { stdout, stderr } = await mosa(["plan", "--replay", SAMPLE, scratch({ "site.ms": edited })]);
    expect(stderr).toMatch(/Step differs in .*stdin.*: file .*peers\n/);
    expect(stderr).toContain("New step: file /etc/unseen");
    expect(stdout).toMatch(/unseen.*may change/);
  });

  test("an edit that asks about other nodes than the run did is an error", async () => {
    const edited = scratch({ "site.ms": manifest().replace("name=web-*", "name=db-*") });
    const { code, stderr } = await mosa(["plan", "--replay", SAMPLE, edited]);
    expect(stderr).toContain("which the run did not ask");
    expect(code).toBe(1);
  });

  test.each([
    ["cut short", () => JSON.stringify(sample()).slice(0, 99), "is not valid JSON"],
    ["of another kind", () => "[]", "is no recording of a run"],
    ["from a later version", () => JSON.stringify({ ...sample(), version: 2 }), "Upgrade it"],
    ["damaged", () => JSON.stringify({ ...sample(), owed: 1 }), "is damaged: 'owed' must be array"],
  ])("a file that is %s is refused", async (_, content, message) => {
    const file = join(scratch(), "run.json");
    writeFileSync(file, content());
    expect(await mosa(["plan", "--replay", file])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
  });
});
