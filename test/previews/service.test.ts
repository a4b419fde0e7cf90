import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { HOUR } from "../../shared/protocol/duration.ts";
import { type Preview, PREVIEWS } from "../../shared/store/records/previews.ts";
import { readRevision } from "../../shared/store/records/revisions.ts";
import { POLICY_FILES } from "../../shared/store/content.ts";
import { DUE_KEY, markDue } from "../../shared/store/due-set.ts";
import { keyOf } from "../../shared/store/table.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { storeNodes } from "./stored-fleet.ts";

let fleet: Fleet;

async function start(site: string, environment?: string, options = {}): Promise<string> {
  const revision = await fleet.push(site, environment);
  return (await fleet.api("POST", "/v1/previews", { revision, ...options })).id;
}

function ended(id: string) {
  return until(`preview ${id} ends`, async () => {
    const view = await fleet.api("GET", `/v1/previews/${id}?waitMs=5000`);
    return ["done", "failed"].includes(view.state) && view;
  });
}

/** Changes a preview's record, and makes it due. */
function amend(id: string, fields: Partial<Preview>) {
  return fleet.store.update(async (transaction) => {
    const row = await fleet.store.read(PREVIEWS, id);
    markDue(transaction.replace(row, { ...row.value!, ...fields }), "preview", id);
  });
}

beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["real"] });
  await storeNodes(fleet.database, "large", 320);
});
afterAll(() => fleet.stop());

test("a node with no snapshot is unknown, unless the policy cannot even be read", async () => {
  await fleet.api("POST", "/nodes", { name: "new" });
  expect((await ended(await start("node default {}"))).groups).toMatchObject([
    { outcome: "unchanged", nodes: ["real"] },
    { outcome: "unknown", nodes: ["new"] },
  ]);
  expect((await ended(await start("node default { file }"))).groups).toMatchObject([
    { outcome: "error", nodes: ["new", "real"], diagnostics: [{ code: "syntax" }] },
  ]);
});

test("a warning is given once, and a live preview keeps its own observations", async () => {
  const id = await start(`node default { warn('mind') file { '${fleet.directory}/absent': } }`, undefined, {
    live: true,
  });
  expect(await ended(id)).toMatchObject({ warnings: [{ message: "mind" }], tally: { changed: 1 } });

  // The node gets a snapshot without that file, and the batch is evaluated again.
  await fleet.assign(`node default { file { '${fleet.directory}/other': } }`);
  await fleet.run("real");
  await fleet.store.redis.del(`mosa:preview-verdicts:${id}`, `mosa:preview-findings:${id}`);
  await amend(id, { state: "evaluating", evaluated: 0 });
  expect((await ended(id)).tally).toMatchObject({ changed: 1, "may-change": 0 });
});

test("a secret that is missing or not allowed is the node's error, and a new version may change it", async () => {
  const site = `node default { file { '${join(fleet.directory, "key")}': content => secret('key'), } }`;
  const preview = async (options = {}) =>
    (await ended(await start(site, undefined, { select: "name=real", ...options }))).groups[0];
  const set = (value: string, select: string) =>
    fleet.mosa(["secret", "set", "key", "--select", select], { stdin: value });

  expect((await preview()).diagnostics[0].message).toContain("The secret 'key' was not set");
  await set("first value", "name=new");
  expect((await preview()).diagnostics[0].message).toContain("does not allow this node");
  await set("first value", "name=real");
  await fleet.assign(site);
  await fleet.run("real");
  expect((await preview()).outcome).toBe("unchanged");
  await set("second value", "name=real");
  expect((await preview()).outcome).toBe("may-change");
  const live = await preview({ live: true });
  expect(live.outcome).toBe("changed");
  expect(JSON.stringify(live)).not.toContain("second value");
});

test("a viewer may preview its own environment, but not live", async () => {
  const { token } = await fleet.api("POST", "/v1/tokens", { role: "viewer", environments: ["_default"] });
  const status = async (method: string, path: string, body?: object) =>
    (await fleet.request(method, path, body, { token })).status;
  const [own, other] = [await fleet.push("node default {}"), await fleet.push("node default {}", "large")];
  expect(await status("POST", "/v1/previews", { revision: own })).toBe(200);
  expect(await status("POST", "/v1/previews", { revision: own, live: true })).toBe(403);
  expect(await status("POST", "/v1/previews", { revision: other })).toBe(403);
  const id = await start("node default {}", "large", { select: "name=large-1" });
  expect(await status("GET", `/v1/previews/${id}`)).toBe(403);
  expect((await fleet.api("GET", "/v1/previews")).items[0].id).toBe(id);
  expect(
    JSON.stringify((await fleet.request("GET", "/v1/previews", undefined, { token })).body),
  ).not.toContain(id);
});

test("a preview outlives its worker, its controller and its jobs, and counts each node once", async () => {
  const site = `node default {
    $work = [for $n in range(0, 500): sha256("$n")]
    exec { "echo \${node.name} \${facts.index % 2}": }
  }`;
  const evaluated = async () => (await fleet.store.get(PREVIEWS, id))!.evaluated;
  const id = await start(site, "large");
  while ((await evaluated()) === 0) await setTimeout(2);
  await Promise.all([fleet.workers[0]!.stop("SIGKILL"), fleet.controller.stop("SIGKILL")]);
  expect(await evaluated()).toBeLessThan(320);
  await fleet.store.redis.del(await fleet.store.redis.keys("mosa:queue:previews:*"));

  fleet.workers[0]!.start();
  fleet.controller.start();
  const view = await ended(id);
  expect(view).toMatchObject({ state: "done", evaluated: 320, tally: { changed: 320 } });
  expect(view.groups.map((group) => [group.steps[0].name, new Set(group.nodes).size])).toEqual([
    ["echo ${node.name} 0", 160],
    ["echo ${node.name} 1", 160],
  ]);
});

test("a preview whose policy cannot be read fails at once", async () => {
  const revision = await fleet.push("node default { exec { 'lost': } }");
  await fleet.store.redis.hdel(
    keyOf(POLICY_FILES),
    (await readRevision(fleet.store, revision)).files["site.ms"]!,
  );
  const view = await ended((await fleet.api("POST", "/v1/previews", { revision })).id);
  expect(view).toMatchObject({ state: "failed", reason: expect.stringContaining("is not stored") });
});

test("a preview that no worker takes fails, and in the end leaves nothing behind", async () => {
  await fleet.workers[0]!.stop();
  const id = await start("node default {}");
  await amend(id, { progressedAt: fleet.store.now() - HOUR });
  expect(await ended(id)).toMatchObject({ state: "failed", reason: expect.stringContaining("No worker") });

  await amend(id, { expiresAt: 0 });
  await until(
    "it has expired",
    async () => (await fleet.request("GET", `/v1/previews/${id}`)).status === 404,
  );
  expect(await fleet.store.redis.keys(`mosa:preview*${id}`)).toEqual([]);
  expect(await fleet.store.redis.zscore(DUE_KEY, `preview:${id}`)).toBeNull();
});
