import { kindNameOf, nameOfThing, type Thing } from "../../protocol/ledger.ts";
import { groupBy } from "../../protocol/lists.ts";
import { type Gate, isRestore, type Step } from "../../protocol/plan.ts";
import type { PruningBudget } from "./budget.ts";

/** A step that takes a thing back, and the things that have to go before it. */
export interface RemovalTask {
  readonly thing: Thing;
  readonly step: Step;
  readonly after: readonly Thing[];
}

export interface StagedRemovals {
  readonly stages: readonly (readonly Step[])[];
  readonly gates: readonly Gate[];
}

/** A wait costs more than a comparison, since it is stored with the plan. */
const WAIT_WORK = 10;

/**
 * Puts removals, given newest first, into stages, whose steps run in their order. One that fails holds up no other,
 * except that what an undo command may need stays for its next attempt. Gates count on from `firstGate`.
 */
export function stageRemovals(
  tasks: readonly RemovalTask[],
  firstGate: number,
  budget: PruningBudget,
): StagedRemovals {
  const stages: Step[][] = [];
  const gates: Gate[] = [];
  const undos: { readonly step: Step; readonly words: string; readonly stage: number; gate?: number }[] = [];
  for (const task of inOrder(tasks)) {
    const earlier = isRestore(task.step) ? undos : [];
    for (const { words } of earlier) budget.read(words);
    const awaited = earlier.filter(({ words }) => mayNeed(words, task.thing));
    budget.spend(WAIT_WORK * awaited.length);
    if (stages.length === 0 || awaited.some(({ stage }) => stage === stages.length - 1)) stages.push([]);
    const waitsAt = awaited.map(
      (undo) => (undo.gate ??= firstGate + gates.push({ steps: [undo.step.name], gates: [] }) - 1),
    );
    stages.at(-1)?.push(waitsAt.length > 0 ? { ...task.step, waitsAt } : task.step);
    if (!isRestore(task.step))
      undos.push({ step: task.step, words: wordsOf(task.step), stage: stages.length - 1 });
  }
  return { stages, gates };
}

function wordsOf({ command, cwd = "", user = "" }: Step): string {
  return [command, cwd, user].flat().join(" ");
}

function mayNeed(undoWords: string, thing: Thing): boolean {
  return kindNameOf(thing) === "package" || undoWords.includes(nameOfThing(thing));
}

/** What needs a thing comes before it, and a batch takes the place of its last step. */
function inOrder(tasks: readonly RemovalTask[]): RemovalTask[] {
  const byThing = groupBy(tasks, ({ thing }) => thing);
  const batches = groupBy(tasks, (task) => (task.step.batch ? kindNameOf(task.thing) : task));
  const batchOf = (task: RemovalTask): readonly RemovalTask[] =>
    batches.get(task.step.batch ? kindNameOf(task.thing) : task) ?? [];
  const ordered: RemovalTask[] = [];
  const reached = new Set<readonly RemovalTask[]>();
  const visit = (batch: readonly RemovalTask[]): void => {
    if (reached.has(batch)) return;
    reached.add(batch);
    for (const first of batch.flatMap(({ after }) => after.flatMap((thing) => byThing.get(thing) ?? [])))
      visit(batchOf(first));
    ordered.push(...batch);
  };
  for (const task of tasks) if (batchOf(task).at(-1) === task) visit(batchOf(task));
  return ordered;
}
