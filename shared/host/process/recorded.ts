import { closeSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import { openInput, type ProcessNote, ProcessRecord } from "../state/process-record.ts";
import { identify, type ProcessIdentity } from "./identity.ts";
import type { Invocation } from "./invocation.ts";
import { supervise, type Supervision } from "./supervise.ts";

export interface Recording extends Pick<Supervision, "signal" | "onOutput"> {
  /** Where the records of running commands are kept. */
  readonly directory: string;
  readonly note: Omit<ProcessNote, keyof ProcessIdentity>;
  readonly stdin: string | Uint8Array | undefined;
  onStart(): void;
}

/** Runs a command to its exit status, with a record from which another Mosa process could take over. */
export async function runRecorded(invocation: Invocation, recording: Recording): Promise<number> {
  const { directory, note, signal } = recording;
  const record = new ProcessRecord(directory);
  let stdin: number | undefined;
  try {
    stdin = recording.stdin === undefined ? undefined : openInput(directory, recording.stdin);
    const exit = await supervise(invocation, {
      ...recording,
      stdin,
      status: record.descriptor,
      onSpawn(pid) {
        record.write({ pid, started: identify(pid)?.started ?? "", ...note });
        recording.onStart();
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
