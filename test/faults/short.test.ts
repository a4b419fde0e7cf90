import { expect, test } from "vitest";
import { runCampaign } from "./campaign.ts";

// These faults may end before the workload has used every feature. The campaign then goes on without faults until it
// has, or throws. Only the long campaign requires that each feature met faults.
test.for([
  ["external", 16],
  ["private", 19],
] as const)(
  "one fault of each kind breaks no rule, with %s Redis",
  { timeout: 240_000 },
  async ([redis, count], context) => {
    const options = { seed: 1, redis, agents: 4, count, longestMs: 2000 };
    const { violations, errors, injected, history } = await runCampaign(options, context);
    expect(violations).toEqual([]);
    expect(errors).toEqual([]);
    expect(Object.keys(injected)).toHaveLength(count);
    expect(history.acceptedRuns.length).toBeGreaterThan(0);
  },
);
