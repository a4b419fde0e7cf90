import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { parseAgentMessage } from "../../services/controller/agents/messages.ts";
import { CLOSE, CONTENT_PATH } from "../../shared/protocol/agent-protocol.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { LIMITS, MIB } from "../../shared/protocol/limits.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";
import { mutations, OBSERVED, RESULT } from "./mutations.ts";
import { enrolled, FakeAgent, HELLO } from "./support.ts";

const ONE_STEP = "node default { exec { 'step': command => 'true' } }";

// The start of a masked text frame that announces one byte too many.
const OVERSIZED = Buffer.from(
  `81ff${(LIMITS.agentMessageBytes + 1).toString(16).padStart(16, "0")}00000000`,
  "hex",
);

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["good"] });
  await fleet.assign(ONE_STEP);
});
afterAll(() => fleet.stop());

// Whatever the other node did, the good one kept its connection and still converges.
afterEach(async () => {
  expect((await fleet.run("good")).state).toBe("changed");
  expect(fleet.agents.get("good")!.output).not.toContain("disconnected");
  expect(fleet.controller.output + fleet.workers[0]!.output).not.toContain('"level":"error"');
});

function isAccepted(message: object) {
  try {
    return Boolean(parseAgentMessage(JSON.stringify(message)));
  } catch {
    return false;
  }
}

async function rogue(name: string, hello?: object) {
  return FakeAgent.connect(fleet.url, await enrolled(fleet, name), hello);
}

test("a node can neither report for another's run, nor write to its output, nor fetch its content", async () => {
  const directory = scratch();
  const content = "only for the good node\n".repeat(10_000);
  const site = `node default {
    exec { 'step': command => '${awaiting(`${directory}/go`)}' }
    file { '${directory}/big': source => 'big' }
  }`;
  await fleet.assign({ "site.ms": site, big: content }, ["good"]);
  const run = await fleet.queue("good");
  await until("it is applying", async () => (await fleet.api("GET", `/v1/runs/${run}`)).state === "applying");
  const { evaluation } = JSON.parse((await fleet.store.redis.hget("mosa:runs", run))!);

  const credential = await enrolled(fleet, "meddler");
  const agent = await FakeAgent.connect(fleet.url, credential, { run });
  expect(await agent.next("end")).toEqual({ type: "end", run });
  const key = `${run}/stage/${evaluation.plan}/0`;
  agent.send({ type: "output", run, step: "step", text: "forged" });
  agent.send({ type: "reported", key, results: [{ ...RESULT, state: "failed", output: "forged" }] });
  agent.send({ type: "faulted", key, reason: "forged" });
  agent.socket.ping();
  await once(agent.socket, "pong");
  expect(
    (await fleet.request("GET", `${CONTENT_PATH}/${sha256(content)}`, undefined, { token: credential }))
      .status,
  ).toBe(404);

  writeFileSync(`${directory}/go`, "");
  const ended = await fleet.ended(run);
  expect(ended.state).toBe("changed");
  expect(JSON.stringify([ended, await fleet.api("GET", `/v1/runs/${run}/output`)])).not.toContain("forged");
  await fleet.assign(ONE_STEP);
});

test("results for steps that were never sent are not stored, and end the node's own run", async () => {
  const agent = await rogue("inventor");
  await fleet.assign(ONE_STEP, ["inventor"]);
  const id = await fleet.queue("inventor");
  const { key } = await agent.observe();
  agent.send({ type: "reported", key, results: [RESULT, { ...RESULT, name: "invented" }] });
  const run = await fleet.ended(id);
  expect(run.reason).toContain("other steps than it was sent");
  expect(JSON.stringify(run.steps)).not.toContain("invented");
});

test("a node cannot give itself a tag or an environment, by its facts or by a patch", async () => {
  const facts = {
    classes: [],
    name: "good",
    chef_environment: "prod",
    tags: ["db"],
    normal: { tags: ["db"] },
  };
  const agent = await rogue("climber", { facts });
  await fleet.assign(ONE_STEP, ["climber"]);
  const id = await fleet.queue("climber");
  const { key, order } = await agent.observe(facts);
  const patch = { chef_environment: "prod", normal: { tags: ["db"] } };
  agent.send({ type: "reported", key, results: [{ ...RESULT, name: order.steps[0].name, patch }] });
  await agent.observe(facts);
  expect((await fleet.ended(id)).state).toBe("failed");
  const { chef_environment, normal } = await fleet.api("GET", "/nodes/climber/configuration");
  expect([chef_environment, normal.tags ?? []]).toEqual(["_default", []]);
});

test.for([
  ["not JSON", "{", CLOSE.invalid],
  ["of an unknown type", '{"type":"stage"}', CLOSE.invalid],
  ["a second hello", JSON.stringify(HELLO), CLOSE.invalid],
  ["nested without end", "[".repeat(MIB), CLOSE.invalid],
  ["over the size limit", OVERSIZED, 1009],
] as const)("a message that is %s ends its own connection", async ([kind, message, code]) => {
  const agent = await rogue(kind.replaceAll(" ", "-"));
  if (typeof message === "string") agent.socket.send(message);
  else agent.wire.write(message);
  expect((await agent.closed).code).toBe(code);
});

test("a flood is read no faster than its budget, and other nodes' runs go on meanwhile", async () => {
  const { socket } = await rogue("flooder");
  const message = JSON.stringify({ type: "output", run: "r", step: "s", text: "x".repeat(100) });
  const startedAt = performance.now();
  for (let sent = 0; sent < 13_000; sent++) socket.send(message);
  socket.ping();
  const [run] = await Promise.all([fleet.run("good"), once(socket, "pong")]);
  expect(run.state).toBe("changed");
  expect(performance.now() - startedAt).toBeGreaterThan(1000);
});

test("a flood of connections is refused", async () => {
  const credential = await enrolled(fleet, "stormer");
  const tries = await Promise.allSettled(
    Array.from({ length: 100 }, () => FakeAgent.dial(fleet.url, credential)),
  );
  expect(
    tries.some((outcome) => outcome.status === "rejected" && outcome.reason.message.includes("429")),
  ).toBe(true);
});

test("facts that differ on every connection fill no more of Redis than the node's budget", async () => {
  const credential = await enrolled(fleet, "hoarder");
  const noise = randomBytes(3_000_000).toString("base64");
  let refusal: { reason: string } | undefined;
  for (let count = 0; count < 20 && refusal === undefined; count++) {
    const agent = await FakeAgent.dial(fleet.url, credential);
    agent.send({ ...HELLO, facts: { count, noise } });
    refusal = await Promise.race([agent.closed, once(agent.socket, "message").then(() => undefined)]);
  }
  expect(refusal?.reason).toContain("limit of 32 MiB an hour");
  const parts = await fleet.store.redis.hvalsBuffer("mosa:parts:hoarder");
  expect(Buffer.concat(parts).length).toBeLessThan(LIMITS.storedBytesPerNodeHour * 1.1);
});

test("fuzzed facts, observations and results end each run, and every view of the node still works", async () => {
  const credential = await enrolled(fleet, "fuzzer");
  const site = `node default { file { '/nowhere': content => "\${facts.hostname} \${facts.os.id}", mode => '0600' } }`;
  await fleet.assign(site, ["fuzzer"]);
  const { facts, observations } = OBSERVED;
  const samples = fc.sample(
    fc.tuple(fc.oneof(mutations(facts), fc.constant(facts)), mutations(observations[0]), mutations(RESULT)),
    { seed: 7, numRuns: 16 },
  );
  const states = new Set<string>();
  for (const [mutatedFacts, observation, result] of samples) {
    const agent = await FakeAgent.connect(fleet.url, credential, { facts: mutatedFacts });
    const id = await fleet.queue("fuzzer");
    for (
      let message = await agent.next("observe");
      message.type !== "end";
      message = await agent.next("observe", "stage", "end")
    ) {
      if (message.type === "observe")
        agent.send({ ...OBSERVED, key: message.key, facts: mutatedFacts, observations: [observation] });
      else {
        const reply = {
          type: "reported",
          key: message.key,
          results: [{ ...(result as object), name: message.order.steps[0].name }],
        };
        agent.send(isAccepted(reply) ? reply : { type: "faulted", key: message.key, reason: "" });
      }
    }
    states.add((await fleet.ended(id)).state);
    for (const path of [
      "/v1/nodes",
      "/v1/nodes/fuzzer",
      "/nodes/fuzzer",
      "/v1/nodes?select=facts.os.id=debian",
      "/metrics",
    ])
      await fleet.api("GET", path);
  }
  expect([...states]).toEqual(expect.arrayContaining(["changed", "failed"]));
});
