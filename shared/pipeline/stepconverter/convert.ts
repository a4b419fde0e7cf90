import type { Hash } from "../../protocol/hash.ts";
import type { Step } from "../../protocol/plan.ts";
import type { Edge } from "../order/graph.ts";
import type { Order } from "../order/order.ts";
import type { Reduced } from "../reducer/reduce.ts";
import type { Declaration } from "../resolver/declaration.ts";
import type { ResolvedPolicy } from "../resolver/resolve.ts";
import type { StepBuilder } from "./step.ts";

/**
 * A step and the tasks that it directly waits for. A task with no step is a join: it only waits for several
 * others.
 */
export interface PlanTask {
  readonly step: Step | undefined;
  readonly after: readonly PlanTask[];
}

export interface Converted {
  /** The task of each exec that remains, in manifest order. */
  readonly steps: ReadonlyMap<Declaration, PlanTask>;
  /** Those tasks and the joins, in topological order. */
  readonly tasks: readonly PlanTask[];
  readonly blobs: ReadonlyMap<Hash, Uint8Array>;
}

/** Turns the remaining execs into steps. Order is preserved through the declarations that were dropped. */
export function convert(
  resolved: ResolvedPolicy,
  order: Order,
  reduced: Reduced,
  builder: StepBuilder,
): Converted {
  const tasks: PlanTask[] = [];
  const byExec = new Map<Declaration, PlanTask>();
  const sorted = reduced.size === 0 ? [] : order.sorted;
  // For each vertex, the task that its successors wait for.
  const reached = sorted.map((): PlanTask | undefined => undefined);
  const add = (step: Step | undefined, after: readonly PlanTask[]): PlanTask => {
    const task = { step, after };
    tasks.push(task);
    return task;
  };
  for (const { id, declaration, incoming } of sorted) {
    const after = awaitedThrough(incoming, reached);
    const remaining = declaration && reduced.get(declaration);
    if (declaration?.exec !== undefined && remaining !== undefined) {
      reached[id] = add(builder.build(declaration, declaration.exec, remaining), after);
      byExec.set(declaration, reached[id]);
      if (!declaration.exec.options.reboot) continue;
    }
    reached[id] = after.length > 1 ? add(undefined, after) : after[0];
  }
  const steps = new Map<Declaration, PlanTask>();
  for (const declaration of byExec.size === 0 ? [] : resolved.declarations) {
    const task = byExec.get(declaration);
    if (task !== undefined) steps.set(declaration, task);
  }
  return { steps, tasks, blobs: builder.blobs };
}

function awaitedThrough(incoming: readonly Edge[], reached: readonly (PlanTask | undefined)[]): PlanTask[] {
  const tasks: PlanTask[] = [];
  for (const { from, dropped } of incoming) {
    const task = reached[from.id];
    if (task !== undefined && !dropped) tasks.push(task);
  }
  return tasks.length > 1 ? [...new Set(tasks)] : tasks;
}
