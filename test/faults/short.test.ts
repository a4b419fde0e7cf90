import { expect, test } from "vitest";
import { runCampaign } from "./campaign.ts";

test("one fault of each kind breaks no rule", { timeout: 240_000 }, async () => {
  const { violations, errors, inflicted, history } = await runCampaign({
    seed: 1,
    agents: 4,
    count: 16,
    longestMs: 2000,
  });
  expect(violations).toEqual([]);
  expect(errors).toEqual([]);
  expect(Object.keys(inflicted)).toHaveLength(16);
  expect(history.acceptedRuns.length).toBeGreaterThan(0);
});
