import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { file, KEEPS, PrunedSite, PRUNES, reasons } from "../fleet/pruned-site.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ controllerArgs: ["--patience", "1s"] });
});
afterAll(() => fleet.stop());

const startSite = (name: string, count?: number) => PrunedSite.start(fleet, name, count);

test("a first rollout that prunes is taken back whole, as its dry run says, and that replays", async () => {
  const site = await startSite("first", 2);
  writeFileSync(site.at("old"), "from before\n");
  writeFileSync(site.at("right"), "right\n");
  const { id } = await site.apply(file("old") + file("right") + file("d/new", "new", "parents => true"));

  const dry = await site.mosa("rollout", "rollback", id, "--dry-run");
  expect(dry.text).toMatch(/^Back to an empty revision[^]*-new/);
  expect(dry.text).not.toMatch(/No longer managed|left as they are/);
  expect(site.list()).toEqual(["d", "old", "right"]);

  const rollout = await site.act(id, "rollback");
  expect(rollout).toMatchObject({ state: "rolled_back", notUndone: [] });
  expect([site.list(), site.read("old"), site.list("first-2")]).toEqual([
    ["old", "right"],
    "from before\n",
    [],
  ]);
  const { run } = rollout.nodes[0];
  expect(await fleet.api("POST", `/v1/runs/${run}/replay`)).toMatchObject({ same: true, steps: 3 });
  await site.mosa("runs", "replay", run, "--export", site.path("run.json"));
  expect((await site.mosa("plan", "--replay", site.path("run.json"))).text).toContain("The same plan");
  expect((await fleet.run(site.node)).state).toBe("unchanged");
});

test("an automatic rollback takes back what was added, under an earlier revision with no name", async () => {
  const site = await startSite("automatic");
  await site.apply(file("a", "one") + file("b"), null);
  const options = { health: "false", autoRollback: true, before: "true", after: "true" };
  const rollout = await site.rollOut(file("a", "two") + file("c"), PRUNES, options);
  expect(rollout).toMatchObject({ state: "rolled_back", notUndone: [] });
  expect([site.list(), site.read("a")]).toEqual([["a", "b"], "one\n"]);
});

test("--prune takes back any rollout, spares what was left before it, and lists what stays", async () => {
  const site = await startSite("asked");
  await site.apply(file("a") + file("older"), KEEPS);
  await site.apply(file("a"), KEEPS);
  const added =
    file("new") + file("edited") + `exec { 'once': command => "touch $dir/once", creates => "$dir/once" }`;
  const { id } = await site.apply(file("a") + added, KEEPS);
  appendFileSync(site.at("edited"), "by hand\n");

  expect((await site.mosa("rollout", "rollback", id, "--dry-run")).text).not.toContain("removal");
  expect((await site.mosa("rollout", "rollback", id, "--dry-run", "--prune")).text).toContain(
    "with 2 removals",
  );
  const { code, text } = await site.mosa("rollout", "rollback", id, "--prune");
  expect([code, site.list()]).toEqual([0, ["a", "edited", "older", "once"]]);
  expect(text).toContain(
    "Not undone on asked-1:\n  file /asked-1/edited  file['/asked-1/edited']; somebody else has changed it",
  );
  const { notUndone } = await site.view(id);
  expect(notUndone.map(reasons)).toEqual([["edited: changed", "once: no-undo"]]);
});

test("without --prune, a rollback of a policy that does not prune removes nothing", async () => {
  const site = await startSite("plain");
  await site.apply(file("a"), KEEPS);
  const { id } = await site.apply(file("a") + file("b"), KEEPS);
  const { notUndone } = await site.act(id, "rollback");
  expect(site.list()).toEqual(["a", "b"]);
  expect(notUndone).toEqual([
    { nodes: site.nodes, declarations: [expect.stringContaining("/b")], note: null },
  ]);
});

test("a node that had no revision keeps what its ledger had from elsewhere, and is told what changed of it", async () => {
  const site = await startSite("inherited");
  await site.disconnect();
  const policy = fleet.policy(site.files(file("same") + file("edited") + file("dropped")));
  const state = join(fleet.directory, "state", site.node);
  expect((await site.mosa("apply", policy, "--state", state, "--node", site.node)).code).toBe(0);
  await site.connect();

  const declarations = file("same") + file("edited", "two") + file("new");
  const { sections } = await site.preview(declarations);
  expect(sections[0]!.steps.filter((step) => step.irreversible).map(({ name }) => name)).toEqual([
    expect.stringMatching(/^remove file .*dropped$/),
  ]);
  const { id } = await site.apply(declarations);
  expect((await site.mosa("rollout", "rollback", id, "--dry-run")).text).toContain(
    "1 change, with 1 removal",
  );
  const { notUndone, nodes } = await site.act(id, "rollback");
  expect(site.list()).toEqual(["edited", "same"]);
  expect(notUndone.map(({ declarations }) => declarations)).toEqual(
    ["edited", "dropped"].map((name) => [`file['${site.at(name)}']`]),
  );
  expect(await fleet.api("POST", `/v1/runs/${nodes[0].run}/replay`)).toMatchObject({ same: true });
});

test("what a rollout prunes of older leftovers is marked beforehand, and listed by its rollback", async () => {
  const site = await startSite("leftovers");
  const staying = file("a") + file("b") + file("c");
  await site.apply(staying + file("older"), KEEPS);
  await site.apply(staying + file("newer"), KEEPS);

  const { sections } = await site.preview(staying);
  expect(sections[0]!.steps.map(({ name, irreversible }) => [name.split("/").at(-1), irreversible])).toEqual([
    ["newer", undefined],
    ["older", "it was left behind earlier, so no rollback brings it back"],
  ]);
  const { id } = await site.apply(staying);
  const { text } = await site.mosa("rollout", "rollback", id);
  expect(site.list()).toEqual(["a", "b", "c", "newer"]);
  expect(text).toMatch(/Not undone on leftovers-1:\n  file\['.*older'\]\n  These were left behind before/);
});

test("a node that was away is restored when it catches up", async () => {
  const site = await startSite("absent", 2);
  await site.apply(file("a"), "name: before\n");
  const { id } = await site.apply(file("a") + file("b"));
  await site.disconnect("absent-2");
  expect((await site.act(id, "rollback")).state).toBe("rolled_back");
  expect([site.list(), site.list("absent-2")]).toEqual([["a"], ["a", "b"]]);
  await site.connect("absent-2");
  await until("it has caught up", () => site.list("absent-2").join() === "a");
});

test("a rollback that left things in place can be repeated with --prune, once", async () => {
  const site = await startSite("repeated");
  await site.apply(file("a") + file("older"), KEEPS);
  await site.apply(file("a"), KEEPS);
  await site.addNode();
  const { id } = await site.apply(file("a") + file("b"), KEEPS);
  expect((await site.act(id, "rollback")).notUndone).toHaveLength(1);
  expect((await site.mosa("rollout", "rollback", id)).text).toContain("is rolled back");

  expect((await site.mosa("rollout", "rollback", id, "--prune", "--dry-run")).text).toContain("1 removal");
  expect((await site.mosa("rollout", "rollback", id, "--prune")).code).toBe(0);
  expect([site.list(), site.list("repeated-2")]).toEqual([["a", "older"], ["a"]]);
  expect(await site.view(id)).toMatchObject({ state: "rolled_back", takesBack: true, notUndone: [] });
  expect((await site.mosa("rollout", "rollback", id, "--prune")).code).toBe(1);
});

test("so can that of a first rollout, but not once a later rollout has gone to its nodes", async () => {
  const site = await startSite("repeated-first");
  const first = await site.apply(file("a"), KEEPS);
  await site.act(first.id, "rollback");
  expect([(await site.mosa("rollout", "rollback", first.id, "--prune")).code, site.list()]).toEqual([0, []]);

  const second = await site.apply(file("b"), KEEPS);
  await site.act(second.id, "rollback");
  const third = await site.apply(file("b"), KEEPS);
  expect((await site.mosa("rollout", "rollback", second.id, "--prune")).text).toContain(third.id);
  expect(site.list()).toEqual(["b"]);
});

test("the second of two rollbacks goes by how the node stood before its own rollout", async () => {
  const site = await startSite("twice");
  await site.apply(file("a") + file("older"), KEEPS);
  await site.apply(file("a"), KEEPS);
  const first = await site.apply(file("a") + file("b"), KEEPS);
  const second = await site.apply(file("a", "two"), KEEPS);
  await site.act(second.id, "rollback");
  await site.mosa("rollout", "rollback", first.id, "--prune");
  expect(site.list()).toEqual(["a", "older"]);
});

test("a node that had only its environment's revision keeps what its ledger had from elsewhere", async () => {
  const site = await startSite("joined");
  await site.apply(file("a"), KEEPS);
  const node = await site.addNode();
  await site.disconnect(node);
  const policy = fleet.policy(site.files(file("inherited"), KEEPS));
  await site.mosa("apply", policy, "--state", join(fleet.directory, "state", node), "--node", node);
  await site.mosa("node", "lock", node, "--reason", "so that it does not catch up");
  await site.connect(node);
  await site.mosa("node", "unlock", node);

  const { id } = await site.apply(file("a") + file("b"), KEEPS);
  await site.mosa("rollout", "rollback", id, "--prune");
  expect(site.list(node)).toEqual(["a", "inherited"]);
});

test("a lost ledger is named by the rollback that it thwarts, by previews and by the node's status", async () => {
  const site = await startSite("lost");
  await site.apply(file("a"));
  const { id } = await site.apply(file("a") + file("b"));
  await site.disconnect();
  rmSync(join(fleet.directory, "state", site.node, "ledger"), { recursive: true });
  await site.connect();

  const { text } = await site.mosa("rollout", "rollback", id);
  expect(site.list()).toEqual(["a", "b"]);
  expect(text).toContain("Not undone on lost-1:\n  The ledger was lost");
  expect((await site.preview(file("a"))).lostLedger).toEqual([site.node]);
  expect((await site.mosa("node", "status", site.node)).text).toMatch(/ledger +was lost/);
  await site.mosa("node", "forget", site.node, "--all");
  await fleet.run(site.node);
  expect((await site.status()).lostLedger).toBe(null);
});

test("what a rollback has taken back is not previewed as left on the node", async () => {
  const site = await startSite("gone");
  writeFileSync(site.at("right"), "right\n");
  await site.apply(file("a"));
  const { id } = await site.apply(file("a") + file("b") + file("right"));
  await site.act(id, "rollback");
  const { groups } = await site.preview(file("a"));
  expect(groups[0]!.unmanaged).toEqual([`file['${site.at("right")}']`]);
});

test("a deleted file returns without its content leaving the node", async () => {
  const site = await startSite("deleted");
  writeFileSync(site.at("key"), "swordfish\n", { mode: 0o600 });
  const { id, nodes } = await site.apply(`file { "$dir/key": ensure => 'absent' }`);
  const restored = await site.act(id, "rollback");
  expect(site.read("key")).toBe("swordfish\n");
  for (const { run } of [...nodes, ...restored.nodes])
    expect(JSON.stringify(await fleet.api("GET", `/v1/runs/${run}`))).not.toContain("swordfish");
});

test("the preview names a node that a cancelled run has changed since its snapshot", async () => {
  const site = await startSite("cancelled");
  await site.apply(file("a"));
  const revision = await site.push(`${file("a") + file("b")} exec { 'slow': command => 'sleep 60' }`);
  const { id } = await fleet.api("POST", "/v1/rollouts", { revision });
  await until("it has made the file", () => site.read("b"));
  await site.mosa("runs", "cancel", (await site.status()).queue[0]);
  await site.settled(id);

  const { text } = await site.mosa("rollout", "rollback", id, "--dry-run");
  expect(text).toMatch(/may have changed since their snapshots.*: cancelled-1/);
  await site.act(id, "rollback");
  expect([site.list(), (await site.preview(file("a"))).outdated]).toEqual([["a"], []]);
});
