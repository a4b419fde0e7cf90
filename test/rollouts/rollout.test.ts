import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MOSA, runProgram } from "../support/cli.ts";
import { Fleet } from "../support/fleet.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";
import { nodeStates, Scenario, waveOfEach } from "./scenario.ts";

const NODES = ["a", "b", "c", "d"];
const AT_ONCE = { canary: 0, batch: "100%" };

let fleet: Fleet;

/** It refuses the first delivery of each notice. */
const webhook = {
  refused: new Set<string>(),
  heard: [] as { id: string; event: string; text: string; rollout: { id: string } }[],
  server: createServer(async (request, response) => {
    const notice = (await json(request)) as (typeof webhook.heard)[number];
    if (webhook.refused.has(notice.id)) webhook.heard.push(notice);
    else response.statusCode = 500;
    webhook.refused.add(notice.id);
    response.end();
  }),
};

beforeAll(async () => {
  await new Promise<void>((resolve) => webhook.server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${(webhook.server.address() as AddressInfo).port}/hook`;
  fleet = await Fleet.start({ agents: NODES, controllerArgs: ["--webhook", url] });
});

afterAll(async () => {
  await fleet.stop();
  webhook.server.close();
});

/** A step that fails on one node until a file is there. */
function failingOn(node: string, scenario: Scenario) {
  return `exec { 'shaky': command => "echo boom; test \${node.name} != ${node} -o -e ${scenario.path("fixed")}" }`;
}

function gated(scenario: Scenario) {
  return `exec { 'gate': command => '${awaiting(scenario.path("open"))}' }`;
}

describe("starting", () => {
  test("shows the preview and live progress, goes wave by wave, and exits 0", async () => {
    const scenario = new Scenario(fleet, "start");
    const { code, stdout, stderr } = await scenario.cli(scenario.policy("v1"), "--batch", "2");
    expect(stdout).toMatch(/Preview of 4 nodes[^]*is done: 4 changed/);
    expect(stderr).toMatch(/Wave 1 \(canary\): 1 node\n {2}a: changed\nWave 2 \(batch\): 2 nodes[^]*Wave 3/);
    expect([code, scenario.versions()]).toEqual([0, ["v1", "v1", "v1", "v1"]]);

    const rollout = JSON.parse((await fleet.mosa(["rollout", "status", "--json"])).stdout);
    expect(rollout.waves.map(({ kind, size }: never) => [kind, size]).join(" ")).toBe(
      "canary,1 batch,2 batch,1",
    );
    const runs = await Promise.all(rollout.nodes.map(({ run }: never) => fleet.ended(run)));
    expect(runs.map(({ node, state }) => `${node} ${state}`)).toEqual(NODES.map((node) => `${node} changed`));
    expect(runs[0].endedAt <= runs[1].startedAt && runs[2].endedAt <= runs[3].startedAt).toBe(true);
    expect((await fleet.mosa(["rollout", "list", "--state", "done"])).stdout).toContain(rollout.id);
    expect((await fleet.api("GET", `/v1/rollouts/${rollout.id}/preview`)).groups[0].nodes).toEqual(NODES);
    const page = await fleet.api("GET", `/v1/rollouts/${rollout.id}/nodes?limit=3&state=changed`);
    expect([page.items.length, page.next]).toEqual([3, "c"]);
  });

  test("a bad manifest gets its place and marked source, and nothing runs", async () => {
    const scenario = new Scenario(fleet, "bad");
    const runs = await fleet.api("GET", "/v1/runs?limit=1");
    const { code, stderr } = await scenario.cli(scenario.policy("v1", "file { '/x': content => $typo }"));
    expect(stderr).toMatch(/site\.ms:3:27: error.*\n.*content => \$typo }\n.* \^{5}/);
    expect([code, await fleet.api("GET", "/v1/runs?limit=1")]).toEqual([1, runs]);
  });

  test("the server refuses an error on any one selected node, unless that is excluded", async () => {
    const scenario = new Scenario(fleet, "error");
    const policy = scenario.policy("v1", "if $node.name == 'c' { $never = fail('not on c') }");
    const { status, body } = await fleet.request("POST", "/v1/rollouts", {
      revision: await fleet.push(policy),
    });
    expect([status, body.error[0]]).toEqual([
      422,
      expect.stringMatching(/on c, .* site\.ms:3:\d+: .*not on c/),
    ]);
    expect(scenario.versions()).toEqual([null, null, null, null]);
    expect((await scenario.cli(policy, "--exclude", "c")).code).toBe(0);
    expect(scenario.versions()).toEqual(["v1", "v1", null, "v1"]);
  });

  test("a preview is valid only for its own revision and nodes", async () => {
    const scenario = new Scenario(fleet, "vouch");
    const [revision, other] = [
      await fleet.push(scenario.policy("v1")),
      await fleet.push(scenario.policy("v2")),
    ];
    const { id: preview } = await fleet.api("POST", "/v1/previews", { revision, select: "name=a" });
    const refusal = async (body: object) => (await fleet.request("POST", "/v1/rollouts", body)).body.error[0];
    expect(await refusal({ revision: other, preview, select: "name=a" })).toContain("another revision");
    expect(await refusal({ revision, preview })).toContain("does not cover b");
  });

  test.each([
    [{ select: "name=nobody" }, "matches no node"],
    [{ before: "true", hooksOn: "name=nobody" }, "matches no node"],
    [{ hooksOn: "name=a" }, "no before or after hook"],
    [{ batch: "0%" }, "at least one node"],
    [{ maxPer: [{ key: "rack", limit: 1 }] }, "cannot be capped by 'rack'"],
    [{ maxPer: [{ key: "normal.rack", limit: 1 }] }, "No selected node has a value"],
    [{ helth: "true" }, "helth"],
  ])("%j is refused", async (options, message) => {
    const revision = await fleet.push("node default { }");
    const { status, body } = await fleet.request("POST", "/v1/rollouts", { revision, ...options });
    expect([status, body.error[0]]).toEqual([400, expect.stringContaining(message)]);
  });

  test("asks on a terminal, and without one needs --yes", async () => {
    const scenario = new Scenario(fleet, "ask");
    const directory = fleet.policy(scenario.policy("v1"));
    expect(await fleet.mosa(["rollout", "start", directory])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--yes"),
    });
    const command = `${process.execPath} ${MOSA} rollout start ${directory} --select name=a`;
    const answering = (stdin: string) =>
      runProgram("script", ["-qec", command, "/dev/null"], { env: fleet.env, stdin });
    expect(await answering("n\n")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("Roll this out to 1 node?"),
    });
    expect(scenario.versions(["a"])).toEqual([null]);
    expect([(await answering("y\n")).code, scenario.versions(["a"])]).toEqual([0, ["v1"]]);
  });

  test("each role's change gets a canary, and a fact can cap a wave", async () => {
    const scenario = new Scenario(fleet, "roles");
    const extra = `if $node.name == 'c' { file { '${scenario.path("extra")}': content => '' } }`;
    const rollout = await scenario.roll(scenario.policy("v1", extra), { batch: 4 });
    expect(waveOfEach(rollout)).toEqual([1, 2, 1, 2]);
    const capped = await scenario.roll(scenario.policy("v2"), {
      ...AT_ONCE,
      maxPer: [{ key: "facts.hostname", limit: 3 }],
    });
    expect(waveOfEach(capped)).toEqual([1, 1, 1, 2]);
  });
});

describe("halting", () => {
  test("a failure halts it with the step's output, and retry runs only the failed node again", async () => {
    const scenario = new Scenario(fleet, "retry");
    const { code, stdout } = await scenario.cli(scenario.policy("v1", failingOn("b", scenario)));
    expect([code, scenario.versions()]).toEqual([1, ["v1", "v1", null, null]]);
    expect(stdout).toMatch(/│ boom[^]*is halted: 1 changed, 1 failed, 2 pending/);
    const [{ id }] = (await fleet.api("GET", "/v1/rollouts?limit=1")).items;

    writeFileSync(scenario.path("fixed"), "");
    const retried = await fleet.mosa(["rollout", "retry", id, "--json"]);
    expect([retried.code, JSON.parse(retried.stdout).state]).toEqual([0, "done"]);
    const { items } = await fleet.api("GET", `/v1/runs?rollout=${id}`);
    expect(items.map(({ node }: never) => node).join("")).toBe("dcbba");

    const heard = () => webhook.heard.filter(({ rollout }) => rollout.id === id);
    await until("the webhook has heard of both", () => heard().length === 2);
    expect(heard().map(({ event }) => event)).toEqual(["rollout.halted", "rollout.done"]);
    expect(heard()[0]!.text).toContain("It failed on b");
  });

  test("it cancels the runs that have not started, and resume queues them again", async () => {
    const scenario = new Scenario(fleet, "cancel");
    const earlier = await fleet.assign(`node default { ${gated(scenario)} }`, ["b"]);
    const blocking = await fleet.queue("b");
    const halted = await scenario.roll(scenario.policy("v1", failingOn("a", scenario)), AT_ONCE);
    writeFileSync(scenario.path("open"), "");
    await fleet.ended(blocking);
    expect([halted.state, halted.nodes[1].state, await scenario.assigned("b")]).toEqual([
      "halted",
      "pending",
      earlier,
    ]);
    const resumed = await scenario.act(halted.id, "resume");
    expect([resumed.state, nodeStates(resumed)]).toEqual([
      "done",
      ["failed", "changed", "changed", "changed"],
    ]);
  });

  test("a second rollout is refused while the first runs or is paused, and supersedes it once halted", async () => {
    const scenario = new Scenario(fleet, "second");
    await scenario.prepare("v1");
    const first = await scenario.start(scenario.policy("v2", gated(scenario) + failingOn("b", scenario)), {
      exclude: ["d"],
    });
    await until(
      "the canary is under way",
      async () => (await scenario.view(first)).nodes[0].state === "applying",
    );
    const second = () =>
      scenario.start(scenario.policy("v3"), { select: "name=b", health: "false", autoRollback: true });
    await expect(second()).rejects.toThrow(/409.*is running/);
    expect((await scenario.roll(scenario.policy("v4"), { select: "name=d" })).state).toBe("done");

    expect((await fleet.mosa(["rollout", "pause", first])).stdout).toContain("is paused");
    writeFileSync(scenario.path("open"), "");
    expect(nodeStates(await scenario.settled(first))).toEqual(["changed", "pending", "pending"]);
    await expect(second()).rejects.toThrow(/409.*is paused/);

    expect((await scenario.act(first, "resume")).state).toBe("halted");
    const { id } = await scenario.settled(await second());
    expect(await scenario.view(first)).toMatchObject({
      state: "aborted",
      reason: `Superseded by rollout ${id}.`,
    });
    expect(scenario.versions(), "b is back on the last version that worked").toEqual([
      "v2",
      "v1",
      "v1",
      "v4",
    ]);
  });

  test("a manual rollout pauses after each wave, and abort ends it for good", async () => {
    const scenario = new Scenario(fleet, "manual");
    const { id, state } = JSON.parse(
      (await scenario.cli(scenario.policy("v1"), "--manual", "--json")).stdout,
    );
    expect([state, (await scenario.act(id, "resume")).state]).toEqual(["paused", "paused"]);
    expect((await fleet.mosa(["rollout", "abort", id])).stdout).toContain("is aborted: 2 changed, 2 pending");
    await expect(scenario.act(id, "resume")).rejects.toThrow(/409.*is aborted/);
    expect(scenario.versions()).toEqual(["v1", "v1", null, null]);
    const { items } = await fleet.api("GET", "/v1/audit?limit=2");
    expect(items.map(({ action }: never) => action)).toEqual(["rollout.abort", "rollout.resume"]);
  });

  test("Ctrl-C detaches, and says how to attach again", async () => {
    const scenario = new Scenario(fleet, "detach");
    const cli = fleet.spawn(
      ["rollout", "start", fleet.policy(scenario.policy("v1", gated(scenario))), "--yes"],
      fleet.env,
    );
    await cli.printed(/Wave 1/);
    cli.signal("SIGINT");
    const [, command] = await until("it says how", () => /Attach again with 'mosa (.*)'/.exec(cli.output));
    const attached = fleet.mosa(command!.split(" "));
    writeFileSync(scenario.path("open"), "");
    expect([(await attached).code, scenario.versions()]).toEqual([0, ["v1", "v1", "v1", "v1"]]);
  });
});

describe("hooks and health", () => {
  test("only nodes with changes are drained, those that drifted since the preview too", async () => {
    const scenario = new Scenario(fleet, "hooks");
    await scenario.prepare("v1");
    writeFileSync(scenario.path("b"), "drifted");
    const hooks = {
      before: scenario.note("before"),
      health: scenario.note("health"),
      after: scenario.note("after"),
    };
    await scenario.roll(scenario.policy("v1"), { ...hooks, exclude: ["c,d"] });
    expect(scenario.log()).toEqual(["health a", "before b", "health b", "after b"]);
  });

  test("hooks run on each of the nodes named, and a node that fails its check is left drained", async () => {
    const scenario = new Scenario(fleet, "drained");
    const hooks = [
      "--before",
      scenario.note("before"),
      "--after",
      scenario.note("after"),
      "--hooks-on",
      "name!=a,name!=b",
    ];
    const { stdout } = await scenario.cli(
      scenario.policy("v1"),
      ...hooks,
      "--health",
      "test $MOSA_NODE = a",
      "--exclude",
      "c,d",
    );
    expect(scenario.log()).toEqual(["before a", "before a", "after a", "after a", "before b", "before b"]);
    expect(stdout).toContain("Left drained: b");
    const { items } = await fleet.api("GET", "/v1/runs?node=d&limit=3");
    expect(items.map(({ id }: { id: string }) => id.split("-")[3])).toEqual(["before", "after", "before"]);

    const fixed = await scenario.roll(scenario.policy("v1"), {
      after: scenario.note("after"),
      select: "name=b",
    });
    expect([fixed.state, scenario.log().at(-1)], "the next rollout restores it").toEqual(["done", "after b"]);
  });

  test("the check must hold throughout the bake", async () => {
    const scenario = new Scenario(fleet, "bake");
    const health = `${scenario.note("health")}; test $(wc -l < ${scenario.path("log")}) -lt 3`;
    const rollout = await scenario.roll(scenario.policy("v1"), { health, bakeMs: 1000 });
    expect([rollout.state, scenario.log().length, scenario.versions()]).toEqual([
      "halted",
      3,
      ["v1", null, null, null],
    ]);
  });

  test("a check that gives no answer is not a pass", async () => {
    const scenario = new Scenario(fleet, "silent");
    const earlier = await scenario.start(scenario.policy("v1"), {
      health: awaiting(scenario.path("never")),
      bakeMs: 3_600_000,
    });
    const { run } = await until("it is being checked", async () => {
      const [node] = (await scenario.view(earlier)).nodes;
      return node.phase === "health" && node.state === "applying" && node;
    });
    await fleet.api("POST", `/v1/runs/${run}/cancel`);
    expect(await scenario.settled(earlier)).toMatchObject({
      state: "halted",
      reason: expect.stringContaining("health check"),
    });
  });

  test("abort does not wait out a bake", async () => {
    const scenario = new Scenario(fleet, "abort");
    const id = await scenario.start(scenario.policy("v1"), {
      health: scenario.note("health"),
      bakeMs: 3_600_000,
    });
    await until("it bakes", () => scenario.log().length > 0);
    const { state, nodes } = await scenario.act(id, "abort");
    expect([state, nodes[0].reason]).toEqual([
      "aborted",
      expect.stringContaining("before its health check had passed"),
    ]);
  });

  test("a run that outlasts the timeout halts it", async () => {
    const scenario = new Scenario(fleet, "timeout");
    const rollout = await scenario.roll(scenario.policy("v1", gated(scenario)), { timeoutMs: 500 });
    writeFileSync(scenario.path("open"), "");
    expect(rollout).toMatchObject({ state: "halted", reason: expect.stringContaining("deadline of 500ms") });
  });
});

describe("rolling back", () => {
  test("converges each touched node to its own earlier revision, and lists what that does not undo", async () => {
    const scenario = new Scenario(fleet, "rollback");
    const first = await scenario.prepare("v1");
    await scenario.roll(scenario.policy("special"), { select: "name=b" });
    const { id } = await scenario.prepare(
      "v2",
      `file { "${scenario.directory}/new-\${node.name}": content => '' }`,
    );
    await expect(scenario.act(first.id, "rollback")).rejects.toThrow(`Rollout ${id} has since gone`);

    const { code, stdout } = await fleet.mosa(["rollout", "rollback", id]);
    expect([code, scenario.versions()]).toEqual([0, ["v1", "special", "v1", "v1"]]);
    expect(stdout).toMatch(/Not undone on a, c, d:\n {2}file\['.*new-\$\{node\.name\}'\][^]*is rolled back/);
    expect(existsSync(scenario.path("new-a"))).toBe(true);
    expect((await fleet.run("a")).revision).toBe(first.revision);
  });

  test("brings back the versions of the secrets", async () => {
    const scenario = new Scenario(fleet, "secret");
    const policy = `node default { file { '${scenario.path("a")}': content => secret('word') } }`;
    let id = "";
    for (const stdin of ["first-value", "second-value"]) {
      await fleet.mosa(["secret", "set", "word"], { stdin });
      ({ id } = await scenario.roll(policy, { select: "name=a" }));
    }
    expect(scenario.versions(["a"])).toEqual(["second-value"]);
    await scenario.act(id, "rollback");
    expect(scenario.versions(["a"])).toEqual(["first-value"]);
  });
});
