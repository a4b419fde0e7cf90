import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { parseRedisUrl } from "../../shared/store/redis/address.ts";
import { FORMAT, migrate } from "../../shared/store/format.ts";
import { RedisStore } from "../../shared/store/redis/redis-store.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { mosa, ROOT } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { startFleet } from "../support/fleet.ts";
import { startRedis } from "../support/redis.ts";
import { startServer } from "../support/server.ts";
import { Service } from "../support/service.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";

const SAMPLE = `${ROOT}test/fixtures/formats/1/`;
const sampleText = () => readFileSync(`${SAMPLE}backup.jsonl`, "utf8");
const backupOf = (content: string | Buffer) => join(scratch({ backup: content }), "backup");

async function emptyRedis() {
  const redis = await startRedis(scratch());
  const store = await RedisStore.open(parseRedisUrl(redis.url));
  onTestFinished(async () => {
    store.close();
    await redis.stop();
  });
  return { url: redis.url, store };
}

test("a backup of a working fleet restores it on a new server, and its agents reconnect without enrolling", async () => {
  const directory = scratch();
  const fleet = await startFleet({ agents: ["a", "b"] });
  await fleet.mosa(["secret", "set", "password"], { stdin: "swordfish" });
  await fleet.mosa(["node", "tag", "add", "a", "kept"]);
  const site = `file { "${directory}/\${node.name}": content => secret('password') }`;
  expect(
    (await fleet.mosa(["rollout", "start", fleet.policy(`node default { ${site} }`), "--yes"])).code,
  ).toBe(0);
  const [earlier] = (await fleet.api("GET", "/v1/runs?node=a")).items;
  const hold = `exec { 'touch ${directory}/held; ${awaiting(`${directory}/go`)}': creates => '${directory}/held' }`;
  const revision = await fleet.push(`node default { ${site} ${hold} }`);
  const rollout = await fleet.api("POST", "/v1/rollouts", { revision, select: "name=b" });
  await until("a run is under way", () => existsSync(`${directory}/held`));

  const file = join(directory, "backup");
  expect((await fleet.mosa(["backup", file])).code).toBe(0);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(gunzipSync(readFileSync(file)).toString()).not.toContain("swordfish");
  expect(await fleet.store.redis.keys("mosa:backup:*")).toEqual([]);
  const node = await fleet.api("GET", "/nodes/a");
  await fleet.controller.stop("SIGKILL");

  const data = join(directory, "data");
  expect((await mosa(["restore", file, "--data", data])).stdout).toContain("Restored 2 nodes");
  await startServer(data, Number(new URL(fleet.url).port));
  expect(await fleet.api("GET", "/nodes/a")).toEqual(node);
  expect((await fleet.mosa(["runs", "replay", earlier.id])).code).toBe(0);
  expect((await fleet.api("GET", "/v1/runs?node=b&limit=1")).items).toMatchObject([{ state: "interrupted" }]);
  expect((await fleet.api("GET", `/v1/rollouts/${rollout.id}`)).state).toMatch(/paused|halted/);

  writeFileSync(`${directory}/a`, "damaged");
  expect((await fleet.run("a")).state).toBe("changed");
  expect(readFileSync(`${directory}/a`, "utf8")).toBe("swordfish");
  const enrolments = (await fleet.api("GET", "/v1/audit")).items.filter(
    ({ action }: { action: string }) => action === "node.enrol",
  );
  expect(enrolments).toHaveLength(2);
});

test("data of format 1 opens whole", async () => {
  const data = scratch();
  expect((await mosa(["restore", backupOf(gzipSync(sampleText())), "--data", data])).code).toBe(0);
  const { url, run } = await startServer(data);
  const answers: Record<string, unknown> = JSON.parse(readFileSync(`${SAMPLE}answers.json`, "utf8"));
  for (const [command, answer] of Object.entries(answers)) {
    expect(JSON.parse((await run(...command.split(" "), "--json")).stdout), command).toMatchObject(
      answer as object,
    );
  }

  const state = scratch({ credential: readFileSync(`${SAMPLE}credential`) });
  const agent = Service.mosa(["agent", "--server", url, "--name", "web-1", "--state", state]);
  onTestFinished(async () => {
    await agent.stop("SIGKILL");
  });
  const [converged] = JSON.parse((await run("run", "web-1", "--json")).stdout);
  expect(converged.steps).toMatchObject([{ name: "check the secret", state: "changed" }]);
});

test("a backup that is damaged, foreign or newer is refused before anything is written", async () => {
  const { url, store } = await emptyRedis();
  const lines = sampleText().trim().split("\n");
  const edited = (index: number, line: string) => gzipSync(lines.with(index, line).join("\n"));
  const refusals: [Buffer | string, string][] = [
    ["plain text", "is no Mosa backup"],
    [gzipSync(sampleText()).subarray(0, -200), "is damaged"],
    [gzipSync(lines.slice(0, -1).join("\n")), "is an incomplete backup"],
    [edited(0, lines[0]!.replace('"dataFormat":1', '"dataFormat":99')), "holds data of format 99"],
    [edited(9, '{"write":"SET","key":"other:key","args":["x"]}'), "no Mosa backup would"],
    [edited(9, '{"file":"../outside","content":"x"}'), "no Mosa backup would"],
  ];
  for (const [content, cause] of refusals) {
    const data = join(scratch(), "data");
    expect((await mosa(["restore", backupOf(content), "--data", data, "--redis", url])).stderr).toContain(
      cause,
    );
    expect([existsSync(data), await store.redis.dbsize()]).toEqual([false, 0]);
  }
});

test("a restore overwrites no fleet, and one that was cut short has to be repeated", async () => {
  const { url, store } = await emptyRedis();
  const file = backupOf(gzipSync(sampleText()));
  const restore = (data = scratch()) => mosa(["restore", file, "--data", data, "--redis", url]);
  expect((await restore(scratch({ "secrets.key": "another" }))).stderr).toContain("belongs to another fleet");
  expect((await restore()).code).toBe(0);
  const size = await store.redis.dbsize();
  expect((await restore()).stderr).toContain("holds a fleet already");

  await store.commit(new Transaction().put(FORMAT, "restoring", 1));
  expect((await mosa(["worker", "--redis", url])).stderr).toContain("did not finish");
  expect([(await restore()).code, await store.redis.dbsize()]).toEqual([0, size]);
});

test("migrations run in order from the stored format, and go on where one failed", async () => {
  const { store } = await emptyRedis();
  await migrate(store);
  const ran: string[] = [];
  const step = (name: string) => async () => void ran.push(name);
  await expect(migrate(store, [step("to 2"), () => Promise.reject(new Error("crash"))])).rejects.toThrow(
    "crash",
  );
  await migrate(store, [step("to 2"), step("to 3")]);
  expect([ran, await store.get(FORMAT, "data")]).toEqual([["to 2", "to 3"], 3]);
  await expect(migrate(store)).rejects.toThrow("format 3");
});
