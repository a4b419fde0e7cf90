import { type Dropped, ledgerProbe, nameOfThing, RESTORE_BUILTIN, type Undo } from "../../protocol/ledger.ts";
import { NOT_DECLARED, type Step } from "../../protocol/plan.ts";
import { differences } from "../../protocol/probe.ts";
import type { Snapshot } from "../../protocol/snapshot.ts";
import { labelOf, thingKindOf } from "../../stdlib/things/kinds.ts";
import { earlierState, isAbsent } from "../../stdlib/things/restoring.ts";
import type { DroppedEntry } from "./comparison.ts";
import type { DeclaredThings } from "./declared.ts";

type Action = Omit<Step, "when" | "origin">;

export interface RemovalContext {
  readonly policy: string;
  readonly snapshot: Snapshot;
  readonly declared: DeclaredThings;
  /** It follows the declared steps, which may or may not have ended the need for its thing. */
  readonly isLate: boolean;
}

/** The step that takes a dropped entry back. Its name may clash with a declared one. */
export function removalStep(dropped: DroppedEntry, when: Step["when"], context: RemovalContext): Step {
  const {
    policy,
    snapshot: { observations },
  } = context;
  const { thing, aspects, holder } = dropped;
  const action = holder.undo ? undoAction(dropped, holder.undo) : restoreAction(dropped, context);
  const isUnobserved = action.guards?.some(({ probe }) => !observations.has(probe));
  return {
    ...action,
    when,
    origin: { declaration: holder.declaration, place: NOT_DECLARED },
    ...(isUnobserved && { unobserved: true }),
    removal: { policy, thing, ...(aspects && { aspects }) },
  };
}

/** The node wrote the undo. Any other field of a step, such as `stdin`, could get it what is not its own. */
function undoAction(
  { thing }: Dropped,
  { command, env, cwd, user, timeoutMs, sensitive, guard }: Undo,
): Action {
  return {
    name: `undo ${nameOfThing(thing)}`,
    command,
    ...(env && { env }),
    ...(cwd !== undefined && { cwd }),
    ...(user !== undefined && { user }),
    ...(timeoutMs !== undefined && { timeoutMs }),
    ...(sensitive && { sensitive }),
    ...(guard && { guards: [guard], verify: "warn" }),
  };
}

function restoreAction(
  { thing, aspects, entry }: DroppedEntry,
  { declared, isLate }: RemovalContext,
): Action {
  const target = earlierState(entry, aspects);
  const probe = ledgerProbe({ thing, aspects }, true);
  // The guards of a batch are asked before any of it has gone, so it checks for itself what is still needed.
  const { kind = "", isBatched, hasSeparateAspects } = thingKindOf(thing) ?? {};
  const part = hasSeparateAspects && aspects ? `${aspects.join(", ")} of ` : "";
  return {
    name: `${isAbsent(thing, target) ? "remove" : "restore"} ${part}${labelOf(entry)}`,
    changes: differences(target, entry.left),
    ...(isBatched
      ? { command: [RESTORE_BUILTIN, kind], batch: [thing], stdin: declared.namesOf(kind).join("\n") }
      : { command: [RESTORE_BUILTIN, thing, ...(aspects ?? [])] }),
    guards: [
      {
        probe,
        expected: { verdict: "removable", ...((isLate || !isBatched) && { neededBy: null }) },
        mode: "onlyif",
      },
      { probe, expected: target, mode: "unless" },
    ],
  };
}
