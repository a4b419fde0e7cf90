import type { RolloutPhase } from "../../../../shared/protocol/api/rollouts.ts";
import { MINUTE, SECOND } from "../../../../shared/protocol/duration.ts";
import type { CommandTask, RunRequest, Task } from "../../../../shared/protocol/run.ts";
import type { Member, Rollout } from "../../../../shared/store/records/rollouts.ts";
import { DEFAULT_RUN_TIMEOUT_MS } from "../../runs/queueing.ts";
import { rollbackRevisionOf } from "./state.ts";

/** A run that a rollout waits for. */
export interface Order {
  readonly run: string;
  readonly node: string;
  /** The place of the member that it is for. */
  readonly index: number;
  /** Which of the phase's runs it is. */
  readonly place: number;
  readonly phase: RolloutPhase;
  readonly withdrawn: boolean;
}

const HOOK_TIMEOUT_MS = 10 * MINUTE;
const HEALTH_TIMEOUT_MS = 30 * SECOND;
const MOST_HEALTH_CHECKS = 1000;
const SMALL_WAVE = 10;

/** Lets a command's own timeout, which says more, come before its run's deadline. */
const DEADLINE_SLACK_MS = 10 * SECOND;

export function hookNodesFor({ hookNodes }: Rollout, phase: RolloutPhase): readonly string[] | undefined {
  return phase === "before" || phase === "after" ? hookNodes : undefined;
}

/** Every controller derives the same ids, so no work is ever handed out twice. */
export function ordersOf(rollout: Rollout, index: number, member: Member | undefined): Order[] {
  if (member?.work === undefined) return [];
  const { phase, waiting, withdrawn = false } = member.work;
  const hookNodes = hookNodesFor(rollout, phase);
  return waiting.map((place) => ({
    run: `${rollout.id}-${index}-${member.attempt}-${phase}${hookNodes ? `-${place}` : ""}`,
    node: hookNodes?.[place] ?? member.name,
    index,
    place,
    phase,
    withdrawn,
  }));
}

export function requestFor(rollout: Rollout, member: Member, order: Order): RunRequest {
  const task = taskFor(rollout, member, order.phase);
  return {
    id: order.run,
    node: order.node,
    task,
    by: rollout.by,
    rollout: rollout.id,
    permit: order.run,
    bulk: (member.wave?.size ?? 0) > SMALL_WAVE,
    timeoutMs:
      task.kind === "command"
        ? task.times * (task.timeoutMs + task.pauseMs) + DEADLINE_SLACK_MS
        : (rollout.options.timeoutMs ?? DEFAULT_RUN_TIMEOUT_MS),
  };
}

function taskFor(rollout: Rollout, member: Member, phase: RolloutPhase): Task {
  const revision = member.rollback ? rollbackRevisionOf(member) : rollout.revision;
  if (phase === "check") return { kind: "dry-run", revision };
  if (phase === "converge") return { kind: "converge", allowReboot: true, revision };
  const { options } = rollout;
  return {
    kind: "command",
    name: phase,
    // A bake without a health check still needs the node to keep answering.
    command: options[phase] ?? "true",
    env: { MOSA_NODE: member.name, MOSA_ROLLOUT: rollout.id },
    timeoutMs: options.timeoutMs ?? (phase === "health" ? HEALTH_TIMEOUT_MS : HOOK_TIMEOUT_MS),
    ...repeatsOver(phase === "health" && !member.rollback ? (options.bakeMs ?? 0) : 0),
  };
}

/** One check at each end of the bake, and others evenly between. */
function repeatsOver(bakeMs: number): Pick<CommandTask, "times" | "pauseMs"> {
  const apartMs = Math.min(Math.max(bakeMs / 20, 250), 5 * SECOND);
  const pauses = Math.min(Math.ceil(bakeMs / apartMs), MOST_HEALTH_CHECKS - 1);
  return { times: pauses + 1, pauseMs: pauses === 0 ? 0 : Math.ceil(bakeMs / pauses) };
}
