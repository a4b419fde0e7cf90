import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { cliBundle } from "../../infra/setup/bundles.mjs";
import { scratch } from "../support/files.ts";
import { runCampaign } from "./campaign.ts";
import { type Defect, DEFECTS } from "./defects.ts";

test.for(DEFECTS.map((defect) => [defect.name, defect] as const))(
  "the checker catches %s",
  async ([, { edit, violation, campaign }], context) => {
    const { violations } = await runCampaign(
      {
        seed: 1,
        redis: "external",
        agents: 4,
        count: 4,
        longestMs: 600,
        only: ["cut connection to agents"],
        program: await buildWith(edit),
        ...campaign,
      },
      context,
    ).catch((error: Error) => ({ violations: [error.message] }));
    expect(violations).toContainEqual(expect.stringMatching(violation));
  },
);

async function buildWith([pattern, replacement]: Defect["edit"]) {
  const outdir = scratch({ "package.json": '{ "type": "module" }' });
  const load = ({ path }: { path: string }) => {
    if (path.includes("node_modules")) return undefined;
    return { contents: readFileSync(path, "utf8").replace(pattern, replacement), loader: "ts" } as const;
  };
  const plugins = [{ name: "defect", setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, load) }];
  await build({ ...cliBundle, outdir, plugins, logLevel: "error" });
  return join(outdir, "mosa.js");
}
