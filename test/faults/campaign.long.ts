import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { cliBundle } from "../../infra/setup/bundles.mjs";
import { scratch } from "../support/files.ts";
import { runCampaign } from "./campaign.ts";

const seed = Number(process.env.FAULT_SEED ?? 1);
const count = Number(process.env.FAULT_COUNT ?? 512);

function countsOf(words: string[]) {
  return Object.fromEntries(
    [...new Set(words)].map((word) => [word, words.filter((other) => other === word).length]),
  );
}

test(`${count} faults with seed ${seed} break no rule`, async () => {
  const { violations, errors, inflicted, history } = await runCampaign({
    seed,
    agents: 20,
    count,
    longestMs: 9000,
  });
  const rollouts = new Set(history.runs.flatMap(({ rollout }) => rollout ?? []));
  console.log({
    inflicted,
    runs: countsOf(history.runs.map(({ state }) => state)),
    rollouts: rollouts.size,
    stepsStarted: history.ledger.filter(({ event }) => event === "start").length,
    acknowledgedEdits: history.acknowledgedTags.length,
  });
  expect(violations).toEqual([]);
  expect(errors).toEqual([]);
  // A fleet that did nothing would break no rule either.
  expect(history.runs.filter(({ state }) => state === "changed").length).toBeGreaterThan(count);
  expect(rollouts.size).toBeGreaterThan(2);
});

test("the checker catches agents built with a journal that remembers nothing", async () => {
  const outdir = scratch({ "package.json": '{ "type": "module" }' });
  const forget = "Journal.prototype.intentOf = Journal.prototype.resultOf = () => undefined;";
  await build({
    ...cliBundle,
    outdir,
    plugins: [
      {
        name: "journal-off",
        setup: (bundler) =>
          bundler.onLoad({ filter: /state\/journal\.ts$/ }, ({ path }) => ({
            contents: readFileSync(path, "utf8") + forget,
            loader: "ts",
          })),
      },
    ],
  });
  const agentProgram = join(outdir, "mosa.js");
  const { violations } = await runCampaign({
    seed,
    agents: 4,
    agentProgram,
    count: 30,
    longestMs: 600,
    only: ["kill agent"],
  });
  console.log(violations);
  expect(violations).toContainEqual(expect.stringContaining("started twice"));
});
