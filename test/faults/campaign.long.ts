import { expect, test } from "vitest";
import { runCampaign } from "./campaign.ts";
import { groupBy } from "./rules/lookups.ts";

function wholeNumberIn(variable: string, otherwise: number) {
  const text = process.env[variable] ?? String(otherwise);
  if (!/^\d+$/.test(text)) throw new Error(`${variable} must be a whole number, not '${text}'.`);
  return Number(text);
}

const seed = wholeNumberIn("FAULT_SEED", 1);
/** For each of the two campaigns. */
const count = wholeNumberIn("FAULT_COUNT", 256);

/** With fewer, the faults may end before the workload has done everything. */
const FAULTS_FOR_COVERAGE = 256;

test.for(["external", "private"] as const)(
  `${count} faults with seed ${seed} break no rule, with %s Redis`,
  async (redis, context) => {
    // Rollouts are slow under faults, so each campaign begins with another half of the scenarios.
    const firstScenario = redis === "external" ? 0 : 5;
    const options = { seed, redis, firstScenario, agents: 20, count, longestMs: 9000 };
    const { violations, errors, injected, history, underFaults } = await runCampaign(options, context);
    const byState = [...groupBy(history.runs, ({ state }) => state)];
    console.log({
      injected,
      runs: Object.fromEntries(byState.map(([state, runs]) => [state, runs.length])),
      rollouts: history.rollouts.length,
      stepsStarted: history.trace.filter(({ event }) => event === "start").length,
      acknowledgedEdits: history.acknowledgedTags.length,
      incompleteNodes: [...history.incompleteNodes],
      underFaults,
    });
    expect(violations).toEqual([]);
    expect(errors).toEqual([]);
    // A fleet that did nothing would break no rule either.
    expect(history.runs.filter(({ state }) => state === "changed").length).toBeGreaterThan(count);
    expect(history.rollouts.length).toBeGreaterThan(2);
    expect(history.incompleteNodes.size).toBeLessThan(options.agents / 4);
    if (count < FAULTS_FOR_COVERAGE) return;
    for (const [feature, times] of Object.entries(underFaults)) expect(times, feature).toBeGreaterThan(0);
  },
);
