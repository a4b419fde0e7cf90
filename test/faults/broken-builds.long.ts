import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { cliBundle } from "../../infra/setup/bundles.mjs";
import { scratch } from "../support/files.ts";
import { type CampaignOptions, runCampaign } from "./campaign.ts";

interface Defect {
  name: string;
  /** Replaces the one place in the source that matches. */
  edit: [RegExp, string];
  violation: RegExp;
  campaign?: Partial<CampaignOptions>;
}

const DEFECTS: Defect[] = [
  {
    name: "a journal that remembers nothing",
    edit: [/for \(const entry of readEntries\(this\.path\)\) this\.remember\(entry\);/, ""],
    violation: /started twice/,
    campaign: { count: 30, only: ["kill agent"] },
  },
  {
    name: "waves of one node too many",
    edit: [/batch: batchSize,/, "batch: batchSize + 1,"],
    violation: /had 3 nodes in flight/,
  },
  {
    name: "a rollback that applies the new revision again",
    edit: [/member\.rollback \? rollbackRevisionOf\(member\) : rollout\.revision;/, "rollout.revision;"],
    violation: /is rolled back, and left its revision/,
  },
  {
    name: "an after hook that does not wait for the health check",
    edit: [/if \(!isWanted\) return restore/, "if (!isWanted || member.rollback) return restore"],
    violation: /back without a health check that passed/,
  },
  {
    name: "a before hook that is skipped",
    edit: [/return rollout\.options\.before === undefined\n/, "return true\n"],
    violation: /was not drained/,
  },
  {
    name: "runs that get the newest secret, not the pinned one",
    edit: [/record && ownValue\(secrets, record\.name\)/, "record?.version"],
    violation: /has secret \d+, which version \d+ does not pin/,
  },
  {
    name: "output that is not redacted",
    edit: [/this\.pattern \? text\.replace\(this\.pattern, REDACTED\) : text/, "text"],
    violation: /the secret's value is in backup/,
  },
  {
    name: "schedules that converge in place of a dry run",
    edit: [/(?<=by: `schedule:\$\{name\}`,)/, 'task: { kind: "converge", allowReboot: false },'],
    violation: /schedule drift queued the converge run/,
  },
  {
    name: "retention that deletes files which other revisions share",
    edit: [/!stillUsed\.has\(hash\)/, "true"],
    violation: /is not stored/,
  },
  {
    name: "backups without the secrets' values",
    edit: [/const LEFT_OUT = \[/, '$& "secret-values",'],
    violation: /backup \d+, restored: /,
  },
  {
    name: "a backup that is written in place",
    edit: [/await writeFile\(draft, body/, "await writeFile(file, ''); $&"],
    violation: /left a file that does not restore/,
  },
  {
    name: "a server that starts Redis beside the one that it left behind",
    edit: [/await Promise\.all\(orphans\.map\(end\)\);/, ""],
    violation: /the private Redis ran twice at once/,
    campaign: { redis: "private", count: 2, only: ["kill server"] },
  },
];

test.for(DEFECTS)("the checker catches $name", async ({ edit, violation, campaign }, context) => {
  const { violations } = await runCampaign(
    {
      seed: 1,
      redis: "external",
      agents: 4,
      count: 12,
      longestMs: 600,
      only: ["cut connection to agents"],
      program: await buildWith(edit),
      ...campaign,
    },
    context,
  );
  expect(violations).toContainEqual(expect.stringMatching(violation));
});

async function buildWith([pattern, replacement]: Defect["edit"]) {
  const outdir = scratch({ "package.json": '{ "type": "module" }' });
  const edited: string[] = [];
  const load = ({ path }: { path: string }) => {
    const source = readFileSync(path, "utf8");
    if (path.includes("node_modules") || !pattern.test(source)) return undefined;
    edited.push(path);
    return { contents: source.replace(pattern, replacement), loader: "ts" } as const;
  };
  const plugins = [{ name: "defect", setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, load) }];
  await build({ ...cliBundle, outdir, plugins, logLevel: "error" });
  expect(edited, `the files that match ${pattern}`).toHaveLength(1);
  return join(outdir, "mosa.js");
}
