import type {
  DetachedFrame,
  Expansion,
  Frame,
  Site,
  SiteCache,
  EvaluatedStatement,
} from "../compiler/frame.ts";
import { type Declaration, nameOf } from "../declaration.ts";
import type { Value } from "../values/value.ts";
import { answerTo } from "./inputs.ts";
import { Recorder } from "./recorder.ts";
import type { EvaluatorState } from "./state.ts";

// Most declarations are the same on most nodes, and repeating a body's effects is many times faster than executing
// it. What it declares is realized as usual, so duplicates, limits and postponed bodies need no care here.

/** Work is a proxy for size here, so that large content is not kept between evaluations. */
export const MAX_WORK = 20_000;
/** What one statement may keep, for all its names. */
const ROOM = 200_000;
/** What an expansion takes of the room, besides its work. */
const OVERHEAD = 200;
/** A name with more expansions than this probably has one for each node, and is given up. */
const MAX_VARIANTS = 4;
const GIVEN_UP: readonly Expansion[] = [];
const NONE: readonly never[] = [];

/** Realizes a declaration's contents from an expansion that its statement has cached, and returns whether it could. */
export function reuseExpansion(
  evaluator: EvaluatorState,
  { cache }: Site,
  owner: Declaration,
  values: readonly Value[],
): boolean {
  const expansion = cache && find(cache, evaluator, owner, values);
  if (expansion !== undefined) repeat(evaluator, expansion, owner);
  return expansion !== undefined;
}

/** Calls `execute`, and caches what that did if there is room, unless it failed, warned or is too large. */
export function recordExpansion(
  evaluator: EvaluatorState,
  site: Site,
  owner: Declaration,
  values: readonly Value[],
  execute: () => void,
): void {
  const cache = (site.cache ??= emptyCache());
  const variants = cache.others?.get(nameOf(owner));
  if (cache.room <= 0 || variants === GIVEN_UP) return execute();
  const { budget } = evaluator;
  const { left } = budget;
  const recorder = (evaluator.recorder = new Recorder());
  try {
    execute();
  } finally {
    evaluator.recorder = undefined;
  }
  if (evaluator.incomplete) return;
  const work = left - budget.left;
  const keeps = !recorder.discarded && work <= MAX_WORK && variants?.length !== MAX_VARIANTS;
  cache.room -= OVERHEAD + (keeps ? work : 0);
  const expansion = {
    names: owner.names,
    values,
    reads: compact(recorder.reads),
    work: work - recorder.innerWork,
    effects: compact(recorder.effects),
    exec: owner.exec,
  };
  if (keeps && cache.first === undefined) cache.first = expansion;
  else (cache.others ??= new Map()).set(nameOf(owner), keeps ? [...(variants ?? []), expansion] : GIVEN_UP);
}

/** A copy without spare slots, which matters over many thousands of declarations. */
function compact<T>(items: readonly T[]): readonly T[] {
  return items.length === 0 ? NONE : items.slice();
}

/** Realizes a statement of the body that is being recorded. What happens inside it is not that body's doing. */
export function recordStatement(
  evaluator: EvaluatorState,
  recorder: Recorder,
  statement: EvaluatedStatement,
  frame: Frame,
): void {
  const { left } = evaluator.budget;
  evaluator.recorder = undefined;
  evaluator.realizeStatement(recorder.addStatement(statement, frame, emptyCache()), frame);
  evaluator.recorder = recorder;
  recorder.innerWork += left - evaluator.budget.left;
}

function emptyCache(): SiteCache {
  return { first: undefined, others: undefined, room: ROOM };
}

function find(
  { first, others }: SiteCache,
  evaluator: EvaluatorState,
  owner: Declaration,
  values: readonly Value[],
): Expansion | undefined {
  if (first !== undefined && hasArguments(first, owner, values) && readsAlike(first, evaluator)) return first;
  return others
    ?.get(nameOf(owner))
    ?.find((each) => hasArguments(each, owner, values) && readsAlike(each, evaluator));
}

/** Relationship arguments may differ, since a body cannot read them. */
function hasArguments(cached: Expansion, { names, site }: Declaration, values: readonly Value[]): boolean {
  const sameNames =
    cached.names === names ||
    (cached.names.length === names.length && cached.names.every((name, index) => name === names[index]));
  return (
    sameNames &&
    (cached.values === values ||
      cached.values.every(
        (value, index) => value === values[index] || site?.arguments[index]?.relationship !== undefined,
      ))
  );
}

function readsAlike({ reads }: Expansion, evaluator: EvaluatorState): boolean {
  for (const { question, answer } of reads) if (answerTo(question, evaluator) !== answer) return false;
  return true;
}

function repeat(evaluator: EvaluatorState, { work, effects, exec }: Expansion, owner: Declaration): void {
  evaluator.budget.charge(work);
  owner.exec = exec;
  for (const effect of effects) {
    if (effect.kind === "claim") evaluator.claim(effect.claim, { owner, item: effect.item });
    else if (effect.kind === "constant")
      evaluator.calls.constant(effect.definition, effect.use, { owner, item: undefined });
    else evaluator.realizeStatement(effect, attached(effect.frame, evaluator, owner));
  }
}

function attached(
  { slots, outer, item }: DetachedFrame,
  evaluation: EvaluatorState,
  owner: Declaration,
): Frame {
  return { slots, outer: outer && attached(outer, evaluation, owner), evaluation, owner, item };
}
