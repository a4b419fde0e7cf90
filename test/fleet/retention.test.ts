import { afterAll, beforeAll, expect, test } from "vitest";
import { REVISIONS } from "../../shared/store/records/revisions.ts";
import { partsOf, POLICY_FILES } from "../../shared/store/content.ts";
import { RETENTION_CANDIDATES } from "../../shared/store/retention.ts";
import { keyOf } from "../../shared/store/table.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({
    agents: ["a", "b"],
    controllerArgs: ["--keep-runs", "3", "--collect-every", "20ms"],
  });
});
afterAll(() => fleet.stop());

const collected = () =>
  until("retention has caught up", async () => !(await fleet.store.redis.exists(RETENTION_CANDIDATES)));
const runsOf = async (node: string): Promise<string[]> =>
  (await fleet.api("GET", `/v1/runs?node=${node}`)).items.map(({ id }: { id: string }) => id);

test("the last runs stay whole, and older ones go with their parts, revisions and files", async () => {
  const directory = scratch();
  const idle = await fleet.assign("node default { }", ["b"]);
  const history: { id: string; revision: string }[] = [];
  const converge = async (times: number) => {
    for (let count = 0; count < times; count++) {
      const version = history.length;
      await fleet.assign(
        `node default { file { '${directory}/f': content => '${version}' } exec { 'echo ${version}': } }`,
        ["a"],
      );
      history.unshift(await fleet.run("a"));
    }
    await collected();
    await until("old revisions are gone", async () => (await fleet.store.all(REVISIONS)).size === 4);
    const { redis } = fleet.store;
    return {
      blobs: await redis.hlen(keyOf(POLICY_FILES)),
      parts: await redis.hlen(keyOf(partsOf("a"))),
      results: (await redis.keys("mosa:results:*")).length,
    };
  };

  const early = await converge(5);
  const late = await converge(10);
  expect(late).toMatchObject({ blobs: early.blobs, results: 3 });
  // The part that holds the time is shared by runs within one second.
  expect(late.parts).toBeLessThanOrEqual(early.parts + 3);

  const kept = history.slice(0, 3);
  expect(await runsOf("a")).toEqual(kept.map(({ id }) => id));
  expect(new Set((await fleet.store.all(REVISIONS)).keys())).toEqual(
    new Set([idle, ...kept.map(({ revision }) => revision)]),
  );
  for (const { id } of kept) expect((await fleet.mosa(["runs", "replay", id])).code).toBe(0);
  expect((await fleet.request("GET", `/v1/runs/${history[3]!.id}`)).status).toBe(404);
  expect((await fleet.run("b")).state).toBe("unchanged");
});

test("a halted rollout keeps its runs and the revision to go back to", async () => {
  await fleet.assign("node default { exec { 'echo before': } }", ["b"]);
  const broken = fleet.policy("node default { exec { 'false': } }");
  const rollout = JSON.parse(
    (await fleet.mosa(["rollout", "start", broken, "--select", "name=b", "--yes", "--json"])).stdout,
  );
  for (let count = 0; count < 5; count++) await fleet.run("b");
  const bait = await fleet.push("node default { exec { 'unused': } }");
  await until("an unused revision has been collected", async () => !(await fleet.store.get(REVISIONS, bait)));

  expect(await runsOf("b")).toContain(rollout.nodes[0].run);
  expect((await fleet.mosa(["rollout", "rollback", rollout.id])).code).toBe(0);
  expect((await fleet.run("b")).steps).toMatchObject([{ output: "before\n" }]);
});

test("a deleted node leaves nothing that lasts", async () => {
  await fleet.agents.get("a")!.stop();
  await fleet.api("DELETE", "/nodes/a");
  await collected();
  const { redis } = fleet.store;
  for (const key of await redis.keys("mosa:*:a")) expect(await redis.pttl(key), key).toBeGreaterThan(0);
  expect(
    (await fleet.api("GET", "/v1/runs")).items.filter(({ node }: { node: string }) => node === "a"),
  ).toEqual([]);
});
