import type { ExecuteRequest, StageChannel } from "../../protocol/host.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import type { Keepers } from "../ledger/keepers.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { SensitiveContent } from "../sensitive/sensitive-content.ts";
import type { StateDirectory } from "../state/directory.ts";
import type { Journal } from "../state/journal.ts";
import type { PendingRefreshes } from "../state/refreshes.ts";
import type { BuiltinRunner } from "./builtins.ts";

/** What the steps of one stage have in common. */
export interface StageContext {
  readonly request: ExecuteRequest;
  readonly channel: StageChannel;
  readonly state: StateDirectory;
  readonly bootId: string;
  readonly journal: Journal;
  readonly refreshes: PendingRefreshes;
  readonly builtins: BuiltinRunner;
  readonly sensitive: SensitiveContent;
  readonly redactor: Redactor;
  readonly ledger: Ledger;
  readonly keepers: Keepers;
}

/** How an attempt at a command ended. */
export interface AttemptResult extends Pick<StepResult, "state" | "exit" | "reason" | "warning" | "patch"> {
  /** Whether anything may have changed, even if it failed. */
  readonly touched: boolean;
}

/** A result with no exit status, output or duration. */
export function bareResult(name: string, state: StepResult["state"], reason?: string): StepResult {
  return { name, state, exit: null, output: "", durationMs: 0, ...(reason !== undefined && { reason }) };
}
