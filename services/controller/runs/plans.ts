import type { Plan, Step } from "../../../shared/protocol/plan.ts";
import { type CommandTask, plannedOf, type Run } from "../../../shared/protocol/run.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import type { Store } from "../../../shared/store/store.ts";

export async function readPlan(store: Store, run: Run): Promise<Plan | undefined> {
  if (run.task.kind === "command") return commandPlan(run.node, run.task);
  const planned = plannedOf(run);
  return planned && readPart<Plan>(store, run.node, planned.plan);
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
