import type { NodeCondition } from "./nodes/node-state.ts";
import type { Plan, Step } from "./plan.ts";
import type { CommandTask, Run, Task } from "./run.ts";

// All that differs between the kinds of run. Other code asks these questions, and never compares a kind's name.

export interface RunKind {
  /** What the dashboard calls one. */
  readonly title: string;
  /** It observes the node and evaluates a revision. Otherwise its plan is fixed by its task. */
  readonly evaluatesPolicy: boolean;
  /** Otherwise it ends with its plan, as `changed` if that has steps. */
  readonly executesPlan: boolean;
  /** It assigns its revision to the node, counts as the node's last run, and rewrites the runtime record. */
  readonly convergesNode: boolean;
  /** Otherwise a failure skips only the steps that depend on it. */
  readonly endsAtFirstFailure: boolean;
  /** What the state `changed` means for it. */
  readonly changedMeans: "changed" | "planned" | "passed";
  /** What the state `changed` says of its node. */
  readonly conditionIfChanged?: NodeCondition;
}

export const RUN_KINDS: Readonly<Record<Task["kind"], RunKind>> = {
  converge: {
    title: "Run",
    evaluatesPolicy: true,
    executesPlan: true,
    convergesNode: true,
    endsAtFirstFailure: false,
    changedMeans: "changed",
    conditionIfChanged: "converged",
  },
  "dry-run": {
    title: "Dry run",
    evaluatesPolicy: true,
    executesPlan: false,
    convergesNode: false,
    endsAtFirstFailure: false,
    changedMeans: "planned",
    conditionIfChanged: "drifted",
  },
  command: {
    title: "Hook or check",
    evaluatesPolicy: false,
    executesPlan: true,
    convergesNode: false,
    endsAtFirstFailure: true,
    changedMeans: "passed",
  },
};

export const RUN_KIND_NAMES = Object.keys(RUN_KINDS) as readonly Task["kind"][];

export function kindOf({ task }: Pick<Run, "task">): RunKind {
  return RUN_KINDS[task.kind];
}

/** The task of a run that brings a node to its assigned revision, or only compares them. */
export function assignedRevisionTask(isDryRun: boolean, allowReboot = false, allowMassRemoval = false): Task {
  return isDryRun
    ? { kind: "dry-run" }
    : { kind: "converge", allowReboot, ...(allowMassRemoval && { allowMassRemoval }) };
}

/** The plan of a run that evaluates no policy. */
export interface FixedPlan {
  readonly stages: number;
  /** Between one stage and the next. */
  readonly pauseMs: number;
  build(node: string): Plan;
}

export function fixedPlanOf({ task }: Pick<Run, "task">): FixedPlan | undefined {
  if (task.kind !== "command") return undefined;
  return { stages: task.times, pauseMs: task.pauseMs, build: (node) => commandPlan(node, task) };
}

function commandPlan(node: string, { name, command, env, timeoutMs, times }: CommandTask): Plan {
  const step = (index: number): Step => ({
    name: times === 1 ? name : `${name} ${index + 1}/${times}`,
    when: "always",
    origin: { declaration: name, place: `--${name}` },
    command,
    env,
    timeoutMs,
  });
  return { node, gates: [], stages: Array.from({ length: times }, (_, index) => ({ steps: [step(index)] })) };
}
