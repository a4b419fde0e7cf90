import { join } from "node:path";
import { ROOT } from "../support/cli.ts";

/** What `npm run build` makes of one commit. */
export interface Build {
  name: string;
  mosa: string;
  oneFileAgent: string;
}

export interface Release extends Build {
  commit: string;
  /** Where its build is kept. */
  dist: string;
}

/** Every release, oldest first. Each test in this folder runs once for each. */
export const RELEASES = [release("0.1.0", "d33a686142a5573557ff72b61ca40ff4922f565a")];

export const TODAY = buildIn("today's build", join(ROOT, "dist"));

function release(name: string, commit: string): Release {
  const dist = join(ROOT, ".cache/releases", commit);
  return { ...buildIn(name, dist), commit, dist };
}

function buildIn(name: string, dist: string): Build {
  return { name, mosa: join(dist, "mosa.js"), oneFileAgent: join(dist, "agent/mosa-agent.mjs") };
}
