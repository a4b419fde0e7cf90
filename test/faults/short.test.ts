import { expect, test } from "vitest";
import { runCampaign } from "./campaign.ts";
import { coverageOf } from "./coverage.ts";

test("one fault of each kind breaks no rule", { timeout: 240_000 }, async (context) => {
  const options = { seed: 1, redis: "private", agents: 4, count: 19, longestMs: 2000 } as const;
  const { violations, errors, injected, history } = await runCampaign(options, context);
  expect(violations).toEqual([]);
  expect(errors).toEqual([]);
  expect(Object.keys(injected)).toHaveLength(19);
  expect(history.acceptedRuns.length).toBeGreaterThan(0);
  for (const [feature, count] of Object.entries(coverageOf(history)))
    expect(count, feature).toBeGreaterThan(0);
});
