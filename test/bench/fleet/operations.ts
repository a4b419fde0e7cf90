import { setTimeout as sleep } from "node:timers/promises";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import { isFinal } from "../../../shared/protocol/run.ts";
import { CONNECTIONS, CONTROLLERS } from "../../../shared/store/records/presence.ts";
import { RUN_TOTALS } from "../../../shared/store/redis/run-keys.ts";
import { busyNodes } from "../../support/due-set.ts";
import { until } from "../../support/until.ts";
import type { Rig } from "./rig.ts";
import { nodeName, policyText, type Shape } from "./workload.ts";

// Each operation checks its own outcome, so that a fleet that fails quickly gets no figure.

const LONG_MS = 3_600_000;

function check(holds: boolean, what: string, evidence: unknown) {
  if (!holds) throw new Error(`${what}: ${JSON.stringify(evidence).slice(0, 2000)}`);
}

export async function push({ client }: Rig, version: number, shape: Shape) {
  const files = [{ path: "site.ms", base64: Buffer.from(policyText(version, shape)).toString("base64") }];
  return (await client.post<{ revision: string }>("/v1/revisions", { files })).revision;
}

export async function convergedRuns({ client, store }: Rig, nodes: number) {
  const unchanged = async () => (await store.get(RUN_TOTALS, "converge:unchanged")) ?? 0;
  const before = await unchanged();
  await client.post("/v1/runs", { select: "name=*" });
  await until("every queue is empty", async () => (await busyNodes(store)).length === 0, LONG_MS);
  check((await unchanged()) - before === nodes, "Not every run was unchanged", [
    ...(await store.all(RUN_TOTALS)),
  ]);
}

export async function preview({ client }: Rig, revision: string, nodes: number, diff: boolean) {
  const { id } = await client.post<{ id: string }>("/v1/previews", { revision, diff });
  const view = await until(
    "the preview ends",
    async () => {
      const found = await client.get<PreviewView>(`/v1/previews/${id}`, { waitMs: 5000 });
      return ["done", "failed"].includes(found.state) && found;
    },
    LONG_MS,
  );
  const [group] = view.groups;
  check(
    group?.nodes.length === nodes && group.steps.length === 3,
    "The preview is not 3 changes everywhere",
    view,
  );
  const diffs = view.sections.flatMap(({ steps }) => steps.flatMap((step) => step.diffs));
  const exact = diffs.filter(({ basis }) => basis === "exact");
  check(
    diffs.length === (diff ? 3 : 0) && exact.length === diffs.length,
    "The diffs are not as asked",
    diffs,
  );
}

/** With the default waves, and its own preview. */
export async function rollOut({ client }: Rig, revision: string, exclude: string[] = []) {
  const { id } = await client.send<{ id: string }>({
    method: "POST",
    path: "/v1/rollouts",
    body: { revision, exclude },
    timeoutMs: LONG_MS,
  });
  const rollout = await until(
    "the rollout settles",
    async () => {
      const [latest] = await client.list<{
        id: string;
        settled: boolean;
        state: string;
        counts: Record<string, number>;
      }>("/v1/rollouts", {}, 1);
      return latest?.id === id && latest.settled && latest;
    },
    LONG_MS,
  );
  const { changed = 0, unchanged = 0, total } = rollout.counts;
  check(
    rollout.state === "done" && changed + unchanged === total,
    "The rollout did not reach every node",
    rollout,
  );
  return changed;
}

/** Times API reads and one node's runs for as long as some work takes. */
export async function latenciesDuring({ client }: Rig, bystander: string, work: Promise<unknown>) {
  let isOver = false;
  const sample = async (action: (round: number) => Promise<unknown>, delayMs: number) => {
    const times: number[] = [];
    while (!isOver) {
      const startedAt = performance.now();
      await action(times.length);
      times.push(performance.now() - startedAt);
      await sleep(delayMs);
    }
    return times.sort((a, b) => a - b);
  };
  const reads = [
    "/v1/nodes",
    `/v1/nodes/${nodeName(1)}`,
    `/nodes/${nodeName(2)}/configuration`,
    "/v1/runs",
    "/v1/rollouts",
  ];
  const [readTimes, runTimes] = await Promise.all([
    sample((round) => client.get(reads[round % reads.length]!), 100),
    sample(() => singleRun(client, bystander), 1000),
    work.finally(() => (isOver = true)),
  ]);
  const percentile = (times: number[], share: number) =>
    Math.round(times[Math.ceil(times.length * share) - 1]!);
  return {
    reads: {
      count: readTimes.length,
      medianMs: percentile(readTimes, 0.5),
      p99Ms: percentile(readTimes, 0.99),
    },
    singleRuns: {
      count: runTimes.length,
      medianMs: percentile(runTimes, 0.5),
      slowestMs: percentile(runTimes, 1),
    },
  };
}

async function singleRun(client: Rig["client"], node: string) {
  const { runs } = await client.post<{ runs: { id: string }[] }>("/v1/runs", { nodes: [node] });
  const run = await until(
    "the single run ends",
    async () => {
      const found = await client.get<{ state: "unchanged" }>(`/v1/runs/${runs[0]!.id}`, { waitMs: 5000 });
      return isFinal(found.state) && found;
    },
    LONG_MS,
  );
  check(run.state === "unchanged", "The single run did not succeed", run);
}

/** Starts the server again under its agents, and reads from the API until all of them are back. */
export async function restartUnderAgents({ server, client, store }: Rig, nodes: number) {
  await server.stop("SIGKILL");
  await server.start().printed(/"listening"/);
  await until("Redis is back", () => store.syncClock().then(() => true));
  const listeningAt = store.now();
  let slowestReadMs = 0;
  let back = 0;
  for (let round = 1; back < nodes; round++) {
    check(round < 3000, "Not every agent came back", back);
    const startedAt = performance.now();
    await client.get(`/v1/nodes/${nodeName(1)}`);
    slowestReadMs = Math.max(slowestReadMs, Math.round(performance.now() - startedAt));
    await sleep(100);
    if (round % 10 !== 0) continue;
    const controllers = [...(await store.all(CONTROLLERS))].sort(([, a], [, b]) => b - a);
    back = [...(await store.all(CONNECTIONS)).values()].filter(
      ({ controller }) => controller === controllers[0]![0],
    ).length;
  }
  return { seconds: Math.round((store.now() - listeningAt) / 1000), slowestReadMs };
}
