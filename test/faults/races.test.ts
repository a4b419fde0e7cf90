import { randomBytes } from "node:crypto";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { mosa } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { startFleet } from "../support/fleet.ts";
import { startRedisProcess } from "../support/redis.ts";
import { startServer } from "../support/server.ts";
import { Service } from "../support/service.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";

// Each of these forces an order of events that a campaign meets only by chance.

test("a node whose run is cancelled is stale if that run had assigned a revision or executed a step", async () => {
  const directory = scratch();
  const fleet = await startFleet({ agents: ["a"] });
  const status = () => fleet.api("GET", "/v1/nodes/a");
  const rollOut = async (body: string) =>
    fleet.api("POST", "/v1/rollouts", { revision: await fleet.push(`node default { ${body} }`) });
  const cancelAt = async (file: string) => {
    await until(`the run makes ${file}`, () => existsSync(join(directory, file)));
    const [id] = (await status()).queue;
    await fleet.api("POST", `/v1/runs/${id}/cancel`);
    expect((await fleet.ended(id)).state).toBe("cancelled");
    return (await status()).state;
  };
  const waitAt = (file: string) => `touch ${directory}/${file}; ${awaiting(`${directory}/after-${file}`)}`;
  await fleet.api("GET", `/v1/rollouts/${(await rollOut("")).id}?waitMs=60000`);
  expect((await status()).state).toBe("converged");

  await rollOut(`exec { '${waitAt("step")}': onlyif => '${waitAt("guard")}' }`);
  expect(await cancelAt("guard")).toBe("stale");

  writeFileSync(join(directory, "after-guard"), "");
  writeFileSync(join(directory, "after-step"), "");
  await fleet.run("a");
  expect((await status()).state).toBe("converged");

  for (const file of ["step", "after-step"]) rmSync(join(directory, file));
  await fleet.queue("a");
  expect(await cancelAt("step")).toBe("stale");
});

test("a backup opens its secrets even if the key was rotated while it was taken", async () => {
  const directory = scratch();
  const fleet = await startFleet({ workers: 0 });
  await fleet.api("PUT", "/v1/secrets/_default/password", { value: "hunter2" });
  // More than the sockets hold, so the backup stops at this file until its client reads on.
  writeFileSync(join(fleet.data, "admin.token"), randomBytes(8_000_000));
  const response = await fetch(`${fleet.url}/v1/backup`, {
    headers: { authorization: `Bearer ${fleet.token}` },
  });
  await fleet.api("POST", "/v1/secrets/rotate-key", {});
  await writeFile(join(directory, "backup"), response.body!);

  const data = join(directory, "restored");
  expect((await mosa(["restore", join(directory, "backup"), "--data", data])).code).toBe(0);
  writeFileSync(join(data, "admin.token"), fleet.token);
  const { url } = await startServer(data);
  const { body } = await fleet.request("POST", "/v1/secrets/rotate-key", {}, { url });
  expect(body).toMatchObject({ values: 1, unreadable: [] });
});

test("a server that loses Redis while its worker starts says so, without a stack trace", async () => {
  const directory = scratch();
  const redis = await startRedisProcess(join(directory, "redis"));
  const server = Service.mosa([
    "server",
    "--data",
    directory,
    "--redis",
    redis.url,
    "--listen",
    "127.0.0.1:0",
  ]);
  onTestFinished(async () => {
    await Promise.all([server.stop("SIGKILL"), redis.stop()]);
  });
  await server.printed(/"listening"/);
  server.signal("SIGSTOP");
  await redis.stop();
  server.signal("SIGCONT");
  expect(await server.exited).toBe(1);
  expect(server.output).toMatch(/^error: Cannot (reach|use) Redis/m);
  expect(server.output).not.toMatch(/^\s+at /m);
});
