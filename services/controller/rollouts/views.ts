import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { RolloutNode, RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { isFinal, type Run } from "../../../shared/protocol/run.ts";
import type { Member, Rollout } from "../../../shared/store/records/rollouts.ts";
import { isLeftDrained, isLive, isSettled } from "./machine/state.ts";

export function summarizeRollout(rollout: Rollout): RolloutSummary {
  return {
    id: rollout.id,
    state: rollout.state,
    reason: rollout.reason ?? null,
    rollback: rollout.rollback !== undefined,
    takesBack: rollout.takingBack !== undefined,
    settled: isSettled(rollout),
    revision: rollout.revision,
    commit: rollout.commit ?? null,
    environment: rollout.environment,
    by: rollout.by,
    options: rollout.options,
    wave: rollout.wave ?? null,
    counts: rollout.counts,
    startedAt: timestamp(rollout.startedAt),
    updatedAt: timestamp(rollout.updatedAt),
    endedAt: isLive(rollout) ? null : timestamp(rollout.updatedAt),
  };
}

/** `current` is the run that a member in flight waits for, once that is queued. */
export function viewMember(rollout: Rollout, member: Member, current?: Run): RolloutNode {
  const { work, result } = member;
  return {
    name: member.name,
    state: work ? stateInFlight(current) : (result?.state ?? "pending"),
    run: (work ? current?.id : result?.run) ?? null,
    phase: work?.phase ?? null,
    wave: member.wave?.number ?? null,
    reason: member.trouble?.reason ?? null,
    reasonRun: member.trouble?.run ?? null,
    drained: isLeftDrained(rollout, member),
    rolledBack: member.rollback === "done",
  };
}

/** Between one phase's run and the next, a node must not seem to have ended. */
function stateInFlight(run: Run | undefined): RolloutNode["state"] {
  if (run === undefined) return "queued";
  return isFinal(run.state) ? "applying" : run.state;
}
