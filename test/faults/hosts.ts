import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { linesOf } from "../support/steps.ts";
import type { HostState, TraceEntry } from "./history.ts";

// Reads the files that step.sh writes.

export function readTrace(directory: string) {
  return linesOf(join(directory, "trace")).map(parseEntry);
}

export function parseEntry(line: string) {
  const [event, host, run, step, node, version, disk, loaded] = line.split(" ");
  return { event, host, run, step, node, version: Number(version), disk, loaded } as TraceEntry;
}

/** `secrets` has each value at its serial number. A file with any other content counts as serial 0. */
export function readHost(host: string, secrets: string[]): HostState {
  const read = (file: string) =>
    existsSync(join(host, file)) ? readFileSync(join(host, file), "utf8").trim() : "";
  const serial = Math.max(0, secrets.indexOf(read("secret")));
  return { disk: `${read("config") || 0}/${serial}`, loaded: read("loaded") || "0/0" };
}
