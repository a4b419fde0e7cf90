import fc from "fast-check";
import { expect, test } from "vitest";
import { PrunedBox } from "./box.ts";
import { FOUND, PLAIN_SLOTS, policiesOf } from "./generated.ts";

const SEEDED = { seed: Number(process.env.SEED ?? 20_261_230), numRuns: Number(process.env.RUNS ?? 12) };

test("after any policies a directory is as if it had only the last, and after none as at the start", async () => {
  const sequences = fc.array(policiesOf(PLAIN_SLOTS), { minLength: 2, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(sequences, async (policies) => {
      const [box, fresh] = [new PrunedBox(FOUND), new PrunedBox(FOUND)];
      const start = box.tree();
      for (const policy of policies) await box.converge(policy);
      await fresh.converge(policies.at(-1)!);
      expect(box.tree()).toEqual(fresh.tree());
      await box.converge("");
      expect([box.tree(), (await box.host().ledger()).entries]).toEqual([start, []]);
    }),
    { ...SEEDED, endOnFailure: true },
  );
}, 600_000);
