import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { until } from "../support/until.ts";
import { readEverything } from "./answers.ts";
import { Deployment } from "./deployment.ts";
import { Environment } from "./environment.ts";
import { type Release, RELEASES, TODAY } from "./releases.ts";
import { RECORDS } from "./scenarios/records.ts";
import { ROLLOUTS } from "./scenarios/rollouts.ts";
import { RUNS } from "./scenarios/runs.ts";
import type { Scenario, Setting, UpgradePath } from "./scenarios/scenario.ts";
import { startWebhook, type Webhook } from "./webhook.ts";

const PATHS: UpgradePath[] = ["same Redis", "same data directory", "restored backup"];

describe.each(RELEASES)("from $name", (release) => {
  describe.each(PATHS)("%s", (path) => {
    const scenarios = [...RECORDS, ...ROLLOUTS, ...RUNS].filter(({ paths = PATHS }) => paths.includes(path));
    let server: Deployment;
    let webhook: Webhook;
    let upgraded: Awaited<ReturnType<typeof upgrade>>;

    beforeAll(async () => {
      server = await Deployment.create(path === "same data directory" ? "server" : "services");
      webhook = await startWebhook();
      upgraded = await upgrade(server, release, scenarios, { path, webhook });
    });

    afterAll(async () => {
      await server.stop();
      webhook.close();
    });

    test("the API answers as it did", () => {
      expect(upgraded.after).toMatchObject(upgraded.before);
    });

    for (const [index, { title }] of scenarios.entries()) {
      test.concurrent(title, () => upgraded.prepared[index]!.check());
    }

    test("every run that the release evaluated replays to the same plan or errors", async () => {
      const outcomes = new Set();
      for (const id of upgraded.evaluated) {
        const replay = await server.api("POST", `/v1/runs/${id}/replay`);
        expect(replay).toMatchObject({ same: true, differences: [] });
        outcomes.add(replay.outcome);
      }
      expect(outcomes).toEqual(new Set(["planned", "rejected"]));
    });

    test("the server has logged no error", () => {
      expect(server.errors).toEqual([]);
    });
  });
});

/** Prepares the scenarios on the release's server, and replaces it with today's while the agents keep running. */
async function upgrade(server: Deployment, release: Release, scenarios: Scenario[], setting: Setting) {
  const { path, webhook } = setting;
  const flags = ["--webhook", webhook.url, "--collect-every", "1h"];
  await server.startServer(release, [...flags, "--patience", "1h"]);
  const prepared = await Promise.all(
    scenarios.map(async (scenario) => {
      const env = new Environment(scenario.environment, server, release);
      const { token } = await env.addToken({ role: "operator" });
      return { scenario, env, token, ...(await scenario.prepare(env, setting)) };
    }),
  );
  const compared = prepared.filter(
    ({ scenario: { sameAnswers } }) =>
      sameAnswers === "always" || (sameAnswers === "in place" && path !== "restored backup"),
  );
  const readAll = async () => ({
    tokens: await server.list("/v1/tokens"),
    ...Object.fromEntries(
      await Promise.all(
        compared.map(async ({ env, token }) => [env.name, await readEverything(server, token)]),
      ),
    ),
  });
  const before = await readAll();
  const evaluated = await evaluatedRuns(server);

  await Promise.all(prepared.map(async (each) => each.beforeWorkerStops?.()));
  await server.stopWorker();
  await Promise.all(prepared.map(async (each) => each.beforeControllerStops?.()));
  const backup = join(server.directory, "backup");
  if (path === "restored backup") await server.cli(release, ["backup", backup]);
  await server.stopServer();

  // Frozen meanwhile, the agents neither back off nor keep the server waiting.
  const agents = prepared.flatMap(({ env }) => [...env.agents].filter(([, agent]) => agent.isRunning));
  for (const [, agent] of agents) agent.signal("SIGSTOP");
  if (path === "restored backup") await server.restore(TODAY, backup);
  await server.startServer(TODAY, [...flags, "--patience", "25s"]);
  for (const [, agent] of agents) agent.signal("SIGCONT");
  await until("the release's agents are back", async () => {
    const connected = (await server.list("/v1/nodes")).filter((node) => node.connected);
    return connected.length === agents.length;
  });
  return { prepared, evaluated, before, after: await readAll() };
}

async function evaluatedRuns(server: Deployment) {
  const ids: string[] = [];
  for (const { id, endedAt } of await server.list("/v1/runs")) {
    if (endedAt && (await server.request("GET", `/v1/runs/${id}/recording`)).status === 200) ids.push(id);
  }
  return ids;
}
