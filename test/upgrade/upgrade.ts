import { join } from "node:path";
import type { Service } from "../support/service.ts";
import { until } from "../support/until.ts";
import { readEverything } from "./answers.ts";
import type { Deployment } from "./deployment.ts";
import { Environment } from "./environment.ts";
import { type Release, TODAY } from "./releases.ts";
import type { Scenario, Setting, UpgradePath } from "./scenarios/scenario.ts";

/** The release gives no agent up and deletes nothing, so that both are left to today's build. */
const RELEASE_FLAGS = ["--patience", "1h", "--collect-every", "1h"];

const TODAY_FLAGS = ["--collect-every", "200ms"];

/** Prepares the scenarios on the release's server, and replaces that with today's while the agents keep running. */
export async function upgrade(server: Deployment, release: Release, scenarios: Scenario[], setting: Setting) {
  const { path, webhook, patience = "1h" } = setting;
  await server.startServer(release, [...RELEASE_FLAGS, "--webhook", webhook.url]);
  const prepared = await Promise.all(
    scenarios.map(async (scenario) => {
      const env = new Environment(scenario.environment, server, release);
      const { token } = await env.addToken({ role: "operator" });
      return { scenario, env, token, ...(await scenario.prepare(env, setting)) };
    }),
  );
  const compared = prepared.filter(({ scenario }) => keepsAnswers(scenario, path));
  const readAll = async () => ({
    tokens: await server.list("/v1/tokens"),
    ...Object.fromEntries(
      await Promise.all(
        compared.map(async ({ env, token }) => [env.name, await readEverything(server, token)]),
      ),
    ),
  });
  const before = await readAll();

  await Promise.all(prepared.map(async (each) => each.beforeWorkerStops?.()));
  await server.stopWorker();
  const evaluated = await evaluatedRuns(server);
  await Promise.all(prepared.map(async (each) => each.beforeControllerStops?.()));
  const agents = prepared.flatMap(({ env }) => [...env.agents.values()]).filter(({ isRunning }) => isRunning);
  const backup = join(server.directory, "backup");
  if (path === "restored backup") await server.cli(release, ["backup", backup]);
  // A controller that is killed leaves its leases and its agents' connections in Redis.
  await server.stopServer(path === "same Redis" ? "SIGKILL" : "SIGTERM");
  await withFrozen(agents, async () => {
    if (path === "restored backup") await server.restore(TODAY, backup);
    await server.startServer(TODAY, [...TODAY_FLAGS, "--patience", patience, "--webhook", webhook.url]);
  });
  return { prepared, evaluated, before, after: await readAll() };
}

/** Freezes the agents during `work`, so that their backoff stays short, and then waits until each has reconnected. */
async function withFrozen(agents: Service[], work: () => Promise<void>) {
  const seen = agents.map(({ output }) => output.length);
  for (const agent of agents) agent.signal("SIGSTOP");
  await work();
  for (const agent of agents) agent.signal("SIGCONT");
  await until("the release's agents are connected to today's server", () =>
    agents.every(({ output }, index) => output.includes('"msg":"connected"', seen[index])),
  );
}

function keepsAnswers({ sameAnswers }: Scenario, path: UpgradePath) {
  return sameAnswers === "always" || (sameAnswers === "in place" && path !== "restored backup");
}

/** Every stored run that has been evaluated, ended or not. Those of deleted nodes are left to retention. */
async function evaluatedRuns(server: Deployment) {
  const nodes = new Set((await server.list("/v1/nodes")).map(({ name }) => name));
  const runs: { id: string; node: string }[] = [];
  for (const { id, node } of await server.list("/v1/runs")) {
    if (nodes.has(node) && (await server.request("GET", `/v1/runs/${id}/recording`)).status === 200)
      runs.push({ id, node });
  }
  return runs;
}
