import { rmSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "../../protocol/duration.ts";
import { messageOf, UserError } from "../../protocol/errors.ts";
import { HostBusyError } from "../../protocol/host.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import { isAlive, signalGroup } from "../process/identity.ts";
import type { StateDirectory } from "./directory.ts";
import { Journal } from "./journal.ts";
import { readPatch } from "./patch-file.ts";
import { type ProcessNote, readProcessRecord, type VerdictRule } from "./process-record.ts";
import { Refreshes } from "./refreshes.ts";

type Ending = Pick<StepResult, "state" | "exit" | "reason" | "patch">;

const OUTPUT_LOST = "(Mosa was restarted while this step ran, and its output is lost.)\n";

/** Journals how the commands ended that an earlier Mosa process left running. Throws while one still runs. */
export async function recoverProcesses(
  state: StateDirectory,
  names: readonly string[],
  boot: string,
): Promise<void> {
  for (const name of names.filter((entry) => entry.endsWith(".process"))) {
    const path = join(state.processes, name);
    const first = readProcessRecord(path);
    if (first === undefined) continue;
    const { note } = first;
    const alive = note.boot === boot && isAlive(note);
    // Read again: it may have ended between the first read and the look at its process.
    const exit = readProcessRecord(path)?.exit;
    if (exit !== undefined) await recordExit(state, note, exit);
    else if (alive) endIfOverdue(state, note);
    if (note.verdict) rmSync(note.verdict.patchFile.path, { force: true });
    rmSync(path);
  }
  for (const name of names) rmSync(join(state.processes, name), { force: true });
}

async function recordExit(state: StateDirectory, note: ProcessNote, exit: number): Promise<void> {
  if (note.verdict === undefined) return;
  const ending = endingOf(exit, note.verdict);
  if (ending.state === "changed") await new Refreshes(state).settle(note.verdict.settles);
  record(state, note, ending);
}

function endingOf(exit: number, { returns, patchFile, hasSecrets }: VerdictRule): Ending {
  if (!returns.includes(exit)) return { state: "failed", exit, reason: `exit status ${exit}` };
  try {
    const patch = readPatch(patchFile);
    if (patch && hasSecrets)
      throw new UserError("its node patch is dropped, as it could not be checked for secrets");
    return { state: "changed", exit, ...(patch && { patch }) };
  } catch (error) {
    return { state: "failed", exit, reason: messageOf(error) };
  }
}

function endIfOverdue(state: StateDirectory, note: ProcessNote): void {
  if (Date.now() < note.startedAt + note.timeoutMs) {
    throw new HostBusyError(
      `The step '${note.steps[0]}' of run ${note.run} is still running, as process ${note.pid}.`,
    );
  }
  signalGroup(note.pid, "SIGKILL");
  record(state, note, {
    state: "failed",
    exit: null,
    reason: `timed out after ${formatDuration(note.timeoutMs)}`,
  });
}

function record(state: StateDirectory, note: ProcessNote, ending: Ending): void {
  const durationMs = Math.max(0, Math.min(Date.now() - note.startedAt, note.timeoutMs));
  new Journal(state.journal, note.run).end(
    note.steps.map((name) => ({ name, ...ending, output: OUTPUT_LOST, durationMs })),
  );
}
