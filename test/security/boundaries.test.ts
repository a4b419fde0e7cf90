import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { setting } from "../../services/cli/support/options.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { RESULT } from "./mutations.ts";
import { createToken, enrolled, FakeAgent, redisContents } from "./support.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start();
});
afterAll(() => fleet.stop());

/** A connected node, alone in an environment of the same name. */
async function loneNode(name: string, facts: object = {}) {
  return FakeAgent.connect(fleet.url, await enrolled(fleet, name, { environments: [name] }), { facts });
}

async function previewOf(site: string, environment: string, token = fleet.token) {
  const ask = async (method: string, path: string, body?: object) =>
    (await fleet.request(method, path, body, { token })).body;
  const pushed = await ask("POST", "/v1/revisions", {
    environment,
    files: [{ path: "site.ms", base64: btoa(site) }],
  });
  if (pushed.error) return { text: pushed.error[0] };
  const { id } = await ask("POST", "/v1/previews", pushed);
  return { ...pushed, text: JSON.stringify(await ask("GET", `/v1/previews/${id}?waitMs=60000`)) };
}

test("a policy cannot read outside itself through .., an absolute path or a link", async () => {
  await loneNode("reader", { up: "../outside.json" });
  const root = scratch({
    "outside.json": '"far away"',
    "policy/site.ms": "node default { file { '/x': source => 'link' } }",
  });
  for (const path of ["'../outside.json'", "'a/../../outside.json'", `'${root}/outside.json'`, "$facts.up"]) {
    for (const call of [`source(${path})`, `data(${path})`, `template(${path}, {})`])
      expect((await previewOf(`node default { file { '/x': content => ${call} } }`, "reader")).text).toMatch(
        /outside the policy|leave/,
      );
  }
  const escaping = { files: [{ path: "../site.ms", base64: "" }] };
  expect((await fleet.request("POST", "/v1/revisions", escaping)).status).toBe(400);

  symlinkSync("../outside.json", join(root, "policy/link"));
  const linked = await fleet.mosa(["preview", join(root, "policy"), "--env", "reader"]);
  expect(linked).toMatchObject({ code: 1, stderr: expect.stringMatching(/link.*(outside|leave)/) });
  expect(await redisContents(fleet)).not.toContain("far away");
});

test("an operator of one environment learns nothing of another's nodes through nodes()", async () => {
  await loneNode("prod", { asset: "prod-asset" });
  const agent = await loneNode("dev", { asset: "dev-asset" });
  const site = "node default { fail(to_json(nodes('env=*', ['asset']))) }";
  expect((await previewOf(site, "dev")).text).toContain("prod-asset");

  const token = await createToken(fleet, { role: "operator", environments: ["dev"] });
  const { revision, text } = await previewOf(site, "dev", token);
  const { id } = await fleet.api("POST", "/v1/previews", { revision, live: true });
  await agent.observe({ asset: "dev-asset" });
  for (const seen of [text, JSON.stringify(await fleet.api("GET", `/v1/previews/${id}?waitMs=60000`))]) {
    expect(seen).toContain("dev-asset");
    expect(seen).not.toContain("prod-asset");
  }
});

test("an operator of one environment can neither move a node out of or into it, nor run hooks outside it", async () => {
  await Promise.all([loneNode("inner"), loneNode("outer")]);
  const token = await createToken(fleet, { role: "operator", environments: ["inner"] });
  for (const [name, chef_environment] of [
    ["inner", "outer"],
    ["outer", "inner"],
  ])
    expect(
      (await fleet.request("PUT", `/nodes/${name}/configuration`, { name, chef_environment }, { token }))
        .status,
    ).toBe(403);

  const revision = await fleet.push("node default { exec { 'true': } }", "inner");
  for (const reaching of [{ before: "true", hooksOn: "name=outer" }, { select: "env=outer" }]) {
    const { body } = await fleet.request("POST", "/v1/rollouts", { revision, ...reaching }, { token });
    expect(body.error[0]).toMatch(/matches no node/);
  }
});

test("an operator of one environment can stop, but not continue or roll back, a rollout whose hooks run in another", async () => {
  await Promise.all([loneNode("shop"), loneNode("balancer")]);
  const token = await createToken(fleet, { role: "operator", environments: ["shop"] });
  const revision = await fleet.push("node default { exec { 'true': } }", "shop");
  const { id } = await fleet.api("POST", "/v1/rollouts", {
    revision,
    before: "true",
    hooksOn: "env=balancer",
  });
  const statuses = [];
  for (const action of ["pause", "resume", "retry", "rollback", "abort"])
    statuses.push((await fleet.request("POST", `/v1/rollouts/${id}/${action}`, {}, { token })).status);
  expect(statuses).toEqual([200, 403, 403, 403, 200]);
});

test("a rollout's hooks do not follow their node into another environment", async () => {
  const agent = await loneNode("store");
  await enrolled(fleet, "proxy", { environments: ["store"] });
  const revision = await fleet.push("node default { exec { 'true': } }", "store");
  const options = { select: "name=store", before: "true", hooksOn: "name=proxy" };
  const { id } = await fleet.api("POST", "/v1/rollouts", { revision, ...options });
  await fleet.api("PUT", "/nodes/proxy/configuration", { chef_environment: "elsewhere" });
  await agent.observe();
  const { reason } = await fleet.api("GET", `/v1/rollouts/${id}?waitMs=20000`);
  expect(reason).toContain("On proxy: It has moved to the environment 'elsewhere'");
});

test("a rollout's waiting run does not follow its node into another environment", async () => {
  const agent = await loneNode("mover");
  const assigned = await fleet.assign("node default {}", ["mover"], "mover");
  const ahead = await fleet.queue("mover");
  const revision = await fleet.push("node default { exec { 'true': } }", "mover");
  await fleet.api("POST", "/v1/rollouts", { revision });
  const status = () => fleet.api("GET", "/v1/nodes/mover");
  const waiting = await until("the rollout's run is queued", async () => (await status()).queue[1]);
  await fleet.api("PUT", "/nodes/mover/configuration", { chef_environment: "elsewhere" });
  await agent.observe();
  await fleet.ended(ahead);
  expect(await fleet.api("GET", `/v1/runs/${waiting}?waitMs=20000`)).toMatchObject({ state: "cancelled" });
  expect((await status()).revision).toBe(assigned);
});

test("runs queued across environments are audited in each, without the others' names", async () => {
  const nodes = ["east", "west"];
  for (const name of nodes) {
    await loneNode(name);
    await fleet.assign("node default {}", [name], name);
  }
  await fleet.api("POST", "/v1/runs", { nodes });
  for (const name of nodes) {
    const { items } = await fleet.api("GET", `/v1/audit?action=run.queue&environment=${name}`);
    expect(items).toMatchObject([{ subject: name }]);
  }
});

test("terminal escapes in facts, output and reasons are escaped by the CLI", async () => {
  const hostile = "\u001b]0;owned\u0007\u001b[2J\u009b31m\r\u202e";
  const facts = { hostname: hostile, os: { id: hostile }, [hostile]: 1, classes: [hostile] };
  const agent = await loneNode("vandal", facts);
  const site = `node default { exec { "echo \${facts.hostname}": } }`;
  await fleet.assign(site, ["vandal"], "vandal");
  const id = await fleet.queue("vandal");
  const { key, order } = await agent.observe(facts);
  const { name } = order.steps[0];
  agent.send({ type: "output", run: id, step: hostile, text: hostile });
  const changes = [{ field: hostile, from: hostile, to: { [hostile]: hostile } }];
  const result = {
    ...RESULT,
    name,
    state: "failed",
    output: hostile,
    reason: hostile,
    diff: hostile,
    changes,
  };
  agent.send({ type: "reported", key, results: [result] });
  await agent.observe(facts);
  await fleet.ended(id);

  for (const args of [
    ["runs", "show", id],
    ["runs", "logs", id, "--follow"],
    ["node", "show", "vandal", "--runtime"],
    ["preview", fleet.policy(site), "--env", "vandal"],
  ]) {
    const { stdout, stderr } = await fleet.mosa(args);
    expect(stdout, args.join(" ")).toContain("]0;owned");
    expect(stdout + stderr, args.join(" ")).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
  }
});

test("a switch such as --plain-http is not turned on by a variable that says no", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const isOn = (value: string) => {
    vi.stubEnv("MOSA_PLAIN_HTTP", value);
    return (
      new Command().addOption(setting("--plain-http", "")).parse([], { from: "user" }).opts().plainHttp ===
      true
    );
  };
  expect(["", "0", "false", "no", "1", "true"].filter(isOn)).toEqual(["1", "true"]);
});
