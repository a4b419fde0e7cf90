import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { RUNS } from "../../shared/store/redis/run-keys.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { awaiting, linesOf, statesOf } from "../support/steps.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["a", "b"], controllerArgs: ["--patience", "2s"] });
});
afterAll(() => fleet.stop());

test("a run converges its node, and the next one changes nothing in one round", async () => {
  const directory = scratch();
  await fleet.assign(
    `node default { file { "${directory}/\${node.name}": content => "I am \${node.name}" } }`,
  );

  const first = await fleet.mosa(["run", "a", "b"]);
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining("a: changed (1 changed)") });
  expect(readFileSync(join(directory, "b"), "utf8")).toBe("I am b");

  const [second] = JSON.parse((await fleet.mosa(["run", "a", "--json"])).stdout);
  expect(second).toMatchObject({ node: "a", state: "unchanged", steps: [] });
  expect((await fleet.store.get(RUNS, second.id))?.round).toBe(1);
});

test("three runs of one node go in order and never overlap, and stage 2 starts after all of stage 1", async () => {
  const directory = scratch();
  const ledger = `${directory}/ledger`;
  const step = (name: string, work: string, extra: string) =>
    `exec { '${name}': command => 'echo start ${name} >> ${ledger}; ${work}; echo end ${name} >> ${ledger}', ${extra} }`;
  await fleet.assign(`node default {
    ${step("late", "true", "depends => exec['quick']")}
    ${step("quick", "true", "parallel => true")}
    ${step("slow", `${awaiting(`${directory}/go`)}; sleep 0.1`, "parallel => true")}
  }`);
  const ids = [await fleet.queue("a"), await fleet.queue("a"), await fleet.queue("a")];

  await until("the quick step has ended", () => linesOf(ledger).includes("end quick"));
  const listed = JSON.parse(
    (await fleet.mosa(["runs", "list", "--node", "a", "--limit", "3", "--json"])).stdout,
  );
  expect(listed.map((run: { state: string }) => run.state)).toEqual(["queued", "queued", "applying"]);
  writeFileSync(`${directory}/go`, "");

  const runs = await Promise.all(ids.map((id) => fleet.ended(id)));
  expect(runs.map((run) => run.state)).toEqual(["changed", "changed", "changed"]);
  expect(runs[1].startedAt >= runs[0].endedAt && runs[2].startedAt >= runs[1].endedAt).toBe(true);
  const entries = linesOf(ledger);
  expect(entries).toHaveLength(18);
  for (const at of [0, 6, 12]) {
    expect(entries.slice(at, at + 4).sort()).toEqual(["end quick", "end slow", "start quick", "start slow"]);
    expect(entries.slice(at + 4, at + 6)).toEqual(["start late", "end late"]);
  }
});

test("a worker sees only what is in Redis", async () => {
  const directory = scratch({ target: "wanted" });
  await fleet.assign(`node default { file { '${directory}/target': content => 'wanted' } }`);
  await fleet.run("a");

  fleet.workers[0]!.signal("SIGSTOP");
  const id = await fleet.queue("a");
  await until("it waits for a worker", async () =>
    /^mosa_queue_depth\b.* 1$/m.test((await fleet.request("GET", "/metrics")).body),
  );
  rmSync(`${directory}/target`);
  fleet.workers[0]!.signal("SIGCONT");

  expect((await fleet.ended(id)).state).toBe("unchanged");
  expect((await fleet.run("a")).state).toBe("changed");
});

test("a failed step skips what follows from it, and independent steps go on", async () => {
  await fleet.assign(`node default {
    exec { 'broken': command => 'echo the cause; exit 3' }
    exec { 'fine': command => 'true' }
    exec { 'after broken': command => 'true', depends => exec['broken'] }
    exec { 'after fine': command => 'true', depends => exec['fine'] }
    exec { 'last': command => 'true', depends => exec['after broken'] }
  }`);
  const run = await fleet.run("a");
  expect(statesOf(run)).toEqual({
    broken: "failed",
    fine: "changed",
    "after broken": "skipped",
    "after fine": "changed",
    last: "skipped",
  });
  expect(run).toMatchObject({ state: "failed", reason: expect.stringContaining("Step 'broken' failed") });
  expect(run.steps[0]).toMatchObject({ exit: 3, output: "the cause\n", stage: 1 });
  expect((await fleet.mosa(["runs", "show", run.id])).stdout).toContain("│ the cause");
  expect((await fleet.mosa(["runs", "logs", run.id])).stdout).toBe("==> broken\nthe cause\n");
  expect((await fleet.request("GET", "/metrics")).body).toMatch(
    /^mosa_runs_total\{.*converge.*failed.*\} 1$/m,
  );
});

test("a bad manifest is shown with its place, and nothing runs", async () => {
  const directory = scratch();
  await fleet.assign(`node default {\n  exec { 'touch ${directory}/ran': }\n  exec { $nope: }\n}`);
  const { code, stdout } = await fleet.mosa(["run", "a"]);
  expect(code).toBe(1);
  expect(stdout).toContain("site.ms:3:10");
  expect(stdout).toMatch(/exec \{ \$nope: \}\n.*\^{5}/);
  expect(existsSync(`${directory}/ran`)).toBe(false);
});

test("a dry run shows its plan and changes nothing", async () => {
  const directory = scratch();
  await fleet.assign(`node default { file { '${directory}/new': content => 'x' } }`);
  const { code, stdout } = await fleet.mosa(["run", "a", "--dry-run"]);
  expect([code, existsSync(`${directory}/new`)]).toEqual([0, false]);
  expect(stdout).toContain("would change");
  expect(stdout).toContain(`${directory}/new`);
});

test("large content travels by hash, whether it is a policy's file or generated", async () => {
  const directory = scratch();
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => (index * 7) % 256));
  await fleet.assign({
    "blob.bin": bytes,
    "site.ms": `node default {
      file { '${directory}/copied': source => 'blob.bin' }
      file { '${directory}/made': content => join([for $n in range(0, 5000): "line $n"], "\\n") }
    }`,
  });
  const run = await fleet.run("a");
  expect(run).toMatchObject({ state: "changed", reason: null });
  expect(readFileSync(`${directory}/copied`).equals(bytes)).toBe(true);
  expect(linesOf(`${directory}/made`)).toContain("line 4999");
  expect(JSON.stringify(await fleet.api("GET", `/v1/runs/${run.id}/plan`)).length).toBeLessThan(5000);
});

test("output is streamed, and a run can be cancelled while it waits or runs", async () => {
  const directory = scratch();
  await fleet.assign(`node default {
    exec { 'endless': command => 'echo begun; ${awaiting(`${directory}/never`)}' }
    exec { 'next': command => 'touch ${directory}/next', depends => exec['endless'] }
  }`);
  const [running, waiting] = [await fleet.queue("a"), await fleet.queue("a")];
  const follower = fleet.spawn(["runs", "logs", "--follow", running], fleet.env);
  await follower.printed(/==> endless\nbegun/);

  expect((await fleet.mosa(["runs", "cancel", waiting])).stdout).toContain("ended as cancelled");
  await fleet.mosa(["runs", "cancel", running]);
  const run = await fleet.ended(running);
  expect([run.state, statesOf(run)]).toEqual(["cancelled", { endless: "interrupted", next: "skipped" }]);
  expect(await follower.exited).toBe(0);
  expect((await fleet.mosa(["runs", "cancel", running])).stderr).toContain("has ended already");
});

test("a run that passes its deadline after a stage was sent is interrupted, and its step is stopped", async () => {
  const directory = scratch();
  await fleet.assign(`node default {
    exec { 'hang': command => 'touch ${directory}/begun; ${awaiting(`${directory}/never`)}', creates => '${directory}/begun' }
  }`);
  const run = await fleet.run("a", { timeoutMs: 4000 });
  expect([run.state, statesOf(run)]).toEqual(["interrupted", { hang: "interrupted" }]);
  expect((await fleet.run("a")).state).toBe("unchanged");
});

test("a run waits while a local apply holds the machine", async () => {
  const directory = scratch();
  const local = fleet.policy(
    `node default { exec { 'touch ${directory}/held; ${awaiting(`${directory}/go`)}': } }`,
  );
  const apply = fleet.spawn(["apply", local, "--state", join(fleet.directory, "state", "a")]);
  await until("the apply runs", () => existsSync(`${directory}/held`));
  await fleet.assign(`node default { exec { 'test -e ${directory}/go': } }`);
  const id = await fleet.queue("a");
  await until(
    "the agent says why it waits",
    async () => (await fleet.api("GET", `/v1/runs/${id}/output`)).next > 0,
  );
  writeFileSync(`${directory}/go`, "");
  expect([await apply.exited, (await fleet.ended(id)).state]).toEqual([0, "changed"]);
});

test("a runaway manifest fails its own run, and the worker goes on", async () => {
  await fleet.assign(`define single again($name) { again { "x$name": } }\nnode default { again { 'x': } }`, [
    "a",
  ]);
  const doubling = Array.from({ length: 60 }, (_, n) => `$s${n + 1} = "$s${n}$s${n}"`).join("\n");
  await fleet.assign(`node default { $s0 = 'x'\n${doubling} }`, ["b"]);
  for (const node of ["a", "b"]) {
    expect(await fleet.run(node)).toMatchObject({ state: "failed", reason: expect.stringMatching(/limit/) });
  }
  await fleet.assign("node default { }");
  expect((await fleet.run("a")).state).toBe("unchanged");
});

test("runs are refused for unknown nodes, empty selections and nodes without a revision", async () => {
  await fleet.addAgent("fresh");
  const error = async (...args: string[]) => (await fleet.mosa(["run", ...args])).stderr;
  expect(await error("nobody")).toBe("error: There is no node 'nobody'.\n");
  expect(await error("--select", "name=z*")).toBe("error: The selector 'name=z*' matches no node.\n");
  expect(await error()).toContain("Name the nodes to run");
  expect(await error("fresh")).toContain("fresh: It has no assigned revision");
});

test("a node's queue is limited, and an absent node's runs end as unreachable", async () => {
  await fleet.assign("node default { }", ["b"]);
  fleet.workers[0]!.signal("SIGSTOP");
  const ids = [];
  for (let count = 0; count < 100; count++) ids.push(await fleet.queue("b"));
  await expect(fleet.queue("b")).rejects.toThrow("limit of 100 queued runs");
  for (const id of ids.slice(2)) await fleet.api("POST", `/v1/runs/${id}/cancel`);
  await fleet.agents.get("b")!.stop("SIGKILL");
  expect((await fleet.ended(ids[0]!)).state).toBe("unreachable");
  expect((await fleet.ended(ids[1]!)).state).toBe("unreachable");
});
