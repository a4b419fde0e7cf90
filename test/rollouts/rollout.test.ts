import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MOSA, runProgram } from "../support/cli.ts";
import { Fleet } from "../support/fleet.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";
import { nodeStates, Stage, waveOfEach } from "./stage.ts";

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
function failingOn(node: string, stage: Stage) {
  return `exec { 'shaky': command => "echo boom; test \${node.name} != ${node} -o -e ${stage.path("fixed")}" }`;
}

function gated(stage: Stage) {
  return `exec { 'gate': command => '${awaiting(stage.path("open"))}' }`;
}

describe("starting", () => {
  test("shows the preview and live progress, goes wave by wave, and exits 0", async () => {
    const stage = new Stage(fleet, "start");
    const { code, stdout, stderr } = await stage.cli(stage.policy("v1"), "--batch", "2");
    expect(stdout).toMatch(/Preview of 4 nodes[^]*is done: 4 changed/);
    expect(stderr).toMatch(/Wave 1 \(canary\): 1 node\n {2}a: changed\nWave 2 \(batch\): 2 nodes[^]*Wave 3/);
    expect([code, stage.versions()]).toEqual([0, ["v1", "v1", "v1", "v1"]]);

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
    const stage = new Stage(fleet, "bad");
    const runs = await fleet.api("GET", "/v1/runs?limit=1");
    const { code, stderr } = await stage.cli(stage.policy("v1", "file { '/x': content => $typo }"));
    expect(stderr).toMatch(/site\.ms:3:27: error.*\n.*content => \$typo }\n.* \^{5}/);
    expect([code, await fleet.api("GET", "/v1/runs?limit=1")]).toEqual([1, runs]);
  });

  test("the server refuses an error on any one selected node, unless that is excluded", async () => {
    const stage = new Stage(fleet, "error");
    const policy = stage.policy("v1", "if $node.name == 'c' { $never = fail('not on c') }");
    const { status, body } = await fleet.request("POST", "/v1/rollouts", {
      revision: await fleet.push(policy),
    });
    expect([status, body.error[0]]).toEqual([
      422,
      expect.stringMatching(/on c, .* site\.ms:3:\d+: .*not on c/),
    ]);
    expect(stage.versions()).toEqual([null, null, null, null]);
    expect((await stage.cli(policy, "--exclude", "c")).code).toBe(0);
    expect(stage.versions()).toEqual(["v1", "v1", null, "v1"]);
  });

  test("a preview vouches only for its own revision and nodes", async () => {
    const stage = new Stage(fleet, "vouch");
    const [revision, other] = [await fleet.push(stage.policy("v1")), await fleet.push(stage.policy("v2"))];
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
    const stage = new Stage(fleet, "ask");
    const directory = fleet.policy(stage.policy("v1"));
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
    expect(stage.versions(["a"])).toEqual([null]);
    expect([(await answering("y\n")).code, stage.versions(["a"])]).toEqual([0, ["v1"]]);
  });

  test("each role's change meets a canary, and a fact can cap a wave", async () => {
    const stage = new Stage(fleet, "roles");
    const extra = `if $node.name == 'c' { file { '${stage.path("extra")}': content => '' } }`;
    const rollout = await stage.roll(stage.policy("v1", extra), { batch: 4 });
    expect(waveOfEach(rollout)).toEqual([1, 2, 1, 2]);
    const capped = await stage.roll(stage.policy("v2"), {
      ...AT_ONCE,
      maxPer: [{ key: "facts.hostname", limit: 3 }],
    });
    expect(waveOfEach(capped)).toEqual([1, 1, 1, 2]);
  });
});

describe("halting", () => {
  test("a failure halts it with the step's output, and retry runs only the failed node again", async () => {
    const stage = new Stage(fleet, "retry");
    const { code, stdout } = await stage.cli(stage.policy("v1", failingOn("b", stage)));
    expect([code, stage.versions()]).toEqual([1, ["v1", "v1", null, null]]);
    expect(stdout).toMatch(/│ boom[^]*is halted: 1 changed, 1 failed, 2 pending/);
    const [{ id }] = (await fleet.api("GET", "/v1/rollouts?limit=1")).items;

    writeFileSync(stage.path("fixed"), "");
    const retried = await fleet.mosa(["rollout", "retry", id, "--json"]);
    expect([retried.code, JSON.parse(retried.stdout).state]).toEqual([0, "done"]);
    const { items } = await fleet.api("GET", `/v1/runs?rollout=${id}`);
    expect(items.map(({ node }: never) => node).join("")).toBe("dcbba");

    const heard = () => webhook.heard.filter(({ rollout }) => rollout.id === id);
    await until("the webhook has heard of both", () => heard().length === 2);
    expect(heard().map(({ event }) => event)).toEqual(["rollout.halted", "rollout.done"]);
    expect(heard()[0]!.text).toContain("It failed on b");
  });

  test("it cancels the runs that have not started, and resume queues them anew", async () => {
    const stage = new Stage(fleet, "cancel");
    const earlier = await fleet.assign(`node default { ${gated(stage)} }`, ["b"]);
    const blocking = await fleet.queue("b");
    const halted = await stage.roll(stage.policy("v1", failingOn("a", stage)), AT_ONCE);
    writeFileSync(stage.path("open"), "");
    await fleet.ended(blocking);
    expect([halted.state, halted.nodes[1].state, await stage.assigned("b")]).toEqual([
      "halted",
      "pending",
      earlier,
    ]);
    const resumed = await stage.act(halted.id, "resume");
    expect([resumed.state, nodeStates(resumed)]).toEqual([
      "done",
      ["failed", "changed", "changed", "changed"],
    ]);
  });

  test("a second rollout is refused while the first runs or is paused, and supersedes it once halted", async () => {
    const stage = new Stage(fleet, "second");
    await stage.prepare("v1");
    const first = await stage.start(stage.policy("v2", gated(stage) + failingOn("b", stage)), {
      exclude: ["d"],
    });
    await until(
      "the canary is under way",
      async () => (await stage.view(first)).nodes[0].state === "applying",
    );
    const second = () =>
      stage.start(stage.policy("v3"), { select: "name=b", health: "false", autoRollback: true });
    await expect(second()).rejects.toThrow(/409.*is running/);
    expect((await stage.roll(stage.policy("v4"), { select: "name=d" })).state).toBe("done");

    expect((await fleet.mosa(["rollout", "pause", first])).stdout).toContain("is paused");
    writeFileSync(stage.path("open"), "");
    expect(nodeStates(await stage.settled(first))).toEqual(["changed", "pending", "pending"]);
    await expect(second()).rejects.toThrow(/409.*is paused/);

    expect((await stage.act(first, "resume")).state).toBe("halted");
    const { id } = await stage.settled(await second());
    expect(await stage.view(first)).toMatchObject({
      state: "aborted",
      reason: `Superseded by rollout ${id}.`,
    });
    expect(stage.versions(), "b is back on the last version that worked").toEqual(["v2", "v1", "v1", "v4"]);
  });

  test("a manual rollout pauses after each wave, and abort ends it for good", async () => {
    const stage = new Stage(fleet, "manual");
    const { id, state } = JSON.parse((await stage.cli(stage.policy("v1"), "--manual", "--json")).stdout);
    expect([state, (await stage.act(id, "resume")).state]).toEqual(["paused", "paused"]);
    expect((await fleet.mosa(["rollout", "abort", id])).stdout).toContain("is aborted: 2 changed, 2 pending");
    await expect(stage.act(id, "resume")).rejects.toThrow(/409.*is aborted/);
    expect(stage.versions()).toEqual(["v1", "v1", null, null]);
    const { items } = await fleet.api("GET", "/v1/audit?limit=2");
    expect(items.map(({ action }: never) => action)).toEqual(["rollout.abort", "rollout.resume"]);
  });

  test("Ctrl-C detaches, and says how to attach again", async () => {
    const stage = new Stage(fleet, "detach");
    const cli = fleet.spawn(
      ["rollout", "start", fleet.policy(stage.policy("v1", gated(stage))), "--yes"],
      fleet.env,
    );
    await cli.printed(/Wave 1/);
    cli.signal("SIGINT");
    const [, command] = await until("it says how", () => /Attach again with 'mosa (.*)'/.exec(cli.output));
    const attached = fleet.mosa(command!.split(" "));
    writeFileSync(stage.path("open"), "");
    expect([(await attached).code, stage.versions()]).toEqual([0, ["v1", "v1", "v1", "v1"]]);
  });
});

describe("hooks and health", () => {
  test("only nodes with changes are drained, those that drifted since the preview too", async () => {
    const stage = new Stage(fleet, "hooks");
    await stage.prepare("v1");
    writeFileSync(stage.path("b"), "drifted");
    const hooks = { before: stage.note("before"), health: stage.note("health"), after: stage.note("after") };
    await stage.roll(stage.policy("v1"), { ...hooks, exclude: ["c,d"] });
    expect(stage.log()).toEqual(["health a", "before b", "health b", "after b"]);
  });

  test("hooks run on each of the nodes named, and a node that fails its check is left drained", async () => {
    const stage = new Stage(fleet, "drained");
    const hooks = [
      "--before",
      stage.note("before"),
      "--after",
      stage.note("after"),
      "--hooks-on",
      "name!=a,name!=b",
    ];
    const { stdout } = await stage.cli(
      stage.policy("v1"),
      ...hooks,
      "--health",
      "test $MOSA_NODE = a",
      "--exclude",
      "c,d",
    );
    expect(stage.log()).toEqual(["before a", "before a", "after a", "after a", "before b", "before b"]);
    expect(stdout).toContain("Left drained: b");
    const { items } = await fleet.api("GET", "/v1/runs?node=d&limit=3");
    expect(items.map(({ id }: { id: string }) => id.split("-")[3])).toEqual(["before", "after", "before"]);

    const fixed = await stage.roll(stage.policy("v1"), { after: stage.note("after"), select: "name=b" });
    expect([fixed.state, stage.log().at(-1)], "the next rollout restores it").toEqual(["done", "after b"]);
  });

  test("the check must hold throughout the bake", async () => {
    const stage = new Stage(fleet, "bake");
    const health = `${stage.note("health")}; test $(wc -l < ${stage.path("log")}) -lt 3`;
    const rollout = await stage.roll(stage.policy("v1"), { health, bakeMs: 1000 });
    expect([rollout.state, stage.log().length, stage.versions()]).toEqual([
      "halted",
      3,
      ["v1", null, null, null],
    ]);
  });

  test("a check that gives no answer is not a pass", async () => {
    const stage = new Stage(fleet, "silent");
    const earlier = await stage.start(stage.policy("v1"), {
      health: awaiting(stage.path("never")),
      bakeMs: 3_600_000,
    });
    const { run } = await until("it is being checked", async () => {
      const [node] = (await stage.view(earlier)).nodes;
      return node.phase === "health" && node.state === "applying" && node;
    });
    await fleet.api("POST", `/v1/runs/${run}/cancel`);
    expect(await stage.settled(earlier)).toMatchObject({
      state: "halted",
      reason: expect.stringContaining("health check"),
    });
  });

  test("abort does not wait out a bake", async () => {
    const stage = new Stage(fleet, "abort");
    const id = await stage.start(stage.policy("v1"), { health: stage.note("health"), bakeMs: 3_600_000 });
    await until("it bakes", () => stage.log().length > 0);
    const { state, nodes } = await stage.act(id, "abort");
    expect([state, nodes[0].reason]).toEqual([
      "aborted",
      expect.stringContaining("before its health check had passed"),
    ]);
  });

  test("a run that outlasts the timeout halts it", async () => {
    const stage = new Stage(fleet, "timeout");
    const rollout = await stage.roll(stage.policy("v1", gated(stage)), { timeoutMs: 500 });
    writeFileSync(stage.path("open"), "");
    expect(rollout).toMatchObject({ state: "halted", reason: expect.stringContaining("deadline of 500ms") });
  });
});

describe("rolling back", () => {
  test("converges each touched node to its own earlier revision, and lists what that does not undo", async () => {
    const stage = new Stage(fleet, "rollback");
    const first = await stage.prepare("v1");
    await stage.roll(stage.policy("special"), { select: "name=b" });
    const { id } = await stage.prepare(
      "v2",
      `file { "${stage.directory}/new-\${node.name}": content => '' }`,
    );
    await expect(stage.act(first.id, "rollback")).rejects.toThrow(`Rollout ${id} has since gone`);

    const { code, stdout } = await fleet.mosa(["rollout", "rollback", id]);
    expect([code, stage.versions()]).toEqual([0, ["v1", "special", "v1", "v1"]]);
    expect(stdout).toMatch(/Not undone on a, c, d:\n {2}file\['.*new-\$\{node\.name\}'\][^]*is rolled back/);
    expect(existsSync(stage.path("new-a"))).toBe(true);
    expect((await fleet.run("a")).revision).toBe(first.revision);
  });

  test("brings back the versions of the secrets", async () => {
    const stage = new Stage(fleet, "secret");
    const policy = `node default { file { '${stage.path("a")}': content => secret('word') } }`;
    let id = "";
    for (const stdin of ["first-value", "second-value"]) {
      await fleet.mosa(["secret", "set", "word"], { stdin });
      ({ id } = await stage.roll(policy, { select: "name=a" }));
    }
    expect(stage.versions(["a"])).toEqual(["second-value"]);
    await stage.act(id, "rollback");
    expect(stage.versions(["a"])).toEqual(["first-value"]);
  });
});
