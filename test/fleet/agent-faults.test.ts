import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { startProxy } from "../support/proxy.ts";
import { awaiting, linesOf, statesOf } from "../support/steps.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ controllerArgs: ["--heartbeat", "1s"] });
});
afterAll(() => fleet.stop());

/** A run whose first stage has begun and waits to be released. */
async function heldRun(node: string) {
  const directory = scratch();
  const ledger = `${directory}/ledger`;
  await fleet.assign(
    `node default {
      exec { 'first': command => 'echo $$ > ${directory}/pid; echo first >> ${ledger}; ${awaiting(`${directory}/go`)}' }
      exec { 'second': command => 'echo second >> ${ledger}', depends => exec['first'] }
    }`,
    [node],
  );
  const id = await fleet.queue(node);
  await until("the first step runs", () => existsSync(ledger));
  const expectEachStepOnce = async () => {
    writeFileSync(`${directory}/go`, "");
    const run = await fleet.ended(id);
    expect([run.state, run.steps[0].exit, linesOf(ledger)]).toEqual(["changed", 0, ["first", "second"]]);
  };
  return { id, directory, ledger, expectEachStepOnce };
}

async function proxiedAgent(name: string, ...others: string[]) {
  const proxy = await startProxy(fleet.url);
  onTestFinished(() => proxy.close());
  return { proxy, agent: await fleet.addAgent(name, ["--server", [proxy.url, ...others].join(",")]) };
}

test("with an old connection still open after a reconnect, each step runs once", async () => {
  const slow = await fleet.addController(["--heartbeat", "1h"]);
  const proxy = await startProxy(slow.url);
  onTestFinished(() => proxy.close());
  const agent = await fleet.addAgent("twice", ["--server", proxy.url]);
  const { expectEachStepOnce } = await heldRun("twice");

  proxy.stall();
  await agent.stop("SIGKILL");
  await fleet.addAgent("twice");
  await expectEachStepOnce();
  await slow.service.stop();
});

test("both ends find a silently dead connection by heartbeat, and the run goes on", async () => {
  const { proxy, agent } = await proxiedAgent("silent");
  const { expectEachStepOnce } = await heldRun("silent");
  proxy.stall();
  await agent.printed(/"disconnected"/);
  await until("the server knows", async () => !(await fleet.api("GET", "/v1/nodes/silent")).connected);
  proxy.resume();
  await expectEachStepOnce();
});

test("an agent that loses its connection finishes its stage, and reports on return", async () => {
  const { proxy, agent } = await proxiedAgent("cut");
  const { directory, expectEachStepOnce } = await heldRun("cut");
  proxy.cut();
  proxy.stall();
  writeFileSync(`${directory}/go`, "");
  await agent.printed(/"step changed"/);
  proxy.resume();
  await expectEachStepOnce();
});

test("a step outlives its killed agent, and the next agent reports its true end", async () => {
  const agent = await fleet.addAgent("killed");
  const { expectEachStepOnce } = await heldRun("killed");
  await agent.stop("SIGKILL");
  await agent.start().printed(/"connected"/);
  await expectEachStepOnce();
});

test("a step that dies with its agent is interrupted, and is not repeated", async () => {
  const agent = await fleet.addAgent("crashed");
  const { id, directory, ledger } = await heldRun("crashed");
  await agent.stop("SIGKILL");
  const stat = readFileSync(`/proc/${linesOf(`${directory}/pid`)[0]}/stat`, "utf8");
  process.kill(-Number(stat.split(") ")[1]!.split(" ")[2]), "SIGKILL");
  agent.start();
  const run = await fleet.ended(id);
  expect([run.state, statesOf(run)]).toEqual(["interrupted", { first: "interrupted", second: "skipped" }]);
  expect(linesOf(ledger)).toEqual(["first"]);
});

test("SIGTERM lets the current stage finish and be reported, and takes no new one", async () => {
  const agent = await fleet.addAgent("drained");
  const { id, directory, ledger, expectEachStepOnce } = await heldRun("drained");
  agent.signal("SIGTERM");
  await agent.printed(/"draining"/);
  writeFileSync(`${directory}/go`, "");
  expect(await agent.exited).toBe(0);
  await until(
    "the stage is stored",
    async () => (await fleet.api("GET", `/v1/runs/${id}`)).steps.length === 1,
  );
  expect(linesOf(ledger)).toEqual(["first"]);
  agent.start();
  await expectEachStepOnce();
});

test("a step may restart the agent and wait for that, as systemctl does", async () => {
  const directory = scratch();
  const agent = await fleet.addAgent("restarted", ["--drain", "200ms"]);
  await fleet.assign(
    `node default {
      exec { 'restart': command => 'kill ${agent.pid}; ${awaiting(`${directory}/back`)}; exit 7', returns => [7] }
      exec { 'true': depends => exec['restart'] }
    }`,
    ["restarted"],
  );
  const id = await fleet.queue("restarted");
  expect(await agent.exited).toBe(0);
  await agent.start().printed(/"connected"/);
  writeFileSync(`${directory}/back`, "");
  const run = await fleet.ended(id);
  expect(statesOf(run)).toEqual({ restart: "changed", true: "changed" });
  expect(run.steps[0]).toMatchObject({ exit: 7 });
});

test("a run survives the restart of its controller and its worker, which both drain", async () => {
  await fleet.addAgent("patient");
  const { expectEachStepOnce } = await heldRun("patient");
  expect(await Promise.all([fleet.controller.stop(), fleet.workers[0]!.stop()])).toEqual([0, 0]);
  fleet.workers[0]!.start();
  await fleet.controller.start().printed(/"listening"/);
  await expectEachStepOnce();
});
