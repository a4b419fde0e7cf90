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
import { type ProcessInfo, readProcessRecord, type ResultRule } from "./process-record.ts";
import { PendingRefreshes } from "./refreshes.ts";

type CommandResult = Pick<StepResult, "state" | "exit" | "reason" | "patch">;

const OUTPUT_LOST = "(Mosa was restarted while this step ran, and its output is lost.)\n";

/** Journals the results of the commands that an earlier Mosa process left running. Throws while one still runs. */
export async function recoverProcesses(
  state: StateDirectory,
  names: readonly string[],
  bootId: string,
): Promise<void> {
  for (const name of names.filter((entry) => entry.endsWith(".process"))) {
    const path = join(state.processes, name);
    const first = readProcessRecord(path);
    if (first === undefined) continue;
    const { info } = first;
    const alive = info.boot === bootId && isAlive(info);
    // Read again: it may have ended between the first read and the look at its process.
    const exit = readProcessRecord(path)?.exit;
    if (exit !== undefined) await recordExit(state, info, exit);
    else if (alive) killIfOverdue(state, info);
    if (info.verdict) rmSync(info.verdict.patchFile.path, { force: true });
    rmSync(path);
  }
  for (const name of names) rmSync(join(state.processes, name), { force: true });
}

async function recordExit(state: StateDirectory, info: ProcessInfo, exit: number): Promise<void> {
  if (info.verdict === undefined) return;
  const result = resultOf(exit, info.verdict);
  if (result.state === "changed") await new PendingRefreshes(state).settle(info.verdict.settles);
  writeToJournal(state, info, result);
}

function resultOf(exit: number, { returns, patchFile, hasSecrets }: ResultRule): CommandResult {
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

function killIfOverdue(state: StateDirectory, info: ProcessInfo): void {
  if (Date.now() < info.startedAt + info.timeoutMs) {
    throw new HostBusyError(
      `The step '${info.steps[0]}' of run ${info.run} is still running, as process ${info.pid}.`,
    );
  }
  signalGroup(info.pid, "SIGKILL");
  writeToJournal(state, info, {
    state: "failed",
    exit: null,
    reason: `timed out after ${formatDuration(info.timeoutMs)}`,
  });
}

function writeToJournal(state: StateDirectory, info: ProcessInfo, result: CommandResult): void {
  const durationMs = Math.max(0, Math.min(Date.now() - info.startedAt, info.timeoutMs));
  new Journal(state.journal, info.run).end(
    info.steps.map((name) => ({ name, ...result, output: OUTPUT_LOST, durationMs })),
  );
}
