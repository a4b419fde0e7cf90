import type { RolloutPhase } from "../../../../shared/protocol/api/rollouts.ts";
import { MINUTE, SECOND } from "../../../../shared/protocol/duration.ts";
import {
  type CommandTask,
  DEFAULT_RUN_TIMEOUT_MS,
  type PolicyTask,
  type RunRequest,
} from "../../../../shared/protocol/run.ts";
import type { Member, Rollout } from "../../../../shared/store/records/rollouts.ts";
import { allowsMassRemoval, rollbackRevisionOf, takeBackTo } from "./state.ts";

/** A run that a rollout waits for. */
export interface PhaseRun {
  readonly run: string;
  readonly node: string;
  /** The index of the member that it is for. */
  readonly index: number;
  /** Which of the phase's runs it is, where there is one on each hook node. */
  readonly slot: number;
  readonly phase: RolloutPhase;
  readonly withdrawn: boolean;
}

const HOOK_TIMEOUT_MS = 10 * MINUTE;
const HEALTH_TIMEOUT_MS = 30 * SECOND;
const MAX_HEALTH_CHECKS = 1000;
const SMALL_WAVE = 10;

/** Lets a command's own timeout, which says more, come before its run's deadline. */
const DEADLINE_SLACK_MS = 10 * SECOND;

export function hookNodesFor({ hookNodes }: Rollout, phase: RolloutPhase): readonly string[] | undefined {
  return phase === "before" || phase === "after" ? hookNodes : undefined;
}

/** Every controller derives the same ids, so no run is ever queued twice. */
export function phaseRunsOf(rollout: Rollout, index: number, member: Member | undefined): PhaseRun[] {
  if (member?.work === undefined) return [];
  const { phase, waiting, withdrawn = false } = member.work;
  const hookNodes = hookNodesFor(rollout, phase);
  return waiting.map((slot) => ({
    run: `${rollout.id}-${index}-${member.attempt}-${phase}${hookNodes ? `-${slot}` : ""}`,
    node: hookNodes?.[slot] ?? member.name,
    index,
    slot,
    phase,
    withdrawn,
  }));
}

export function requestFor(rollout: Rollout, member: Member, phaseRun: PhaseRun): RunRequest {
  return {
    id: phaseRun.run,
    node: phaseRun.node,
    ...workOf(rollout, member, phaseRun.phase),
    by: rollout.by,
    rollout: rollout.id,
    permit: phaseRun.run,
    bulk: (member.wave?.size ?? 0) > SMALL_WAVE,
  };
}

function workOf(
  rollout: Rollout,
  member: Member,
  phase: RolloutPhase,
): Pick<RunRequest, "task" | "timeoutMs"> {
  const revision = member.rollback ? rollbackRevisionOf(member) : rollout.revision;
  const policy: PolicyTask = {
    revision,
    takesBack: member.rollback && takeBackTo(revision, rollout),
    allowMassRemoval: allowsMassRemoval(rollout),
  };
  const { timeoutMs = DEFAULT_RUN_TIMEOUT_MS } = rollout.options;
  if (phase === "check") return { task: { kind: "dry-run", ...policy }, timeoutMs };
  if (phase === "converge") return { task: { kind: "converge", allowReboot: true, ...policy }, timeoutMs };
  const task = commandOf(rollout, member, phase);
  return { task, timeoutMs: task.times * (task.timeoutMs + task.pauseMs) + DEADLINE_SLACK_MS };
}

function commandOf(
  { id, options }: Rollout,
  member: Member,
  phase: "before" | "health" | "after",
): CommandTask {
  return {
    kind: "command",
    name: phase,
    // A bake without a health check still needs the node to keep answering.
    command: options[phase] ?? "true",
    env: { MOSA_NODE: member.name, MOSA_ROLLOUT: id },
    timeoutMs: options.timeoutMs ?? (phase === "health" ? HEALTH_TIMEOUT_MS : HOOK_TIMEOUT_MS),
    ...checksOver(phase === "health" && !member.rollback ? (options.bakeMs ?? 0) : 0),
  };
}

/** One check at each end of the bake, and others evenly between. */
function checksOver(bakeMs: number): Pick<CommandTask, "times" | "pauseMs"> {
  const apartMs = Math.min(Math.max(bakeMs / 20, 250), 5 * SECOND);
  const pauses = Math.min(Math.ceil(bakeMs / apartMs), MAX_HEALTH_CHECKS - 1);
  return { times: pauses + 1, pauseMs: pauses === 0 ? 0 : Math.ceil(bakeMs / pauses) };
}
