import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { changeNode } from "../../services/cli/nodes/changing.ts";
import { addTags } from "../../services/cli/nodes/list-edits.ts";
import { NodeClient } from "../../services/cli/nodes/node-client.ts";
import { CONFIGURATIONS, RUNTIMES } from "../../shared/store/records/nodes.ts";
import { RUN_TOTALS, RUNS } from "../../shared/store/redis/run-keys.ts";
import { DUE_KEY } from "../../shared/store/due-set.ts";
import { chefClient, chefKeyPair } from "../support/chef.ts";
import { scratch, writeTree } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { awaiting, statesOf } from "../support/steps.ts";
import { until } from "../support/until.ts";
import { commandsDuring } from "./support.ts";

let fleet: Fleet;
let facts: string;
beforeAll(async () => {
  fleet = await Fleet.start({ controllerArgs: ["--allow-node-edits", "--collect-every", "1s"] });
  facts = writeTree(join(fleet.directory, "facts.d"), { "empty.json": "{}" });
  await Promise.all([fleet.addAgent("a", ["-D", "canary", "--facts-dir", facts]), fleet.addAgent("b")]);
});
afterAll(() => fleet.stop());

const configure = (name: string, body: object) => fleet.api("PUT", `/nodes/${name}/configuration`, body);
const configurationOf = (name: string) => fleet.api("GET", `/nodes/${name}/configuration`);

function patching(name: string, patch: object, before = "true", extra = "") {
  return `exec { '${name}': command => '${before}; cat > "$MOSA_NODE_PATCH"', stdin => '${JSON.stringify(patch)}', ${extra} }`;
}

test("the run list and normal attributes feed a run, which regenerates all of runtime", async () => {
  const directory = scratch();
  const marker = (name: string) => `class ${name} { file { '${directory}/${name}': content => '' } }`;
  await fleet.assign(`${["x", "y", "z", "role::x"].map(marker).join("\n")}
    class web($port = 80, $tls = false, $user = 'www') { file { '${directory}/web': content => "$port $tls $user" } }
    node default { class { 'web': user => 'app' } }`);
  const run_list = ["x", "recipe[y]", "recipe[z::default]", "role[x]"];
  await fleet.api("PUT", "/nodes/a", {
    run_list,
    normal: { web: { port: 8080, user: "lost" } },
    automatic: { old: 1 },
    default: { old: {} },
  });

  expect(await fleet.run("a")).toMatchObject({ state: "changed" });
  expect(["x", "y", "z", "role::x"].filter((name) => !existsSync(join(directory, name)))).toEqual([]);
  expect(readFileSync(join(directory, "web"), "utf8")).toBe("8080 false app");
  const runtime = await fleet.api("GET", "/nodes/a/runtime");
  expect(runtime.default).toEqual({ web: { port: 80, tls: false, user: "www" } });
  expect(runtime.override).toEqual({ web: { user: "app" } });
  expect(runtime.automatic).toMatchObject({ classes: expect.arrayContaining(["linux", "canary"]) });
  expect(runtime.automatic).not.toHaveProperty("old");
  await configure("a", {});
});

test("a resident agent's time moves on, and a removed custom fact is gone from the next run", async () => {
  const seen = join(scratch(), "seen");
  await fleet.assign(`node default {
    file { '${seen}': content => "\${facts.rack ?? 'none'} \${'canary' in $facts.classes} \${facts.time.unix}" }
  }`);
  const look = async (node: string) => {
    await fleet.run(node);
    return readFileSync(seen, "utf8").split(" ");
  };
  writeFileSync(join(facts, "rack.yaml"), "rack: b4\n");
  const [rack, isCanary, time] = await look("a");
  expect([rack, isCanary]).toEqual(["b4", "true"]);
  expect((await fleet.api("GET", "/v1/nodes?select=facts.rack=b4")).items).toMatchObject([{ name: "a" }]);

  rmSync(join(facts, "rack.yaml"));
  await until("the next second", () => Date.now() / 1000 > Number(time) + 1);
  const [rackLater, , timeLater] = await look("a");
  expect(rackLater).toBe("none");
  expect(Number(timeLater)).toBeGreaterThan(Number(time));
  expect((await fleet.api("GET", "/nodes/a/runtime")).automatic).not.toHaveProperty("rack");
  expect((await look("b"))[1]).toBe("false");
});

test("with 1 MB of facts, neither 'node show' nor a run reads runtime, and a clean run writes runtime alone", async () => {
  writeFileSync(join(facts, "large.json"), JSON.stringify({ large: "x".repeat(1_000_000) }));
  await fleet.assign(`node default { ${patching("same", { run_list: [], normal: { absent: null } })} }`);
  await fleet.run("a");
  expect((await fleet.api("GET", "/nodes/a")).automatic.large).toHaveLength(1_000_000);

  const commands = await commandsDuring(fleet.store, async () => {
    const { stdout } = await fleet.mosa(["node", "show", "a"]);
    expect(stdout).toBe("name: a\nchef_environment: _default\nrun_list: []\nnormal: {}\n");
    await fleet.api("GET", "/v1/nodes");
    expect(await fleet.run("a")).toMatchObject({ state: "changed" });
  });
  expect(commands.filter((command) => command.endsWith(RUNTIMES.key))).toEqual([`hset ${RUNTIMES.key}`]);
  expect(commands).toContain(`hget ${CONFIGURATIONS.key}`);
  expect(commands).not.toContain(`hset ${CONFIGURATIONS.key}`);
  rmSync(join(facts, "large.json"));
});

test("a role that an operator adds during a run stays, while the run's steps change the same list", async () => {
  const directory = scratch();
  await fleet.assign(`class app { } class bootstrap {
    ${patching("first", { run_list: ["app", "brief"] }, `touch ${directory}/started; ${awaiting(`${directory}/go`)}`)}
    ${patching("second", { run_list: ["app"], normal: { ready: true } }, "true", "depends => exec['first']")}
  } node default { }`);
  await configure("a", { run_list: ["bootstrap"] });
  const id = await fleet.queue("a");
  await until("the step has started", () => existsSync(`${directory}/started`));
  expect(await fleet.mosa(["node", "run-list", "add", "a", "role[web]"])).toMatchObject({ code: 0 });
  writeFileSync(`${directory}/go`, "");

  expect(await fleet.ended(id)).toMatchObject({ state: "changed" });
  expect(await configurationOf("a")).toMatchObject({
    run_list: ["role[web]", "recipe[app]"],
    normal: { ready: true },
  });
  expect((await fleet.api("GET", "/v1/audit?limit=1")).items).toMatchObject([
    { by: "node:a", action: "node.edit", detail: expect.stringContaining(id) },
  ]);
  await configure("a", {});
});

test("a patch that is invalid or not allowed fails its step, and the others apply", async () => {
  const strict = await fleet.addController();
  await fleet.addAgent("strict", ["--server", strict.url]);
  const patches = {
    invalid: { run_list: 1 },
    guarded: { chef_environment: "prod" },
    free: { normal: { seen: true } },
  };
  await fleet.assign(
    `node default { ${Object.entries(patches)
      .map(([name, patch]) => patching(name, patch))
      .join("\n")} exec { 'later': command => 'true', depends => exec['guarded'] } }`,
  );
  const run = await fleet.run("strict");
  expect(Object.values(statesOf(run))).toEqual(["failed", "failed", "changed", "skipped"]);
  expect(run.steps[0].reason).toContain("Field 'run_list' is not a valid run list");
  expect(run.steps[1].reason).toContain("--allow-node-edits");
  expect(await configurationOf("strict")).toMatchObject({
    chef_environment: "_default",
    normal: { seen: true },
  });

  await fleet.mosa(["node", "revoke", "strict"]);
  await until("the agent is turned away", () =>
    /revoked|credential/.test(fleet.agents.get("strict")!.output),
  );
  expect(await fleet.api("GET", "/v1/nodes/strict")).toMatchObject({ connected: false, state: "failing" });
  expect(await fleet.mosa(["node", "revoke", "strict"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No agent is enrolled"),
  });
  await strict.service.stop();
});

test("of 1,000 edits that race with runs and with old clients' saves, none is lost", async () => {
  // On a, each run and each save changes the configuration. On b, none does.
  const dirty = `exec { 'dirty': command => 'echo "{\\"normal\\":{\\"ran\\":$$}}" > "$MOSA_NODE_PATCH"' }`;
  await fleet.assign(`node 'a' { ${dirty} } node 'b' { ${patching("clean", { normal: {} })} }`, ["a", "b"]);
  const [keys, client] = [chefKeyPair(), new NodeClient({ url: fleet.url, token: fleet.token })];
  const tagsBy = (operator: number) => Array.from({ length: 250 }, (_, index) => `${operator}-${index}`);
  let edits = 0;
  const operators = ["a", "a", "b", "b"].map(async (node, operator) => {
    for (const tag of tagsBy(operator)) {
      await changeNode(client, node, { apply: (now) => addTags(now, [tag]) });
      edits++;
    }
  });
  const moreEdits = async (count: number) => {
    const goal = Math.min(edits + count, 1000);
    await until("more edits are made", () => edits >= goal);
  };
  const runs = ["a", "b"].map(async (name) => {
    for (; ; await moreEdits(80)) {
      expect(await fleet.run(name)).toMatchObject({ state: "changed" });
      if (edits === 1000) return;
    }
  });
  const saves = ["a", "b"].map(async (name) => {
    const own = await chefClient(fleet, { name, role: "node" }, keys);
    for (let round = 0; ; round++) {
      const { body: node } = await own("GET", `/nodes/${name}`);
      // Its copy is out of date by the time that it saves.
      await moreEdits(30);
      const normal = name === "a" ? { ...node.normal, saved: round } : node.normal;
      expect((await own("PUT", `/nodes/${name}`, { ...node, normal, automatic: { round } })).status).toBe(
        200,
      );
      if (edits === 1000) return round;
    }
  });
  const [rounds] = await Promise.all([Promise.all(saves), ...runs, ...operators]);
  expect(Math.min(...rounds)).toBeGreaterThan(2);

  const [a, b] = await Promise.all([configurationOf("a"), configurationOf("b")]);
  expect({ ...a.normal, tags: a.normal.tags.sort() }).toEqual({
    tags: [0, 1].flatMap(tagsBy).sort(),
    ran: expect.any(Number),
    saved: rounds[0],
  });
  expect({ ...b.normal, tags: b.normal.tags.sort() }).toEqual({ tags: [2, 3].flatMap(tagsBy).sort() });
  const log = await client.list<{ by: string }>("/v1/audit");
  expect([log.some(({ by }) => by === "node:a"), log.some(({ by }) => by === "node:b")]).toEqual([
    true,
    false,
  ]);
}, 300_000);

test("nodes() lists a load balancer's back ends, as they are when its run is evaluated", async () => {
  const backends = join(scratch(), "backends");
  await fleet.assign(`node 'b' {
    file { '${backends}': content => to_json(nodes('tag=web', ['address'], 0)) }
  } node default { }`);
  const listed = async () => {
    expect(await fleet.run("b")).toMatchObject({ reason: null });
    return JSON.parse(readFileSync(backends, "utf8"));
  };
  await Promise.all([
    configure("a", {}),
    configure("b", {}),
    fleet.api("POST", "/nodes/unseen", { normal: { tags: ["web"] } }),
  ]);
  expect(await listed()).toEqual([]);
  await configure("a", { normal: { tags: ["web"] } });
  for (const address of ["192.0.2.1", "192.0.2.2"]) {
    writeFileSync(join(facts, "address.json"), JSON.stringify({ address }));
    await fleet.run("a");
    expect(await listed()).toEqual([{ name: "a", tags: ["web"], facts: { address } }]);
  }
  await configure("a", { chef_environment: "other", normal: { tags: ["web"] } });
  expect(await listed()).toEqual([]);
  await configure("a", {});
});

test("a lock keeps runs off a node, and the list shows it", async () => {
  await fleet.assign("node default { }");
  const { id } = await fleet.run("a");
  expect(await fleet.mosa(["node", "lock", "a", "--reason", "new disk"])).toMatchObject({ code: 0 });
  await expect(fleet.queue("a")).rejects.toThrow("locked by admin: new disk");
  expect((await fleet.mosa(["node", "status", "a"])).stdout).toMatch(
    new RegExp(`^a: locked\n.*${id}, unchanged.*new disk`, "s"),
  );
  expect((await fleet.mosa(["node", "list", "--state", "locked"])).stdout).toMatch(
    /^NAME.*\na +_default +locked +yes +[0-9a-f]{12} +unchanged \S+\n$/,
  );
  await fleet.mosa(["node", "unlock", "a"]);
  expect(await fleet.run("a")).toMatchObject({ state: "unchanged" });
});

test("deleting a node ends its runs, cuts off its agent and leaves none of its records", async () => {
  const directory = scratch();
  const agent = await fleet.addAgent("doomed");
  await fleet.assign(
    `node default { exec { 'wait': command => 'touch ${directory}/started; ${awaiting(`${directory}/go`)}' } }`,
    ["doomed"],
  );
  const ids = [await fleet.queue("doomed"), await fleet.queue("doomed")];
  await until("the step has started", () => existsSync(`${directory}/started`));
  expect((await fleet.api("GET", "/v1/nodes/doomed")).queue).toEqual(ids);

  const totals = () => fleet.store.getMany(RUN_TOTALS, ["converge:interrupted", "converge:cancelled"]);
  expect(await totals()).toEqual([undefined, undefined]);
  await fleet.api("DELETE", "/nodes/doomed");
  expect(await totals()).toEqual([1, 1]);
  writeFileSync(`${directory}/go`, "");
  await until("the agent is turned away", () => /revoked|credential/.test(agent.output));

  const { redis } = fleet.store;
  // The revocation alone stays, to keep the agent from enrolling again.
  await until(
    "its history is collected",
    async () => (await redis.keys("*doomed*")).join() === "mosa:revocation:doomed",
  );
  expect(await fleet.store.getMany(RUNS, ids)).toEqual([undefined, undefined]);
  const keys = await redis.keys("mosa:*");
  const holders = await Promise.all(
    keys.map(async (key) =>
      (await redis.type(key)) === "hash" && (await redis.hexists(key, "doomed")) ? [key] : [],
    ),
  );
  expect(holders.flat()).toEqual([]);
  expect(await redis.zscore(DUE_KEY, "queue:doomed")).toBeNull();
});
