import { randomUUID } from "node:crypto";
import { closeSync, openSync, readFileSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ProcessIdentity } from "../process/identity.ts";
import type { PatchFile } from "./patch-file.ts";

/** What another Mosa process needs to see a command to its end. */
export interface ProcessNote extends ProcessIdentity {
  readonly boot: string;
  readonly run: string;
  readonly steps: readonly string[];
  readonly startedAt: number;
  readonly timeoutMs: number;
  /** Left out when the command is only a part of its step. */
  readonly verdict?: VerdictRule | undefined;
}

/** How to draw a step's result from its command's exit status. */
export interface VerdictRule {
  readonly returns: readonly number[];
  /** The refreshes that success settles. */
  readonly settles: readonly string[];
  readonly patchFile: PatchFile;
  /** Whether the run has secrets, which a process that does not know them could not redact from a patch. */
  readonly hasSecrets: boolean;
}

/** A file for each running command: its note on the first line, and its exit status on the second once it ends. */
export class ProcessRecord {
  readonly descriptor: number;
  private readonly path: string;

  constructor(directory: string) {
    this.path = join(directory, `${randomUUID()}.process`);
    this.descriptor = openSync(this.path, "ax", 0o600);
  }

  write(note: ProcessNote): void {
    writeFileSync(this.descriptor, `${JSON.stringify(note)}\n`);
  }

  remove(): void {
    closeSync(this.descriptor);
    rmSync(this.path, { force: true });
  }
}

/** Nothing, for a command that never got leave to start. */
export function readProcessRecord(path: string): { note: ProcessNote; exit: number | undefined } | undefined {
  const [note = "", exit] = readFileSync(path, "utf8").split("\n");
  try {
    return { note: JSON.parse(note) as ProcessNote, exit: exit ? Number(exit) : undefined };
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
