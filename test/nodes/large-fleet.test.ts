import { afterAll, beforeAll, expect, test } from "vitest";
import { newRun } from "../../services/controller/runs/machine.ts";
import { peerFinder } from "../../services/worker/peers.ts";
import { resolveForNode } from "../../services/worker/resolving.ts";
import { compilePolicy } from "../../shared/pipeline/compile.ts";
import { blankConfiguration } from "../../shared/protocol/nodes/configuration.ts";
import { plannedOf } from "../../shared/protocol/run.ts";
import { EVALUATION_QUEUE, runJob } from "../../shared/store/queues.ts";
import { CONFIGURATIONS, NODE_CHANGES } from "../../shared/store/records/nodes.ts";
import { putPart, readPartBytes } from "../../shared/store/records/parts.ts";
import { readPolicy, readRevision } from "../../shared/store/records/revisions.ts";
import { RUNS } from "../../shared/store/redis/run-keys.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { commandsDuring, putNode } from "./support.ts";

const NODES = Array.from({ length: 1000 }, (_, index) => ({
  given: {
    name: `n${String(index).padStart(3, "0")}`,
    run_list: index % 3 === 0 ? ["recipe[extra]"] : [],
    normal: { tags: index % 250 === 0 ? ["db"] : [], ...(index % 2 === 0 && { web: { port: index } }) },
  },
  facts: {
    classes: [`hr0${index % 7}`],
    time: { unix: index },
    ip: `ip-${index}`,
    ...(index % 5 === 0 && { rack: index }),
  },
}));

let fleet: Fleet;
let stored: ReturnType<typeof putNode>[];
beforeAll(async () => {
  fleet = await Fleet.start();
  stored = await fleet.store.update((transaction) =>
    NODES.map(({ given, facts }) => putNode(fleet.database.content, transaction, given, facts)),
  );
});
afterAll(() => fleet.stop());

test("a thousand evaluations of different nodes in one worker give the plans of a thousand fresh ones", async () => {
  const { store, content, jobs } = fleet.database;
  const manifest = `
    class web($port = 80) { exec { "serve $port": command => "echo \${facts.rack ?? 'none'} \${facts.time.unix}" } }
    class extra { include 'web' exec { 'extra': command => "echo \${node.name}", depends => class['web'] } }
    node default {
      if 'hr03' in $facts.classes { include 'extra' } else { include 'web' }
      exec { 'peers': command => 'cat', stdin => to_json(nodes('tag=db', ['ip'])) }
    }`;
  const revision = await fleet.push(manifest);
  const runs = await store.update((transaction) =>
    stored.map(({ configuration, snapshot }) => {
      const node = configuration.name;
      const queued = newRun(
        { id: node, node, by: "test", task: { kind: "dry-run" }, timeoutMs: 1e6, bulk: false },
        "_default",
        0,
      );
      const run = {
        ...queued,
        state: "evaluating",
        round: 1,
        revision,
        snapshot,
        configuration: putPart(content, transaction, node, configuration),
      } as const;
      transaction.put(RUNS, run.id, run);
      return run;
    }),
  );
  await jobs.addAll(EVALUATION_QUEUE, runs.map(runJob));

  const policy = await readPolicy(content, await readRevision(store, revision));
  const peers = [0, 250, 500, 750].map((index) => ({
    name: NODES[index]!.given.name,
    tags: ["db"],
    facts: { ip: `ip-${index}` },
  }));
  const fresh = new Map<string, string>();
  // Backwards, so that nothing that an evaluation might leave behind could be the same here and there.
  for (const [index, { configuration }] of [...stored.entries()].reverse()) {
    const { facts } = NODES[index]!;
    const snapshot = { facts, owed: [], observations: new Map() };
    const { catalog } = await resolveForNode(
      await compilePolicy(policy),
      { configuration, snapshot },
      async () => peers,
    );
    const planned = catalog.ok ? catalog.value.plan(snapshot) : catalog;
    if (!planned.ok) throw new Error(planned.diagnostics[0]?.message);
    fresh.set(configuration.name, JSON.stringify(planned.value.plan));
  }

  for (const { id, node } of runs) {
    const run = await until(`${id} is evaluated`, () =>
      store.get(RUNS, id).then((found) => found?.evaluation && found),
    );
    expect((await readPartBytes(content, node, plannedOf(run)!.plan)).toString()).toBe(fresh.get(node));
  }
});

test("pages list each node once, and a page does not read every configuration", async () => {
  const pages = async (query: string) => {
    const names: string[] = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await fleet.api("GET", `/v1/nodes?${query}&cursor=${cursor}`);
      names.push(...page.items.map(({ name }: { name: string }) => name));
      cursor = page.next;
    }
    return names;
  };
  expect(await pages("limit=250")).toEqual(NODES.map(({ given }) => given.name));
  const wanted = NODES.filter((_, index) => index % 15 === 0).map(({ given }) => given.name);
  expect(await pages("limit=30&select=facts.rack=*,run_list=recipe[extra]&state=unknown")).toEqual(wanted);
  const commands = await commandsDuring(fleet.store, () => fleet.api("GET", "/v1/nodes?cursor=n500"));
  expect(commands.filter((command) => command.endsWith(CONFIGURATIONS.key))).toEqual([]);
});

test("nodes() reads again only the nodes that changed, and is never behind", async () => {
  const { store } = fleet;
  const findPeers = peerFinder(fleet.database.inventory);
  const ask = async (path = "ip") =>
    (await findPeers({ selector: "tag=db,env=_default", facts: [path] })).map(({ facts }) => facts);
  const partsRead = async (work: () => Promise<unknown>) =>
    new Set((await commandsDuring(store, work)).filter((command) => command.startsWith("hget mosa:parts:")));
  expect(await ask()).toHaveLength(4);
  expect(await partsRead(() => Promise.all(Array.from({ length: 1000 }, () => ask())))).toEqual(new Set());

  await store.update((transaction) =>
    putNode(fleet.database.content, transaction, NODES[0]!.given, { ip: "moved", time: { unix: 7 } }),
  );
  await fleet.api("DELETE", "/nodes/n500");
  await fleet.api("PUT", "/nodes/n750/configuration", {});
  const read = await partsRead(async () => expect(await ask()).toEqual([{ ip: "moved" }, { ip: "ip-250" }]));
  expect(read).toEqual(new Set(["hget mosa:parts:n000"]));
  expect(await ask("time.unix")).toEqual([{ time: { unix: 7 } }, { time: { unix: 250 } }]);
});

test("a view that the feed has left behind, or whose refresh failed, catches up", async () => {
  const { store } = fleet;
  const { inventory } = fleet.database;
  let fails = false;
  const view = inventory.view(async (names) => {
    if (fails) throw new Error("no Redis");
    return (await inventory.nodes()).filter(
      ({ name }) => name.startsWith("late") && (names?.has(name) ?? true),
    );
  });
  const add = (name: string) =>
    store.update((transaction) => transaction.put(CONFIGURATIONS, name, blankConfiguration(name)));
  expect(await view.current()).toEqual([]);

  await Promise.all([add("late-1"), add("late-2")]);
  await store.redis.xtrim(NODE_CHANGES, "MAXLEN", 1);
  expect(await view.current()).toHaveLength(2);
  await add("late-3");
  fails = true;
  await expect(view.current()).rejects.toThrow("no Redis");
  fails = false;
  expect(await view.current()).toHaveLength(3);

  const racing = Array.from({ length: 50 }, async (_, index) => {
    await add(`late-race-${index}`);
    return (await view.current()).some(({ name }) => name === `late-race-${index}`);
  });
  expect(await Promise.all(racing)).not.toContain(false);
});
