import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/cli.ts";
import { type Release, RELEASES } from "./releases.ts";

/** Vitest calls this once, before the tests. */
export function setup() {
  for (const release of RELEASES) if (!existsSync(release.dist)) build(release);
}

/** Only a finished build gets its final name, so one that was interrupted is never used. */
function build({ name, commit, dist }: Release) {
  if (spawnSync("git", ["cat-file", "-e", `${commit}^{commit}`], { cwd: ROOT }).status !== 0) {
    throw new Error(
      `Release ${name} is built from commit ${commit}, which git does not find here. ` +
        "In a shallow clone, run `git fetch --unshallow` first.",
    );
  }
  console.error(`Building release ${name} from commit ${commit}`);
  mkdirSync(dirname(dist), { recursive: true });
  const source = mkdtempSync(`${dist}-source-`);
  const run = (cwd: string, program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd, stdio: "inherit" });
  try {
    run(ROOT, "git", "archive", "--output", join(source, "source.tar"), commit);
    run(source, "tar", "-xf", "source.tar");
    // The release's own script, which installs from its own lockfile and builds.
    run(source, "npm", "run", "--silent", "pretest");
    renameSync(join(source, "dist"), dist);
  } finally {
    rmSync(source, { recursive: true, force: true });
  }
}
