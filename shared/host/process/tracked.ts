import { closeSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import { openInput, type ProcessInfo, ProcessRecord } from "../state/process-record.ts";
import type { PreparedCommand } from "./command.ts";
import { identify, type ProcessIdentity } from "./identity.ts";
import { supervise, type SuperviseOptions } from "./supervise.ts";

export interface TrackingOptions extends Pick<SuperviseOptions, "signal" | "onOutput"> {
  /** Where the records of running commands are kept. */
  readonly directory: string;
  readonly info: Omit<ProcessInfo, keyof ProcessIdentity>;
  readonly stdin: string | Uint8Array | undefined;
  onStart(): void;
}

/** Runs a command and gives its exit status. While it runs, a file records it, in case this process dies first. */
export async function runTracked(command: PreparedCommand, options: TrackingOptions): Promise<number> {
  const { directory, info, signal } = options;
  const record = new ProcessRecord(directory);
  let stdin: number | undefined;
  try {
    stdin = options.stdin === undefined ? undefined : openInput(directory, options.stdin);
    const exit = await supervise(command, {
      ...options,
      stdin,
      status: record.descriptor,
      onSpawn(pid) {
        record.write({ pid, started: identify(pid)?.started ?? "", ...info });
        options.onStart();
      },
    });
    signal.throwIfAborted();
    if (exit === undefined) throw new UserError("it was killed");
    return exit;
  } finally {
    if (stdin !== undefined) closeSync(stdin);
    record.remove();
  }
}
