import { existsSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { charge } from "../../services/controller/revisions/quota.ts";
import { DAY } from "../../shared/protocol/duration.ts";
import { MIB } from "../../shared/protocol/limits.ts";
import { NODES } from "../../shared/store/records/nodes.ts";
import { PUSH_USAGE, REVISION_HISTORIES } from "../../shared/store/records/revision-histories.ts";
import { REVISIONS } from "../../shared/store/records/revisions.ts";
import { ENVIRONMENT, NODE, ROUTES } from "../security/route-table.ts";
import { createToken } from "../security/support.ts";
import { Fleet } from "../support/fleet.ts";
import { addAgentsIn } from "./environments.ts";

let fleet: Fleet;
let token: string;
beforeAll(async () => {
  fleet = await Fleet.start();
  await addAgentsIn(fleet, ENVIRONMENT, [NODE]);
  token = await createToken(fleet, { name: "ci", role: "previewer" });
});
afterAll(() => fleet.stop());

const commitOf = (digit: string) => ({
  id: digit.repeat(40),
  author: "Ada",
  subject: "Greet",
  directory: ".",
  dirty: false,
});

function push(source: string, as: string, commit?: object) {
  const body = { environment: ENVIRONMENT, files: [{ path: "site.ms", base64: btoa(source) }], commit };
  return fleet.request("POST", "/v1/revisions", body, { token: as });
}

async function rollOut(revision: string) {
  const { id } = await fleet.api("POST", "/v1/rollouts", { revision });
  return fleet.api("GET", `/v1/rollouts/${id}?waitMs=60000`);
}

const view = (revision: string) => fleet.api("GET", `/v1/revisions/${revision}`);

test("a previewer pushes and previews, and no route lets it make a node do anything", async () => {
  await rollOut(await fleet.push("node default { }", ENVIRONMENT));
  const rollout = await rollOut(await fleet.push("node default { exec { 'false': } }", ENVIRONMENT));
  await fleet.api("POST", "/v1/schedules", ROUTES["POST /v1/schedules"]!.body);
  await fleet.api("POST", "/v1/schedules/fortress-schedules/pause", {});
  const lists = ["runs", "rollouts", "schedules", "audit", "secrets", "tokens"].map((name) => `/v1/${name}`);
  const state = () =>
    Promise.all([
      fleet.store.get(NODES, NODE),
      ...[...lists, `/nodes/${NODE}`].map((path) => fleet.api("GET", path)),
    ]);
  const before = await state();

  const marker = join(fleet.directory, "marker");
  const policy = fleet.policy(
    `node default { exec { 'touch ${marker}': unless => 'touch ${marker}; false' } }`,
  );
  const { stdout } = await fleet.mosa(["preview", policy, "--env", ENVIRONMENT, "--json"], {
    env: { MOSA_TOKEN: token },
  });
  const preview = JSON.parse(stdout);
  expect(preview).toMatchObject({ state: "done", by: "ci", tally: { "may-change": 1 } });

  const ids = {
    revisions: preview.revision,
    previews: preview.id,
    rollouts: rollout.id,
    runs: rollout.nodes[0].run,
  };
  const admitted: string[] = [];
  for (const [route, { body, query = "" }] of Object.entries(ROUTES)) {
    const [methods, url] = route.split(" ");
    const path = url
      .replace(/(\w+)\/:id/, (_, kind) => `${kind}/${ids[kind]}`)
      .replace("nodes/:name", `nodes/${NODE}`)
      .replace(":environment", ENVIRONMENT)
      .replace(/:\w+/, "fortress-schedules");
    for (const method of methods.split("|")) {
      const given = typeof body === "function" ? body(ids) : body;
      const { status } = await fleet.request(method, `${path}?${query}`, given, { token });
      if (method !== "GET" && status !== 403 && status !== 405) admitted.push(route);
    }
  }
  expect(admitted).toEqual([
    "POST /v1/revisions",
    "POST /v1/runs/:id/replay",
    "POST /v1/previews",
    "POST /v1/drift",
    "POST /v1/previews/:id/cancel",
    "POST /v1/rollouts/:id/rollback-preview",
  ]);
  expect(await state()).toEqual(before);
  // The node's next run asks none of the pushed guards either.
  await fleet.run(NODE, { dryRun: true });
  expect(existsSync(marker)).toBe(false);
});

test("a push that is too large, or of unknown length, is refused before it is read", async () => {
  const statusWith = (headers: Record<string, string | number>) =>
    new Promise((resolve, reject) => {
      const all = { ...headers, authorization: `Bearer ${token}`, "content-type": "application/json" };
      const outgoing = request(
        `${fleet.url}/v1/revisions`,
        { method: "POST", headers: all },
        ({ statusCode }) => {
          resolve(statusCode);
          outgoing.destroy();
        },
      );
      outgoing.on("error", reject).flushHeaders();
    });
  expect(await statusWith({ "content-length": 32 * MIB + 1 })).toBe(413);
  expect(await statusWith({ "transfer-encoding": "chunked" })).toBe(411);
  const policy = fleet.policy({ "site.ms": "", large: new Uint8Array(25 * MIB) });
  expect(await fleet.mosa(["preview", policy], { env: { MOSA_TOKEN: token } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("over a previewer's limit of 32 MiB"),
  });
});

test("what pushes share counts once, small ones count too, and expired ones do not", () => {
  const sizes = (entries: Record<string, number>) => new Map(Object.entries(entries));
  const usage = charge({}, sizes({ shared: 100 * MIB, a: 1 }), 0, DAY);
  expect(usage.a.bytes).toBe(4096);
  expect(Object.keys(charge(usage, sizes({ shared: 100 * MIB, b: 1 }), 1, DAY))).toEqual([
    "shared",
    "a",
    "b",
  ]);
  expect(() => charge(usage, sizes({ other: 28 * MIB }), DAY / 2, 2 * DAY)).toThrow(
    "The oldest expires in 12h.",
  );
  expect(Object.keys(charge(usage, sizes({ other: 28 * MIB }), DAY, 2 * DAY))).toEqual(["other"]);
});

test("pushes at the same moment cannot pass a token's limit together, and bind no other token", async () => {
  const greedy = await createToken(fleet, { name: "greedy", role: "previewer" });
  // Room for three pushes, each of a small file and its revision.
  const earlier = { bytes: 128 * MIB - 6 * 4096, expiresAt: Date.now() + DAY };
  await fleet.store.update((transaction) => transaction.put(PUSH_USAGE, "greedy", { earlier }));
  const before = (await fleet.store.ids(REVISIONS)).length;
  const answers = await Promise.all(Array.from({ length: 6 }, (_, index) => push(`# ${index}`, greedy)));
  expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 200, 200, 429, 429, 429]);
  expect(await fleet.store.ids(REVISIONS)).toHaveLength(before + 3);
  expect((await push("# another token's", token)).status).toBe(200);
});

test("a push expires after a day, and no preview prolongs it", async () => {
  const { revision } = (await push("# expiring", token)).body;
  const { pushedAt, expiresAt } = await view(revision);
  expect(Date.parse(expiresAt) - Date.parse(pushedAt)).toBe(DAY);
  expect((await fleet.api("POST", "/v1/previews", { revision })).expiresAt).toBe(expiresAt);

  const history = (await fleet.store.get(REVISION_HISTORIES, revision))!;
  await fleet.store.update((transaction) =>
    transaction.put(REVISION_HISTORIES, revision, { ...history, expiresAt: 1 }),
  );
  for (const route of ["/v1/previews", "/v1/rollouts"])
    expect((await fleet.request("POST", route, { revision })).body.error[0]).toContain("has expired");
  expect(JSON.stringify(await fleet.api("GET", "/v1/revisions"))).not.toContain(revision);
  await push("# expiring", token);
  expect((await fleet.request("POST", "/v1/previews", { revision })).status).toBe(200);
});

test("an operator's push or rollout makes a previewer's revision last", async () => {
  const pushed = (await push("# merged", token)).body.revision;
  await push("# merged", fleet.token);
  const rolledOut = (await push("node default { } # approved", token)).body.revision;
  const { stderr } = await fleet.mosa(["rollout", "start", "--revision", rolledOut, "--yes"]);
  expect(stderr).toContain("Only a previewer has pushed revision");
  expect([await view(pushed), await view(rolledOut)]).toMatchObject([
    { expiresAt: null },
    { expiresAt: null },
  ]);
});

test("a previewer can neither expire an operator's revision nor change the commit that it names", async () => {
  const source = "node default { } # released";
  const { revision } = (await push(source, fleet.token, commitOf("a"))).body;
  for (const digit of "0123456789bc") await push(source, token, commitOf(digit));
  const shown = await view(revision);
  expect(shown).toMatchObject({ expiresAt: null, by: "admin", commit: commitOf("a") });
  expect(shown.pushes).toHaveLength(11);

  const preview = (await fleet.request("POST", "/v1/previews", { revision }, { token })).body;
  expect(preview.commit).toEqual(commitOf("c"));
  const { id, commit } = await fleet.api("POST", "/v1/rollouts", { revision, preview: preview.id });
  expect(commit).toEqual(commitOf("a"));
  expect((await fleet.api("GET", `/v1/rollouts/${id}/preview`)).commit).toEqual(commitOf("a"));
});
