import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists } from "../../../host/files/errors.ts";
import { DAY } from "../../../protocol/duration.ts";

/** Where Ubuntu's own hook records a successful refresh, so that one made by hand counts too. */
const STAMP = "/var/lib/apt/periodic/update-success-stamp";
const SOURCES = "/etc/apt/sources.list";

/** How long ago the index was fetched. One that is missing, or older than a source, is infinitely old. */
export function indexAge(): number {
  const fetched = modified(STAMP);
  const now = Date.now();
  const sources = [SOURCES, `${SOURCES}.d`, ...entriesOf(`${SOURCES}.d`)];
  const outdated = sources.map(modified).some((changed) => changed > fetched && changed <= now + 1);
  const missing = !entriesOf("/var/lib/apt/lists").some((path) => path.includes("_Packages"));
  return outdated || missing ? Infinity : Math.abs(now - fetched);
}

export function isIndexFresh(): boolean {
  return indexAge() < DAY;
}

export function markIndexFetched(): void {
  mkdirSync(dirname(STAMP), { recursive: true });
  writeFileSync(STAMP, "");
}

export function observeIndex(): { fresh: boolean } {
  return { fresh: isIndexFresh() };
}

function modified(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function entriesOf(directory: string): string[] {
  return (ifExists(() => readdirSync(directory)) ?? []).map((name) => join(directory, name));
}
