import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { SECRET_VALUES, SECRETS } from "../../shared/store/records/secrets.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { scratch } from "../support/files.ts";
import { Fleet, startFleet } from "../support/fleet.ts";
import { createToken, directoryContents, enrolled, FakeAgent, redisContents } from "./support.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ controllerArgs: ["--log-level", "debug"] });
  const metrics = join(fleet.directory, "agent.prom");
  await Promise.all([
    fleet.addAgent("db", ["--log-level", "debug", "--metrics-textfile", metrics]),
    fleet.addAgent("web"),
  ]);
});
afterAll(() => fleet.stop());

const setSecret = (name: string, value: string, select?: string) =>
  fleet.api("PUT", `/v1/secrets/_default/${name}`, { value, select });

/** A policy that writes one secret to a file for each node, and the means to read those. */
function secretFile(name: string) {
  const directory = scratch();
  const site = `node default { file { "${directory}/\${node.name}": content => secret('${name}') } }`;
  const on = (node: string) =>
    existsSync(join(directory, node)) ? readFileSync(join(directory, node), "utf8") : undefined;
  return { site, on };
}

async function rollOut(site: string, options: object = {}) {
  const { id } = await fleet.api("POST", "/v1/rollouts", { revision: await fleet.push(site), ...options });
  return fleet.api("GET", `/v1/rollouts/${id}?waitMs=60000`);
}

async function configure(node: string, changes: object) {
  const path = `/nodes/${node}/configuration`;
  await fleet.api("PUT", path, { ...(await fleet.api("GET", path)), ...changes });
}

test("a marked secret reaches the node's files, and is nowhere else", async () => {
  const [old, marked] = ["MARKED-0ld-77c1e", "MARKED-n3w-5f3a9"];
  const directory = scratch();
  const policy = fleet.policy({
    "app.conf.liquid": "user = app\npassword = {{ password }}\n",
    "site.ms": `node 'db' {
      $password = secret('db/password')
      file { '${directory}/plain': content => $password }
      file { '${directory}/app.conf': content => template('app.conf.liquid', { 'password' => $password }) }
      exec { 'prints': command => 'echo "it is $PASSWORD"; cat ${directory}/app.conf', env => { 'PASSWORD' => $password },
        onlyif => 'echo "$PASSWORD"', depends => file['${directory}/app.conf'] }
      exec { 'fails': command => 'echo "bad password $(cat)" >&2; exit 3', stdin => $password }
      file { '${directory}/invalid': content => "key=$password", validate => ['sh', '-c', 'cat "$0"; exit 1', '%'] }
    }`,
  });
  const shown: unknown[] = [];
  const cli = async (...args: string[]) => {
    const finished = await fleet.mosa(args);
    shown.push(finished);
    return finished;
  };
  // Twice, so that the second run's diffs have one secret on each side.
  for (const value of [old, marked]) {
    shown.push(await fleet.mosa(["secret", "set", "db/password"], { stdin: `${value}\n` }));
    await cli("rollout", "start", policy, "--select", "name=db", "--yes");
    expect(readFileSync(join(directory, "plain"), "utf8")).toBe(value);
  }
  expect(readFileSync(join(directory, "app.conf"), "utf8")).toBe(`user = app\npassword = ${marked}\n`);

  const [{ id, rollout }] = (await fleet.api("GET", "/v1/runs?node=db")).items;
  const { stdout: logs } = await cli("runs", "logs", id);
  for (const line of [
    "it is [redacted]",
    "password = [redacted]",
    "bad password [redacted]",
    "key=[redacted]",
  ])
    expect(logs).toContain(line);
  const exported = join(scratch(), "run.json");
  expect((await cli("runs", "replay", id, "--export", exported)).code).toBe(0);
  expect((await cli("preview", policy, "--select", "name=db", "--live", "--json")).stdout).toContain(
    "prints",
  );
  const runPaths = ["", "/plan", "/output"].map((part) => `/v1/runs/${id}${part}`);
  const otherPaths = [
    "/nodes/db",
    "/v1/nodes/db",
    "/v1/secrets",
    "/v1/audit",
    "/metrics",
    `/v1/rollouts/${rollout}`,
    `/v1/rollouts/${rollout}/preview`,
  ];
  for (const path of [...runPaths, ...otherPaths]) shown.push(await fleet.api("GET", path));

  const places = {
    "the CLI and the API": JSON.stringify(shown),
    Redis: await redisContents(fleet),
    "the export": readFileSync(exported, "utf8"),
    logs: [fleet.controller, ...fleet.workers, ...fleet.agents.values()].map(({ output }) => output).join(""),
    "the journal, the agent's metrics and the data directory": directoryContents(fleet.directory).replace(
      // The node's ledger knows its files by their hashes.
      directoryContents(join(fleet.directory, "state/db/ledger")).trim(),
      (ledger) => ledger.replaceAll(sha256(marked), ""),
    ),
  };
  expect(places.Redis).toContain("bad password [redacted]");
  expect(directoryContents(join(fleet.directory, "state/db"))).toContain("prints");
  const forms = [old, marked].flatMap((value) => [value, btoa(value).slice(0, 16), sha256(value)]);
  const leaks = Object.entries(places).flatMap(([place, text]) =>
    forms.filter((form) => text.includes(form)).map((form) => `${form} in ${place}`),
  );
  expect(leaks).toEqual([]);
});

test("a new value goes out by a rollout only, wave by wave, and a rollback brings the old one back", async () => {
  const { site, on } = secretFile("staged");
  await setSecret("staged", "first value");
  expect((await rollOut(site)).state).toBe("done");
  await setSecret("staged", "second value");
  expect((await fleet.run("db")).state).toBe("unchanged");

  const { id, state } = await rollOut(site, { manual: true });
  expect([state, new Set([on("db"), on("web")])]).toEqual([
    "paused",
    new Set(["first value", "second value"]),
  ]);
  await fleet.api("POST", `/v1/rollouts/${id}/rollback`, {});
  expect((await fleet.api("GET", `/v1/rollouts/${id}?waitMs=60000`)).state).toBe("rolled_back");
  expect([on("db"), on("web")]).toEqual(["first value", "first value"]);
});

test("a secret of the last revision is still redacted, in a hook and in the diff that takes it out of a file", async () => {
  const path = join(scratch(), "file");
  await setSecret("outgoing", "on its way out");
  await rollOut(`node default { file { '${path}': content => secret('outgoing') } }`, { select: "name=db" });
  const { id } = await rollOut(`node default { file { '${path}': content => 'public' } }`, {
    select: "name=db",
    before: `cat ${path}`,
  });
  const { items } = await fleet.api("GET", `/v1/runs?rollout=${id}`);
  const runs = await Promise.all(items.map((run: { id: string }) => fleet.ended(run.id)));
  expect(runs.flatMap(({ steps }) => steps).map((step) => step.diff ?? step.output)).toEqual([
    expect.stringContaining("-[redacted]"),
    "[redacted]",
  ]);
});

test("a node is sent only the secrets that its own plan uses", async () => {
  await fleet.api("PUT", "/v1/secrets/lab/mine", { value: "for the rogue" });
  await fleet.api("PUT", "/v1/secrets/lab/theirs", { value: "for another" });
  const agent = await FakeAgent.connect(fleet.url, await enrolled(fleet, "rogue", { environments: ["lab"] }));
  const uses = (name: string) => `exec { 'use': command => 'true', stdin => secret('${name}') }`;
  await fleet.assign(`node 'rogue' { ${uses("mine")} } node default { ${uses("theirs")} }`, ["rogue"], "lab");
  await fleet.queue("rogue");
  expect((await agent.observe()).order.secrets).toEqual({ mine: "for the rogue" });
});

test("--select keeps a secret from other nodes, which a preview shows before any rollout", async () => {
  const { site, on } = secretFile("selected");
  await configure("db", { normal: { tags: ["db"] } });
  await setSecret("selected", "early value", "tag=db");
  expect((await setSecret("selected", "later value")).select).toBe("tag=db");

  const refusal = "The --select of the secret 'selected' does not allow this node";
  const rollout = await fleet.mosa(["rollout", "start", fleet.policy(site), "--yes"]);
  expect(rollout.stdout + rollout.stderr).toContain(refusal);
  expect([rollout.code, on("db")]).toEqual([1, undefined]);

  await fleet.assign(site);
  const [, web] = await Promise.all([fleet.run("db"), fleet.run("web")]);
  expect(web).toMatchObject({ state: "failed", reason: expect.stringContaining(refusal) });
  expect([on("db"), on("web")]).toEqual(["later value", undefined]);
});

test("a node that has moved to another environment gets no secret of the one that it left", async () => {
  const { site, on } = secretFile("left-behind");
  await setSecret("left-behind", "of the default environment");
  await fleet.assign(site, ["web"]);
  await configure("web", { chef_environment: "dev" });
  const { body } = await fleet.request("POST", "/v1/runs", { nodes: ["web"] });
  const { reason } = body.refused[0] ?? (await fleet.ended(body.runs[0].id));
  await configure("web", { chef_environment: "_default" });
  expect([reason, on("web")]).toEqual([expect.stringContaining("'dev'"), undefined]);
});

test("a deleted secret is gone in every version, and setting it again does not revive them", async () => {
  const { site } = secretFile("doomed");
  await setSecret("doomed", "old value");
  await fleet.assign(site, ["web"]);
  expect((await fleet.mosa(["secret", "delete", "doomed"])).code).toBe(0);
  expect(await fleet.store.get(SECRET_VALUES, "_default/doomed/1")).toBeUndefined();
  expect((await setSecret("doomed", "new value")).version).toBe(2);
  expect((await fleet.run("web")).reason).toContain("Version 1 of the secret 'doomed' has been deleted");
});

test("the same value makes no new version, and old versions go once no revision pins them", async () => {
  await setSecret("busy", "value 1");
  await fleet.push("node default { }");
  for (let version = 1; version <= 14; version++) await setSecret("busy", `value ${version}`);
  expect((await fleet.store.get(SECRETS, "_default/busy"))?.kept).toEqual([
    1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
  ]);
  expect(await fleet.store.get(SECRET_VALUES, "_default/busy/2")).toBeUndefined();
});

test.for([
  [{ value: "x", select: "facts.os.id=debian" }, "by name and tag"],
  [{ value: "x", select: "" }, "name=*"],
  [{ value: " \n" }, "cannot be empty"],
  [{ value: "a\0b" }, "must be text"],
  [{ value: "x".repeat(65 * 1024) }, "limit of 64 KiB"],
] as const)("a bad value or selector is refused (%#)", async ([body, message]) => {
  expect((await fleet.request("PUT", "/v1/secrets/_default/bad", body)).body.error[0]).toContain(message);
});

test("a value of several lines is kept to the byte", async () => {
  const { site, on } = secretFile("pem");
  await fleet.mosa(["secret", "set", "pem"], { stdin: "-----BEGIN é-----\r\nAAAA\n" });
  await fleet.assign(site, ["web"]);
  await fleet.run("web");
  expect(on("web")).toBe("-----BEGIN é-----\r\nAAAA\n");
});

test("a viewer sees nothing of what a sensitive step writes", async () => {
  const path = join(scratch(), "file");
  await fleet.assign(`node default { file { '${path}': content => 'hush-hush', sensitive => true } }`, [
    "web",
  ]);
  const { id, state } = await fleet.run("web");
  const token = await createToken(fleet, { role: "viewer" });
  const answers = await Promise.all(
    [`/v1/runs/${id}`, `/v1/runs/${id}/plan`, `/v1/runs/${id}/output`, `/ui/data/runs/${id}/graph`].map(
      (route) => fleet.request("GET", route, undefined, { token }),
    ),
  );
  expect([state, ...answers.map(({ status }) => status)]).toEqual(["changed", 200, 200, 200, 200]);
  expect(JSON.stringify(answers)).not.toMatch(new RegExp(`hush-hush|${sha256("hush-hush")}`));
});

test("a new key is used only once every controller has it, and then the old one opens nothing", async () => {
  const { site, on } = secretFile("rotated");
  await setSecret("rotated", "survives rotation");
  const [keys, elsewhere] = [join(fleet.data, "secrets.key"), scratch()];
  const oldKeys = readFileSync(keys, "utf8");
  await fleet.addController(["--data", elsewhere]);
  expect((await fleet.request("POST", "/v1/secrets/rotate-key", {})).body.error[0]).toContain(
    "Copy that file to every controller",
  );
  copyFileSync(keys, join(elsewhere, "secrets.key"));
  expect((await fleet.mosa(["secret", "rotate-key"])).stdout).toMatch(
    /^Encrypted \d+ values with the new key/,
  );
  for (const key of readFileSync(keys, "utf8").match(/[0-9a-f]{64}/g)!)
    expect(await redisContents(fleet)).not.toContain(key);

  await fleet.assign(site, ["web"]);
  writeFileSync(keys, oldKeys);
  expect((await fleet.run("web")).reason).toContain("lacks the key");
  expect((await fleet.request("POST", "/v1/secrets/rotate-key", {})).body.error[0]).toContain("--lost");
  writeFileSync(keys, readFileSync(join(elsewhere, "secrets.key"), "utf8").replace(oldKeys, ""));
  await fleet.run("web");
  expect(on("web")).toBe("survives rotation");
});

test("whoever can write to Redis cannot pass one secret off as another", async () => {
  await setSecret("decoy", "harmless");
  await fleet.api("PUT", "/v1/secrets/prod/decoy", { value: "precious" });
  const precious = (await fleet.store.get(SECRET_VALUES, "prod/decoy/1"))!;
  await fleet.store.commit(new Transaction().put(SECRET_VALUES, "_default/decoy/1", precious));
  await fleet.assign(secretFile("decoy").site, ["web"]);
  expect((await fleet.run("web")).reason).toContain("is damaged");
});

test("with the key lost, a rotation starts over and names the values to set again", async () => {
  const alone = await startFleet({ workers: 0 });
  const set = () => alone.request("PUT", "/v1/secrets/prod/orphan", { value: "again" });
  await set();
  rmSync(join(alone.data, "secrets.key"));
  expect((await set()).body.error[0]).toContain("lacks the key");
  expect((await alone.api("POST", "/v1/secrets/rotate-key", { lost: true })).unreadable).toEqual([
    "prod/orphan/1",
  ]);
  expect((await set()).body.version).toBe(2);
});
