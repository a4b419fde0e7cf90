import { canonicalJson } from "../../protocol/json.ts";
import type { Step } from "../../protocol/plan.ts";
import { BUILTINS } from "../../stdlib/registry.ts";

/** One step, or several that differ only in their `batch` words and so make one command. */
export type Unit = readonly [Step, ...Step[]];

/** Units whose guards are asked together, and that then run at the same time. */
export type Turn = readonly Unit[];

const MAX_PARALLEL = 32;
/** Each holds a few descriptors, and a process may be limited to 1,024. */
const MAX_FILE_CHANGES = 250;

/** Puts a stage's steps in the order that they run in. A group runs where its first member stands. */
export function scheduleTurns(steps: readonly Step[]): Turn[] {
  const turns: Unit[][] = [];
  let parallel: Unit[] = [];
  let files = new FileTurn();
  for (const unit of mergeBatches(steps)) {
    const path = changedPath(unit[0]);
    if (path !== undefined) {
      if (turns.at(-1) !== files.units || !files.admits(path)) turns.push((files = new FileTurn()).units);
      files.add(unit, path);
    } else if (unit[0].parallel && !unit[0].reboot) {
      if (parallel.length % MAX_PARALLEL === 0) turns.push((parallel = []));
      parallel.push(unit);
    } else {
      turns.push([unit]);
    }
  }
  return turns;
}

function mergeBatches(steps: readonly Step[]): Unit[] {
  const units: Unit[] = [];
  const batches = new Map<string, [Step, ...Step[]]>();
  for (const step of steps) {
    const key = step.batch && batchKey(step);
    const batch = key === undefined ? undefined : batches.get(key);
    if (batch) {
      batch.push(step);
      continue;
    }
    const unit: [Step, ...Step[]] = [step];
    units.push(unit);
    if (key !== undefined) batches.set(key, unit);
  }
  return units;
}

/** What steps may differ in and still be merged: all else is about how their process runs. */
const OWN_TO_EACH_STEP: ReadonlySet<string> = new Set<keyof Step>([
  "name",
  "when",
  "origin",
  "changes",
  "unobserved",
  "guards",
  "batch",
  "refreshes",
  "waitsAt",
]);

function batchKey(step: Step): string {
  return canonicalJson(
    Object.fromEntries(Object.entries(step).filter(([key]) => !OWN_TO_EACH_STEP.has(key))),
  );
}

/** The path of a step that touches and asks about that path alone, so that its neighbours cannot tell when it ran. */
function changedPath({ command, guards = [], batch, reboot }: Step): string | undefined {
  if (typeof command === "string" || batch || reboot) return undefined;
  const [name = "", path = ""] = command;
  if (!BUILTINS.get(name)?.touchesOnlyItsPath) return undefined;
  const validates = command.includes("--") && command.at(-1) !== "--";
  const ownGuards = guards.every(({ probe }) => probe === `file:${path}` || probe === `path:${path}`);
  return ownGuards && !validates ? path : undefined;
}

/** Neighbouring changes to unrelated paths, which share their syncs by running together. */
class FileTurn {
  readonly units: Unit[] = [];
  private readonly paths = new Set<string>();
  private readonly ancestors = new Set<string>();

  admits(path: string): boolean {
    if (this.units.length >= MAX_FILE_CHANGES || this.paths.has(path) || this.ancestors.has(path))
      return false;
    return !ancestorsOf(path).some((ancestor) => this.paths.has(ancestor));
  }

  add(unit: Unit, path: string): void {
    this.units.push(unit);
    this.paths.add(path);
    for (const ancestor of ancestorsOf(path)) this.ancestors.add(ancestor);
  }
}

function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1))
    ancestors.push(path.slice(0, end));
  return ancestors;
}
