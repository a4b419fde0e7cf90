import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { startFleet } from "../../support/fleet.ts";
import { median } from "./bench-host.ts";
import { mosa } from "./tools.ts";
import { actualTree, expectedTree, type Workload } from "./workloads.ts";

const RUNS = 21;
const IDLE_SECONDS = 60;

/** Converged runs on a real agent, each from its HTTP request to its result, and what the agent costs when idle after them. */
export async function measureResident(workload: Workload) {
  const fleet = await startFleet({ agents: ["resident"] });
  const { pid } = fleet.agents.get("resident")!;
  const megabytesAtStart = residentMegabytes(pid);
  await fleet.assign(mosa.policy(workload));
  expect((await fleet.run("resident")).state).toBe("changed");
  expect(actualTree(workload)).toEqual(expectedTree(workload));

  const seconds = [];
  for (let count = 0; count < RUNS; count++) {
    const startedAt = performance.now();
    const { state } = await fleet.run("resident");
    seconds.push((performance.now() - startedAt) / 1000);
    expect(state).toBe("unchanged");
  }

  const cpuBefore = cpuSeconds(pid);
  await sleep(IDLE_SECONDS * 1000);
  const idleCpuShare = (cpuSeconds(pid) - cpuBefore) / IDLE_SECONDS;
  return {
    seconds: median(seconds),
    megabytesAtStart,
    megabytesWhenIdle: residentMegabytes(pid),
    idleCpuShare,
  };
}

function residentMegabytes(pid: number) {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]) / 1024;
}

function cpuSeconds(pid: number) {
  const threads = readdirSync(`/proc/${pid}/task`).map((thread) =>
    readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"),
  );
  return threads.reduce((sum, text) => sum + Number.parseInt(text) / 1e9, 0);
}
