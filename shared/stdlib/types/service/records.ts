import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { explained, isMissing } from "../../../host/files/errors.ts";
import { codeOf } from "../../../protocol/errors.ts";

/** How Mosa's last start of each unit ended, unless it stayed up. systemd forgets that, and so does a reboot. */
const OUTCOMES = "/run/mosa-units";
/** The invocation of each unit that Mosa saw stay up after a crash loop. */
const WATCHED = `${OUTCOMES}/watched`;
/** The links that each unit asked for when Mosa enabled it, which tells them from links that were made by hand. */
const LINKS = "/var/lib/systemd/mosa-enabled";

export type StartOutcome = "finished" | "failed";

export function recordedOutcome(unit: string): StartOutcome | undefined {
  const [word] = read(`${OUTCOMES}/${unit}`) ?? [];
  return word === "finished" || word === "failed" ? word : undefined;
}

export function recordOutcome(unit: string, outcome: StartOutcome | undefined): void {
  write(`${OUTCOMES}/${unit}`, outcome && [outcome]);
}

export function watchedInvocation(unit: string): string | undefined {
  return read(`${WATCHED}/${unit}`)?.[0];
}

export function recordWatched(unit: string, invocation: string): void {
  write(`${WATCHED}/${unit}`, [invocation]);
}

export function recordedLinks(unit: string): readonly string[] | undefined {
  return read(`${LINKS}/${unit}`);
}

export function recordLinks(unit: string, links: readonly string[] | undefined): void {
  write(`${LINKS}/${unit}`, links);
}

function read(path: string): string[] | undefined {
  try {
    return readFileSync(path, "utf8").split("\n").filter(Boolean);
  } catch (error) {
    if (isMissing(error) || codeOf(error) === "EACCES") return undefined;
    throw explained(error, `read ${path}`);
  }
}

function write(path: string, lines: readonly string[] | undefined): void {
  try {
    if (lines === undefined) return rmSync(path, { force: true });
    mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
    writeFileSync(path, lines.map((line) => `${line}\n`).join(""), { mode: 0o644 });
  } catch (error) {
    throw explained(error, `write ${path}`);
  }
}
