import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, runProgram } from "../support/cli.ts";
import { findProgram } from "../support/programs.ts";

export const INFRA = `${ROOT}infra`;

/** From PATH, or else the distribution's package is unpacked: installing it would start a service. */
export const PROMETHEUS = (findProgram("promtool") && findProgram("prometheus")) ?? unpacked();

function unpacked() {
  const directory = `${ROOT}.cache/prometheus`;
  const program = join(directory, "usr/bin/prometheus");
  if (existsSync(program)) return program;
  mkdirSync(dirname(directory), { recursive: true });
  const cwd = mkdtempSync(`${directory}.`);
  const script = "apt-get download prometheus promtool 2>/dev/null || apt-get download prometheus";
  const unpack = 'for deb in *.deb; do dpkg-deb -x "$deb" root || exit; done';
  const { status } = spawnSync("sh", ["-c", `(${script}) && ${unpack}`], { cwd, timeout: 120_000 });
  if (status === 0 && !existsSync(program)) renameSync(join(cwd, "root"), directory);
  rmSync(cwd, { recursive: true });
  return existsSync(program) ? program : undefined;
}

export async function promtool(args: string[], stdin?: string) {
  const { code, stdout, stderr } = await runProgram(join(dirname(PROMETHEUS!), "promtool"), args, { stdin });
  return { code, said: stdout + stderr };
}

/** The samples of a scrape, as `{ 'name{label="value"}': number }`. */
export function samplesOf(text: string): Record<string, number> {
  const lines = text.split("\n").filter((line) => line !== "" && !line.startsWith("#"));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(" ")), Number(line.split(" ").at(-1))]),
  );
}
