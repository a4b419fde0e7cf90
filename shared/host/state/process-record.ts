import { randomUUID } from "node:crypto";
import { closeSync, openSync, readFileSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ProcessIdentity } from "../process/identity.ts";
import type { PatchFile } from "./patch-file.ts";

/** What a later Mosa process needs to finish a command's step. It is stored, so its keys keep their spelling. */
export interface ProcessInfo extends ProcessIdentity {
  readonly boot: string;
  readonly run: string;
  readonly steps: readonly string[];
  readonly startedAt: number;
  readonly timeoutMs: number;
  /** Left out when the command is only a part of its step. */
  readonly verdict?: ResultRule | undefined;
}

/** How to derive a step's result from its command's exit status. */
export interface ResultRule {
  readonly returns: readonly number[];
  /** The refreshes that success settles. */
  readonly settles: readonly string[];
  readonly patchFile: PatchFile;
  /** Whether the run has secrets, which a process that does not know them could not redact from a patch. */
  readonly hasSecrets: boolean;
}

/** A file for each running command: a line with its `ProcessInfo`, and one with its exit status once it ends. */
export class ProcessRecord {
  readonly descriptor: number;
  private readonly path: string;

  constructor(directory: string) {
    this.path = join(directory, `${randomUUID()}.process`);
    this.descriptor = openSync(this.path, "ax", 0o600);
  }

  write(info: ProcessInfo): void {
    writeFileSync(this.descriptor, `${JSON.stringify(info)}\n`);
  }

  remove(): void {
    closeSync(this.descriptor);
    rmSync(this.path, { force: true });
  }
}

/** Undefined if the first line is incomplete, in which case the command never started. */
export function readProcessRecord(path: string): { info: ProcessInfo; exit: number | undefined } | undefined {
  const [info = "", exit] = readFileSync(path, "utf8").split("\n");
  try {
    return { info: JSON.parse(info) as ProcessInfo, exit: exit ? Number(exit) : undefined };
  } catch {
    return undefined;
  }
}

/** A descriptor of a nameless file. Unlike a pipe, it holds the whole input even if this process dies. */
export function openInput(directory: string, content: string | Uint8Array): number {
  const path = join(directory, `${randomUUID()}.input`);
  const writer = openSync(path, "wx", 0o644);
  try {
    unlinkSync(path);
    writeFileSync(writer, content);
    return openSync(`/proc/self/fd/${writer}`, "r");
  } finally {
    closeSync(writer);
  }
}
